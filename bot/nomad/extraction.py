"""Read the task groups of a job, as `nomad job run -output` prints it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.nomad.constraints import DISTINCT_HOSTS, DISTINCT_PROPERTY, Constraint, key_of, shown
from bot.nomad.groups import DeviceRequest, GroupVolume, Objection, Port, TaskGroup
from bot.nomad.implied import implied_constraints
from bot.nomad.placeholders import UNKNOWN_NUMBER, is_unknown
from bot.nomad.updates import allocation_digest
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_FALSE = ("0", "f", "F", "false", "FALSE", "False")


def groups_of(job: Raw) -> tuple[TaskGroup, ...]:
    """A group that is written twice is read once."""
    groups = {(group := _group(job, raw)).key: group for raw in reversed(as_maps(job.get("TaskGroups")))}
    return tuple(reversed(groups.values()))


def _group(job: Raw, raw: Raw) -> TaskGroup:
    tasks = as_maps(raw.get("Tasks"))
    sized = [as_map(each, "Resources") for each in tasks]
    networks = [network for each in (raw, *sized) for network in as_maps(each.get("Networks"))]
    written = [each for holder in (job, raw, *tasks) for each in _constraints(holder)]
    label, datacenters = as_text(raw.get("Name")), sorted(set(as_texts(job.get("Datacenters"))))
    name = f"{shown(as_text(job.get('ID')))}.{shown(label)}"
    has_siblings = len(as_maps(job.get("TaskGroups"))) > 1
    count = 1 if raw.get("Count") is None else raw["Count"]
    group = TaskGroup(
        kind="Group",
        name=name,
        key=f"Group/{name}",
        label=label,
        job_type=as_text(job.get("Type")) or "service",
        replicas=1 if count == UNKNOWN_NUMBER else count,
        datacenters=tuple(datacenters) if datacenters and "*" not in datacenters else ("*",),
        pool=as_text(job.get("NodePool")) or "default",
        constraints=tuple(dict.fromkeys(each for each in written if each.operator != DISTINCT_HOSTS)),
        implied=implied_constraints(raw),
        distinct_hosts="job" if has_siblings and _keeps_apart(job) else "group" * any(map(_keeps_apart, (job, raw))),
        affinities=_sorted(_affinity(each) for one in (job, raw, *tasks) for each in as_maps(one.get("Affinities"))),
        spreads=_sorted(_spread(each) for holder in (job, raw) for each in as_maps(holder.get("Spreads"))),
        drivers=_sorted(as_text(each.get("Driver")) for each in tasks if each.get("Driver")),
        volumes=tuple(map(_volume, as_map(raw, "Volumes").values())),
        mode=next((as_text(each["Mode"]) for each in as_maps(raw.get("Networks")) if each.get("Mode")), "host"),
        ports=tuple(port for each in networks for port in _ports(each)),
        requests=_requests(raw, tasks),
        devices=tuple(_device(device) for each in sized for device in as_maps(each.get("Devices"))),
        canaries=_canaries(job, raw),
        allocation=allocation_digest(job, raw),
    )
    return replace(group, unknown=_unknown_fields(group, raw), objections=tuple(_objections(group, tasks)))


def _sorted(texts: Iterator[str]) -> tuple[str, ...]:
    return tuple(sorted(set(texts)))


def _constraint(raw: Raw) -> Constraint:
    return Constraint.of(*(as_text(raw.get(key)) for key in ("LTarget", "Operand", "RTarget")))


def _constraints(holder: Raw) -> list[Constraint]:
    return list(map(_constraint, as_maps(holder.get("Constraints"))))


def _keeps_apart(holder: Raw) -> bool:
    first = next((each for each in _constraints(holder) if each.operator == DISTINCT_HOSTS), None)
    return first is not None and first.right not in _FALSE and not first.is_unknown


def _affinity(raw: Raw) -> str:
    return f"{_constraint(raw)} (weight {raw.get('Weight') or 50})"


def _spread(raw: Raw) -> str:
    attribute = as_text(raw.get("Attribute"))
    shares = sorted(f"{each.get('Value')} {each.get('Percent')}%" for each in as_maps(raw.get("SpreadTarget")))
    return ", ".join(map(shown, [key_of(attribute) or attribute, *shares])) + f" (weight {raw.get('Weight') or 50})"


def _volume(value: Any) -> GroupVolume:
    raw = as_map(value)
    kind, source = as_text(raw.get("Type")) or "host", as_text(raw.get("Source"))
    has_one_writer = raw.get("AccessMode") == "single-node-writer"
    return GroupVolume(kind, source, bool(raw.get("ReadOnly")), bool(raw.get("PerAlloc")), has_one_writer)


def _canaries(job: Raw, group: Raw) -> int:
    """A group's `update` block is laid over its job's. With `max_parallel = 0` there is no deployment."""
    update = {key: value for each in (job, group) for key, value in as_map(each, "Update").items() if value is not None}
    return 0 if update.get("MaxParallel") == 0 else _known(update.get("Canary"))


def _ports(network: Raw) -> Iterator[Port]:
    for raw in (*as_maps(network.get("ReservedPorts")), *as_maps(network.get("DynamicPorts"))):
        static = _known(raw.get("Value"))
        yield Port(as_text(raw.get("HostNetwork")) or "default", static, bool(raw.get("IgnoreCollision")))


def _device(raw: Raw) -> DeviceRequest:
    count = 1 if raw.get("Count") is None else _known(raw["Count"])
    return DeviceRequest(as_text(raw.get("Name")), count, tuple(_constraints(raw)))


def _known(number: Any, default: int = 0) -> int:
    """The number, or its default. One that is unknown asks for nothing."""
    return 0 if number == UNKNOWN_NUMBER else number or default


def _requests(group: Raw, tasks: Sequence[Raw]) -> dict[str, int]:
    """What one allocation needs at most: before, while or after its main tasks run."""
    before, during, after = Counter[str](), Counter[str](), Counter[str]()
    cores = 0
    for task in tasks:
        size, hook = as_map(task, "Resources"), as_map(task, "Lifecycle").get("Hook")
        asked = {"cpu": _known(size.get("CPU"), 0 if size.get("Cores") else 100)}
        asked["memory"] = _known(size.get("MemoryMB"), 300) + _known(size.get("SecretsMB"))
        cores += _known(size.get("Cores"))
        if hook == "prestart" and as_map(task, "Lifecycle").get("Sidecar"):
            during.update(asked)
        if not is_unknown(as_text(hook)):
            (before if hook == "prestart" else after if hook == "poststop" else during).update(asked)
    disk = _known(as_map(group, "EphemeralDisk").get("SizeMB"), 300)
    return dict(before | during | after | Counter(cores=cores, disk=disk))


def _unknown_fields(group: TaskGroup, raw: Raw) -> tuple[str, ...]:
    tasks = as_maps(raw.get("Tasks"))
    services = [service for each in (raw, *tasks) for service in as_maps(each.get("Services"))]
    texts = {
        "type": [group.job_type],
        "datacenters": group.datacenters,
        "node_pool": [group.pool],
        "constraint": [side for each in (*group.constraints, *_constraints(raw)) for side in each],
        "driver": group.drivers,
        "volume": [text for each in group.volumes if each.type != "csi" for text in each[:2]],
        "network": [group.mode, *(each.network for each in group.ports)],
        "provider": [each.get("Provider") for each in services],
    }
    numbers = {
        "count": raw.get("Count"),
        "network": raw.get("Networks"),
        "ephemeral_disk": raw.get("EphemeralDisk"),
        "resources": [each.get("Resources") for each in tasks],
    }
    return tuple(
        {
            **{name: None for name, values in texts.items() if any(is_unknown(as_text(each)) for each in values)},
            **{name: None for name, value in numbers.items() if _holds_unknown_number(value)},
            **{each.cause: None for each in group.implied if each.constraint.is_unknown},
        }
    )


def _holds_unknown_number(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value == UNKNOWN_NUMBER or any(map(_holds_unknown_number, inner))


def _objections(group: TaskGroup, tasks: Sequence[Raw]) -> Iterator[Objection]:
    for each in group.constraints:
        if reason := each.objection:
            culprit = next((side for side in (each.operator, each.right) if f'"{side}"' in reason), each.key)
            yield Objection(reason, "constraint", culprit)
    for each in (each for task in tasks for each in _constraints(task)):
        if each.operator in (DISTINCT_HOSTS, DISTINCT_PROPERTY):
            yield Objection(f"{each.operator} belongs to a job or a group, not to a task", "constraint", each.operator)
    if group.canaries and any(each.per_alloc for each in group.volumes):
        yield Objection("a group with canaries cannot have a per_alloc volume", "per_alloc", "true")
    if group.is_daemon and group.replicas > 1:
        yield Objection(f"a {group.job_type} job cannot have a count above 1", "count", str(group.replicas))
