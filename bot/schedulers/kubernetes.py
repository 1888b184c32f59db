"""Kubernetes as a `Scheduler`. The work is done in `bot.placement`."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.model.map import MapNode
from bot.model.scheduler import Placed
from bot.model.watch import Traits
from bot.placement.cluster.index import index_of
from bot.placement.cluster.nodes import CORDON, Cluster
from bot.placement.cluster.references import claims_of
from bot.placement.cluster.running import RunningPods
from bot.placement.match.drain import Drain, blocked_on, doubt_after_drain, drain, local_claims_at_risk
from bot.placement.match.filters import DOWN
from bot.placement.match.replicas import exclusions, gave_up
from bot.placement.match.room import free_room, match_now
from bot.placement.match.stranding import STATE
from bot.placement.match.verdict import Verdict, match_nodes
from bot.placement.pod.constraints import UNKNOWN, Placement
from bot.placement.pod.diff import differences, pair_up
from bot.placement.pod.labels import pool_in
from bot.placement.pod.quantities import rounded
from bot.placement.pod.workloads import Workload
from bot.support.words import code, counted, listed


class Kubernetes:
    match, pair_up, differences = staticmethod(match_nodes), staticmethod(pair_up), staticmethod(differences)

    def place(self, workload: Workload, cluster: Cluster, is_update: bool = False) -> Placed:
        verdict, room = match_now(workload, cluster, is_update)
        # The pods of a Job take turns.
        is_short = room.replicas < workload.replicas and not workload.is_daemon and workload.kind != "Job"
        shortage = f"there is room for {room.replicas} of {workload.replicas} replicas" if is_short else ""
        return Placed(verdict, room.replicas, shortage, {} if cluster.private else free_room(verdict))

    def allowed(self, verdict: Verdict) -> list[str]:
        return [each.name for each in verdict.index.members(verdict.despite(*DOWN, *STATE))]

    def constraints(self, workload: Workload) -> Iterator[tuple[str, str, str]]:
        return _described(workload.placement)

    def not_in_inventory(self, cluster: Cluster) -> tuple[str, ...]:
        has_capacity = all(node.allocatable for node in cluster.nodes if not node.is_pool) and any(
            node.allocatable for node in cluster.nodes
        )
        told = {
            "taints": cluster.knows_taints,
            "capacity": has_capacity,
            "running pods": "pods" in cluster.state.listed or not has_capacity,
            "existing volumes": "volumes" in cluster.state.listed,
        }
        return tuple(name for name, is_told in told.items() if not is_told)

    def unknown_fields(self, workload: Workload) -> Iterator[str]:
        if workload.unknown:
            yield _depends_on_unknown(workload, workload.unknown)

    def not_checked(self, workload: Workload, verdicts: Sequence[Verdict]) -> Iterator[str]:
        if fields := [name for each in verdicts for name in _deciding_unknowns(each)]:
            yield _depends_on_unknown(workload, fields)
        for each in filter(gave_up, verdicts):
            on = code(each.cluster.name)
            yield f"the search for a node for each replica of {code(workload)} on {on} reached its limit, and gave up"

    def stranded(self, workload: Workload) -> str:
        # These two make no pod that could be Pending.
        return "find no node" if workload.kind in ("DaemonSet", "PersistentVolume") else "stay Pending"

    def nodes(self, cluster: Cluster) -> list[MapNode]:
        capacity, found = RunningPods(cluster), []
        pools = (each for each in cluster.pools if each[0].node.is_pool)
        declared = {node.name: pool.node.name for pool, members in pools for node in (pool.node, *members)}
        for at, node in enumerate(index_of(cluster).nodes):
            resources = () if node.drained or cluster.private else ("cpu", "memory")
            free = {name: capacity.free(at, name) for name in resources}
            room = ", ".join(f"{rounded(name, amount)} {name}" for name, amount in free.items() if amount is not None)
            room = room and f"{room} {'free' if 'pods' in cluster.state.listed else 'in all'}"
            name, pool = (
                (f"node {at + 1}", "")
                if cluster.private
                else (node.name, declared.get(node.name) or pool_in(node.labels))
            )
            found.append(MapNode(name, room, node.is_pool, node.drained, pool, node.size))
        return found

    def traits(self, cluster: Cluster) -> Traits:
        return {
            node.name: [
                *(f"label {key}={value}" for key, value in node.labels.items()),
                *(f"taint {each}" for each in (*node.taints, *[CORDON] * node.cordoned)),
                *(f"resource {name}" for name, amount in node.allocatable.items() if amount),
            ]
            for node in cluster.nodes
        }

    def drain(self, cluster: Cluster, names: Collection[str]) -> tuple[Cluster, str, int]:
        drained = drain(cluster, names)
        stops = (
            f"{blocker.name} {'stops' if is_there else 'may stop'} the drain at {code(workload)}"
            for workload, blocker, is_there in blocked_on(cluster, names)
        )
        return drained.cluster, "; ".join([_moves(cluster, drained), *stops]), drained.foreign

    def at_risk(self, workload: Workload, cluster: Cluster) -> str:
        if not index_of(cluster).drained:
            return ""
        if claims := listed(code(each.name) for each in local_claims_at_risk(workload, cluster)):
            return f"the volume of {claims} is on one node's own disk, and the inventory does not tell which"
        return doubt_after_drain(workload, cluster)


def _moves(cluster: Cluster, drained: Drain) -> str:
    moved, pending = drained.moved, drained.pending
    if "pods" not in cluster.state.listed:
        return "its inventory lists no running pods, so the room for those that must move is not checked"
    moving = f"{counted(len(moved) + len(pending), 'running pod')} must move"
    if pods := listed((code(f"{pod.namespace}/{pod.name}") for pod in pending), 12):
        return f"{moving}, and no node is left for {len(pending)}: {pods}"
    return f"{moving}, and each finds room" if moved else "no running pod has to move"


def _depends_on_unknown(workload: Workload, fields: Iterable[str]) -> str:
    return f"the {listed(map(code, fields))} of {code(workload)} depends on something that cannot be known here"


def _deciding_unknowns(verdict: Verdict) -> list[str]:
    """The unknown fields of the workload and its claims that a rule would have judged on this cluster."""
    workload, state = verdict.workload, verdict.cluster.state
    claims = claims_of(workload, state)
    keeps_apart = bool(exclusions(workload)) or any(each.hard for each in workload.placement.spread)
    unknown = {
        *workload.unknown_traits,
        *("accessModes" for each in claims if not each.modes_known and each.name in workload.claims),
        *("storageClassName" for each in claims if UNKNOWN in (each.storage_class or "")),
    }
    decides = {
        "replicas": keeps_apart or bool(workload.claims or state.pods),
        "strategy": keeps_apart or bool(workload.claims or state.pods),
        "priorityClassName": "priority_classes" in state.listed,
        "claimName": True,
        "hostPort": True,
        "resources": verdict.index.unsized != verdict.index.all,
        "accessModes": workload.must_surge or workload.is_daemon or workload.replicas > 1,
        "storageClassName": "storage_classes" in state.listed,
    }
    return [name for name, does in decides.items() if does and name in unknown]


def _described(placement: Placement) -> Iterator[tuple[str, str, str]]:
    for field, each in placement.requirements():
        if field != "topologySpreadConstraints":
            choice = " (in one of several terms)" if field == "affinity" and len(placement.required or ()) > 1 else ""
            yield field, f"{each}{choice}", each.values[0] if each.on_field and each.values else each.key
    for weight, term in placement.preferred:
        yield from (("affinity", f"prefers {each} (weight {weight})", each.key) for each in term)
    for verb, terms in (("beside", placement.pod_affinity), ("apart from", placement.pod_anti_affinity)):
        for pod in terms:
            pods = ", ".join(map(str, pod.selector or ())) or ("any" if pod.selector == () else "none")
            yield (
                "affinity",
                f"{'' if pod.hard else 'preferably '}{verb} pods ({pods}) by {pod.topology_key}",
                pod.topology_key,
            )
    for spread in placement.spread:
        kind = "spread" if spread.hard else "preferably spread"
        yield (
            "topologySpreadConstraints",
            f"{kind} by {spread.topology_key}, skew {spread.max_skew}",
            spread.topology_key,
        )
    for taint in placement.tolerations:
        text = (
            (taint.key or "every taint")
            + (f"={taint.value}" if taint.value else "")
            + (f":{taint.effect}" if taint.effect else "")
        )
        yield "tolerations", text, taint.key or "Exists"
    if placement.runtime_class:
        yield "runtimeClassName", placement.runtime_class, placement.runtime_class
