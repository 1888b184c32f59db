"""How many nodes of each cluster take a workload, before and after."""

from collections.abc import Sequence

from bot.model.facts import Facts
from bot.model.review import ClusterFit, CountedFit
from bot.placement.matching import Verdict, match_nodes
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload


def node_counts(
    workload: Workload, facts: Facts, base: Sequence[Facts], head: Sequence[Facts]
) -> tuple[ClusterFit, ...]:
    """A row for each cluster that gets the workload: from this variant if it is matched there, else from another."""
    rows = []
    for cluster in facts.listed:
        if facts.variant.bound and cluster.name != facts.variant.cluster:
            continue
        if facts.switch:
            earlier = (each for variant in base for each in variant.workloads if each.key == workload.key)
            old = next((match_nodes(each, cluster) for each in earlier), None)
            new: Verdict | None = match_nodes(workload, cluster)
        else:
            old = _verdict(workload, cluster.name, [*filter(None, [facts.before]), *base])
            new = _verdict(workload, cluster.name, [facts, *head])
        if new:
            why = "" if new.feasible else new.why
            row = CountedFit(cluster.name, old.count if old else None, new.count, not new.feasible, why)
            row.untold = untold(cluster)
            rows.append(row)
    return tuple(rows)


def untold(cluster: Cluster) -> tuple[str, ...]:
    """What can keep a pod off a node and is not in the cluster's inventory."""
    has_capacity = all(node.allocatable for node in cluster.nodes if not node.is_pool) and any(
        node.allocatable for node in cluster.nodes
    )
    told = {
        "capacity": has_capacity,
        "running pods": "pods" in cluster.state.listed or not has_capacity,
        "existing volumes": "volumes" in cluster.state.listed,
    }
    return tuple(name for name, is_told in told.items() if not is_told)


def _verdict(workload: Workload, name: str, variants: Sequence[Facts]) -> Verdict | None:
    for facts in variants:
        for cluster in facts.clusters:
            if cluster.name == name and (twin := facts.effective_by_key.get(workload.key)):
                return match_nodes(twin, cluster)
    return None
