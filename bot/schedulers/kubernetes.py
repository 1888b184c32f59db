"""Kubernetes as a `Scheduler`. The work is done in `bot.placement`."""

from collections.abc import Iterator

from bot.model.explanation import ClusterWithRoom, ExplainedCluster
from bot.model.scheduler import Scheduler
from bot.placement.constraints import Placement
from bot.placement.diff import Difference, differences
from bot.placement.matching import Verdict, match_nodes, node_verdicts
from bot.placement.nodes import Cluster
from bot.placement.room import free_room, match_now
from bot.placement.workloads import Workload
from bot.support.words import code, listed


class Kubernetes:
    def match(self, workload: Workload, cluster: Cluster) -> Verdict:
        return match_nodes(workload, cluster)

    def place(self, workload: Workload, cluster: Cluster) -> tuple[Verdict, int]:
        return match_now(workload, cluster)

    def differences(self, before: Workload | None, after: Workload | None) -> Iterator[Difference]:
        return differences(before, after)

    def constraints(self, workload: Workload) -> Iterator[tuple[str, str, str]]:
        return _described(workload.placement)

    def explain(self, workload: Workload, cluster: Cluster) -> ExplainedCluster:
        verdict, _ = match_now(workload, cluster, keep_own=False)
        nodes = () if cluster.private else tuple(node_verdicts(verdict))
        explained = ClusterWithRoom(cluster.name, verdict.count, verdict.why, nodes)
        explained.room, explained.untold = {} if cluster.private else free_room(verdict), self.untold(cluster)
        return explained

    def untold(self, cluster: Cluster) -> tuple[str, ...]:
        has_capacity = all(node.allocatable for node in cluster.nodes if not node.is_pool) and any(
            node.allocatable for node in cluster.nodes
        )
        told = {
            "capacity": has_capacity,
            "running pods": "pods" in cluster.state.listed or not has_capacity,
            "existing volumes": "volumes" in cluster.state.listed,
        }
        return tuple(name for name, is_told in told.items() if not is_told)

    def unchecked(self, workload: Workload, before: Workload | None) -> Iterator[tuple[str, bool]]:
        if fields := listed(map(code, workload.unknown)):
            yield f"the {fields} of {code(workload)} depends on something that cannot be known here", True

    def stranded(self, workload: Workload) -> str:
        # These two make no pod that could be Pending.
        return "find no node" if workload.kind in ("DaemonSet", "PersistentVolume") else "stay Pending"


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


SCHEDULER: Scheduler = Kubernetes()
