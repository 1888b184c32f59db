"""Kubernetes as a `Surveyor`."""

from collections.abc import Collection

from bot.model.map import MapNode, Standing, Survey
from bot.placement import drain as draining
from bot.placement.index import index_of
from bot.placement.matching import match_nodes
from bot.placement.nodes import Cluster
from bot.placement.quantities import rounded
from bot.placement.room import match_now
from bot.placement.running import RunningPods
from bot.placement.validation import RELEASE_KINDS
from bot.placement.workloads import Workload
from bot.support.words import code, counted, listed


def nodes(cluster: Cluster) -> list[MapNode]:
    capacity, found = RunningPods(cluster), []
    for at, node in enumerate(index_of(cluster).nodes):
        free = {name: capacity.free(at, name) for name in ("cpu", "memory") if not (node.drained or cluster.private)}
        room = ", ".join(f"{rounded(name, amount)} {name}" for name, amount in free.items() if amount is not None)
        room = room and f"{room} {'free' if 'pods' in cluster.state.listed else 'in all'}"
        found.append(MapNode(f"node {at + 1}" if cluster.private else node.name, room, node.is_pool, node.drained))
    return found


def survey(workload: Workload, cluster: Cluster) -> Survey:
    verdict, placed = match_now(workload, cluster, keep_own=False)
    refused = tuple((verdict.clause(refusal), nodes) for refusal, nodes in verdict.first_refusals())
    lasting = tuple(nodes for _, nodes in match_nodes(workload, cluster).first_refusals())
    standing, remark = Standing.PLACED, ""
    if workload.kind in RELEASE_KINDS:
        standing, remark = Standing.NOT_CHECKED, "its chart was not rendered, so only its values count"
    elif workload.unknown:
        standing, remark = Standing.NOT_CHECKED, f"its {listed(map(code, workload.unknown))} cannot be known here"
    if not verdict.feasible:
        standing, remark = Standing.NO_NODE, "; ".join(filter(None, (verdict.why, remark)))
    # The pods of a Job take turns.
    elif placed < workload.replicas and not workload.is_daemon and workload.kind != "Job":
        standing, remark = Standing.SHORT, f"there is room for {placed} of {workload.replicas} replicas"
    return Survey(verdict.nodes, refused, lasting, standing, remark)


def drain(cluster: Cluster, names: Collection[str]) -> tuple[Cluster, str]:
    left, moved, pending = draining.drain(cluster, names)
    if "pods" not in cluster.state.listed:
        return left, "its inventory lists no running pods, so the room for those that must move is not checked"
    moving = f"{counted(len(moved) + len(pending), 'running pod')} must move"
    if pods := listed((code(f"{pod.namespace}/{pod.name}") for pod in pending), 12):
        return left, f"{moving}, and no node is left for {len(pending)}: {pods}"
    return left, f"{moving}, and each finds room" if moved else "no running pod has to move"


def at_risk(workload: Workload, cluster: Cluster) -> str:
    claims = listed(code(each.name) for each in draining.local_claims_at_risk(workload, cluster))
    return claims and f"the volume of {claims} is on one node's own disk, and the inventory does not tell which"
