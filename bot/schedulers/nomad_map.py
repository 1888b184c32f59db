"""Nomad as a `Surveyor`."""

from collections.abc import Collection
from dataclasses import replace

from bot.model.map import MapNode, Standing, Survey
from bot.nomad.allocations import room_for
from bot.nomad.clients import DRAINED, as_nomad
from bot.nomad.groups import as_group
from bot.nomad.matching import Verdict
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload
from bot.support.words import code, listed


def nodes(cluster: Cluster) -> list[MapNode]:
    found = []
    for number, client in enumerate(as_nomad(cluster).clients, 1):
        sizes = (
            f"{client.capacity[name]} {unit}"
            for name, unit in (("cpu", "MHz"), ("memory", "MB"))
            if name in client.capacity
        )
        is_drained = client.state == DRAINED
        room = "" if is_drained or cluster.private else ", ".join(sizes)
        name = f"node {number}" if cluster.private else client.name
        found.append(MapNode(name, room and f"{room} in all", client.is_pool, is_drained))
    return found


def survey(workload: Workload, cluster: Cluster) -> Survey:
    group = as_group(workload)
    verdict, by_reason = Verdict(group, as_nomad(cluster)), dict[str, int]()
    for at, (_, clause) in enumerate(verdict.reasons()):
        by_reason[clause] = by_reason.get(clause, 0) | 1 << at
    fitting, room = by_reason.pop("", 0), room_for(verdict)
    standing, remark = Standing.PLACED, ""
    if group.unknown:
        standing, remark = Standing.NOT_CHECKED, f"its {listed(map(code, group.unknown))} cannot be known here"
    if not verdict.feasible:
        standing, remark = Standing.NO_NODE, "; ".join(filter(None, (verdict.why, remark)))
    elif room.limit and group.job_type == "service":
        standing, remark = Standing.SHORT, f"there is room for {room.placed} of {room.wanted} allocations"
    return Survey(fitting, tuple(by_reason.items()), tuple(by_reason.values()), standing, remark)


def drain(cluster: Cluster, names: Collection[str]) -> tuple[Cluster, str]:
    whole = as_nomad(cluster)
    clients = tuple(replace(each, state=DRAINED) if each.name in names else each for each in whole.clients)
    clause = "its inventory lists no allocations, so the room for those that must move is not checked"
    return replace(whole, clients=clients), clause


def at_risk(workload: Workload, cluster: Cluster) -> str:
    """A host volume of one name on another node lets the group move, but holds other data."""
    drained = [each for each in as_nomad(cluster).clients if each.state == DRAINED]
    sources = (each.source for each in as_group(workload).volumes if each.type == "host" and not each.read_only)
    names = listed(code(each) for each in sources if any(each in (client.volumes or ()) for client in drained))
    return names and f"what it wrote to the host volume {names} may be on the drained node's own disk"
