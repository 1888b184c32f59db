"""Each thing that a task group needs of a client, as one test."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from bot.nomad.clients import Client, Device
from bot.nomad.constraints import DISTINCT_PROPERTY, Constraint, holds, key_of
from bot.nomad.groups import DeviceRequest, GroupVolume, Port, TaskGroup
from bot.nomad.placeholders import is_unknown
from bot.placement.pod.constraints import UNKNOWN
from bot.support.words import code, listed

UNITS = {"cpu": "MHz of CPU", "cores": "cores", "memory": "MB of memory", "disk": "MB of disk"}
_DEVICE_KEYS = ("device.vendor", "device.type", "device.model")


class GroupNeed(NamedTuple):
    field: str  # the block or attribute of the job file that asks for it
    subject: str  # what it is about; part of a finding's id
    text: str  # such as "the driver `podman`"
    value: str  # as it is written in the job file
    answer: Callable[[Client], bool | None]  # whether a client meets it. None if that is unknown
    constraint: Constraint | None = None

    def may_meet(self, client: Client) -> bool:
        return self.answer(client) is not False

    @property
    def clause(self) -> str:
        """What is wrong with the clients that fail it, in the plural."""
        if self.field in ("datacenters", "node_pool"):
            return f"are not in {self.text}"
        return f"fail {self.text}" if self.constraint else f"lack {self.text}"


def needs_of(group: TaskGroup) -> list[GroupNeed]:
    """The group's needs, in the order in which the scheduler tests them. An unknown one is left out."""
    return list({each.text: each for each in _needs(group) if not is_unknown(each.value)}.values())


def _needs(group: TaskGroup) -> Iterator[GroupNeed]:
    if (names := group.datacenters) != ("*",) and not any(map(is_unknown, names)):
        text = f"the datacenter {listed(map(code, names)).replace('` and ', '` or ')}"
        yield GroupNeed("datacenters", "datacenters", text, names[0], partial(_is_in_datacenter, names))
    if group.pool != "all":
        in_pool = Constraint("${node.pool}", "=", group.pool)
        yield GroupNeed("node_pool", "node_pool", f"the node pool {code(group.pool)}", group.pool, in_pool.holds_on)
    for each in group.constraints:
        text = f"a value for {code(each.key)}" if each.operator == DISTINCT_PROPERTY else code(each)
        if not each.is_unknown:
            yield GroupNeed("constraint", each.key, text, each.right, each.holds_on, each)
    for driver in group.drivers:
        yield GroupNeed("driver", driver, f"a healthy driver {code(driver)}", driver, partial(_has_driver, driver))
    for volume in (each for each in group.volumes if each.type == "host" and not each.per_alloc):
        text = f"{'the' if volume.read_only else 'a writable'} host volume {code(volume.source)}"
        yield GroupNeed("source", volume.source, text, volume.source, partial(_has_volume, volume))
    if group.mode not in ("host", "none"):
        yield GroupNeed(
            "mode", group.mode, f"the network mode {code(group.mode)}", group.mode, partial(_offers, group.mode)
        )
    for each, cause in group.implied:
        yield GroupNeed(cause, each.key, f"{code(each)} (for its {code(cause)})", each.right, each.holds_on, each)
    for port in group.ports:
        if port.network != "default":
            text = f"the host network {code(port.network)}"
            yield GroupNeed("host_network", port.network, text, port.network, partial(_has_network, port))
        if port.static:
            number = str(port.static)
            yield GroupNeed(
                "static", f"port {number}", f"port {code(number)} unreserved", number, partial(_is_free, port)
            )
    for request in group.devices:
        wanted = sum(each.instances for each in group.devices if each.name == request.name)
        text = f"{wanted} healthy {code(request.name)}"
        yield GroupNeed("device", request.name, text, request.name, partial(_has_devices, request, wanted))
    for name, amount in group.requests.items():
        field = "size" if name == "disk" else name
        yield GroupNeed(field, name, f"{amount} {UNITS[name]}", str(amount), partial(_has_room, group, name))


def _is_in_datacenter(names: tuple[str, ...], client: Client) -> bool | None:
    if (own := client.values["node.datacenter"]) == UNKNOWN:
        return None
    # Only `*` is a wildcard.
    return any(fnmatchcase(own, name.replace("[", "[[]").replace("?", "[?]")) for name in names)


def _has_driver(driver: str, client: Client) -> bool:
    return client.drivers is None or driver in client.drivers


def _has_volume(volume: GroupVolume, client: Client) -> bool | None:
    if client.volumes is None:
        return None
    return volume.source in client.volumes and (volume.read_only or not client.volumes[volume.source])


def _offers(mode: str, client: Client) -> bool:
    return client.modes is None or mode in client.modes


def _network_on(port: Port, client: Client) -> str:
    key = key_of(port.network)
    return port.network if not key else UNKNOWN if client.may_have(key) else client.values.get(key, "")


def _has_network(port: Port, client: Client) -> bool | None:
    if (name := _network_on(port, client)) in ("", "default"):
        return bool(name)
    return None if name == UNKNOWN or client.networks is None else name in client.networks


def _is_free(port: Port, client: Client) -> bool:
    return port.shared or not client.reserves(port.static, _network_on(port, client))


def _has_devices(request: DeviceRequest, wanted: int, client: Client) -> bool | None:
    found = matching_devices(request, client)
    return None if found is None else sum(found) >= wanted and max(found, default=0) >= request.instances


def matching_devices(request: DeviceRequest, client: Client) -> list[int] | None:
    """The number of healthy instances of each of the client's devices that serves the request. None if unknown."""
    if client.devices is None or is_unknown(request.name):
        return None
    return [each.healthy for each in client.devices if _serves(each, request)]


def is_checked(constraint: Constraint) -> bool:
    """Whether a device's constraint is on its name. Its other attributes are not in an inventory."""
    is_plain = not (constraint.is_unknown or key_of(constraint.right) or constraint.operator.startswith("is_"))
    return is_plain and key_of(constraint.left) in _DEVICE_KEYS


def _serves(device: Device, request: DeviceRequest) -> bool:
    parts = request.name.split("/", 2)
    names = dict(zip(_DEVICE_KEYS, device[:3], strict=True))
    return parts in ([device.type], list(device[:2]), list(device[:3])) and all(
        holds(names[each.key], each.operator, each.right) for each in request.constraints if is_checked(each)
    )


def asked_of(group: TaskGroup, resource: str, client: Client) -> int:
    """What one allocation takes of a resource there. Whole cores cost their MHz."""
    return group.requests.get(resource, 0) + (resource == "cpu") * group.requests.get("cores", 0) * client.core_mhz


def _has_room(group: TaskGroup, resource: str, client: Client) -> bool:
    names = ("cores", "cpu") if resource == "cores" else (resource,)
    return all(asked_of(group, name, client) <= client.capacity[name] for name in names if name in client.capacity)
