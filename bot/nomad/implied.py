"""The constraints that the server adds to a job, which `nomad job run -output` does not show."""

from collections.abc import Iterator

from bot.nomad.constraints import Constraint
from bot.nomad.groups import Implied
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text

_CNI_PLUGINS = ("bridge", "firewall", "host-local", "loopback", "portmap")


def implied_constraints(group: Raw) -> tuple[Implied, ...]:
    tasks = as_maps(group.get("Tasks"))
    found = [
        *_for_services(group),
        *(each for task in tasks for each in _for_services(task)),
        *(each for task in tasks for each in _for_signals(task)),
    ]
    for vault in (as_map(task, "Vault") for task in tasks if task.get("Vault") is not None):
        found += _at_least(_version_of("vault", vault), "0.6.1", "vault", group)
    if any(each.get("Mode") == "bridge" for each in as_maps(group.get("Networks"))):
        for plugin in _CNI_PLUGINS:
            found += _at_least(f"plugins.cni.version.{plugin}", "0.4.0", "mode", group)
    return tuple(dict.fromkeys(found))


def _for_services(holder: Raw) -> Iterator[Implied]:
    for service in as_maps(holder.get("Services")):
        provider = service.get("Provider") or "consul"
        if provider == "consul":
            yield from _at_least(_version_of("consul", service), "1.8.0", "service", holder)
        elif provider == "nomad":
            yield Implied(Constraint("${attr.nomad.service_discovery}", "=", "true"), "service")


def _for_signals(task: Raw) -> Iterator[Implied]:
    wanted = [(as_text(task.get("KillSignal")), "kill_signal")]
    for block in (*as_maps(task.get("Templates")), as_map(task, "Vault")):
        if block.get("ChangeMode") == "signal":
            wanted.append((as_text(block.get("ChangeSignal")).upper(), "change_signal"))
    return (Implied(Constraint("${attr.os.signals}", "set_contains", name), cause) for name, cause in wanted if name)


def _version_of(product: str, block: Raw) -> str:
    cluster = block.get("Cluster") or "default"
    return f"{product}.version" if cluster == "default" else f"{product}.{cluster}.version"


def _at_least(attribute: str, version: str, cause: str, overrider: Raw) -> Iterator[Implied]:
    """The constraint, unless the block that it would be added to has its own on that attribute."""
    left = f"${{attr.{attribute}}}"
    if all(each.get("LTarget") != left for each in as_maps(overrider.get("Constraints"))):
        yield Implied(Constraint(left, "semver", f">= {version}"), cause)
