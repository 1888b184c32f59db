"""How many allocations of a task group get a node."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.nomad.clients import Client
from bot.nomad.constraints import DISTINCT_HOSTS, DISTINCT_PROPERTY, Constraint
from bot.nomad.groups import TaskGroup
from bot.nomad.matching import GroupVerdict
from bot.nomad.needs import asked_of, matching_devices
from bot.placement.pod.constraints import UNKNOWN

_PLENTY = 10**9


class Bound(NamedTuple):
    """What bounds the number of allocations."""

    field: str  # the block or attribute of the job file
    subject: str
    value: str = ""  # as it is written there


class Allocations(NamedTuple):
    placed: int
    wanted: int
    limit: Bound | None = None  # if fewer are placed than wanted


def room_for(verdict: GroupVerdict) -> Allocations:
    """The room for the group alone on empty clients. With several `distinct_property`, it is the most there can be."""
    group = verdict.workload
    wanted = len(verdict.clients) if group.is_daemon else group.replicas
    bounds = [min(_bounds_on(group, each), key=lambda bound: bound[0]) for each in verdict.clients]
    slots = [number for number, _ in bounds]
    totals = [(sum(slots), min(bounds, key=lambda bound: bound[0])[1] if bounds else None)]
    for each in group.constraints:
        if each.operator == DISTINCT_PROPERTY and not (each.is_unknown or each.objection):
            totals.append((_by_property(each, verdict.clients, slots), Bound("constraint", each.key, each.operator)))
    placed, limit = min(totals, key=lambda each: each[0])
    return Allocations(min(placed, wanted), wanted, limit if placed < wanted else None)


def blocks_canary(verdict: GroupVerdict) -> Bound | None:
    """What leaves a canary without a place beside the allocations that it is to replace."""
    group = verdict.workload
    if not (group.canaries and group.replicas):
        return None
    for volume in group.volumes:
        if volume.type == "csi" and volume.has_one_writer and not (volume.read_only or volume.per_alloc):
            return Bound("access_mode", "single-node-writer", "single-node-writer")
    return room_for(GroupVerdict(replace(group, replicas=group.replicas + group.canaries), verdict.cluster)).limit


def _bounds_on(group: TaskGroup, client: Client) -> Iterator[tuple[int, Bound | None]]:
    """The most allocations that each limit allows on the client."""
    yield 1 if group.is_daemon else _PLENTY, None
    if client.is_pool:
        return
    yield from ((1, each) for each in _exclusive(group))
    for name, has in client.capacity.items():
        if asked := asked_of(group, name, client):
            yield has // asked, Bound("size" if name == "disk" else name, name, str(asked))
    for request in group.devices:
        wanted = sum(each.instances for each in group.devices if each.name == request.name)
        if wanted and (found := matching_devices(request, client)) is not None:
            yield sum(found) // wanted, Bound("device", request.name, request.name)


def _exclusive(group: TaskGroup) -> Iterator[Bound]:
    """What allows one allocation on each client."""
    if group.distinct_hosts:
        yield Bound("constraint", DISTINCT_HOSTS, DISTINCT_HOSTS)
    for port in group.ports:
        if port.static and not port.shared:
            network = "" if port.network == "default" else f" on {port.network}"
            yield Bound("static", f"port {port.static}{network}", str(port.static))


def _by_property(constraint: Constraint, clients: Sequence[Client], slots: Sequence[int]) -> int:
    by_value, most, unknown = Counter[str](), int(constraint.right), 0
    for client, number in zip(clients, slots, strict=True):
        if (value := client.values.get(constraint.key, UNKNOWN)) != UNKNOWN:
            by_value[value] += number
        else:
            unknown += number if client.is_pool else min(number, most)
    return unknown + sum(min(number, most) for number in by_value.values())


def room_among(verdict: GroupVerdict, siblings: Sequence[GroupVerdict]) -> Allocations | None:
    """The shortage, if the groups of one job that must keep apart have fewer clients between them than allocations."""
    group, own = verdict.workload, verdict.nodes
    if group.is_daemon or any(each.is_pool for each in verdict.clients):
        return None
    for limit in _exclusive(group):
        if limit.subject != DISTINCT_HOSTS or group.distinct_hosts == "job":
            rivals = [
                each
                for each in siblings
                if each.feasible and not each.nodes & ~own and limit in _exclusive(each.workload)
            ]
            if (wanted := sum(each.workload.replicas for each in rivals)) > len(verdict.clients):
                return Allocations(len(verdict.clients), wanted, limit)
    return None
