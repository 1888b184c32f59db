"""How many nodes of each cluster take a workload, before and after."""

from collections.abc import Sequence

from bot.experiments.observe import View
from bot.model.facts import Facts
from bot.model.review import ClusterFit
from bot.placement.matching import Verdict, match_nodes
from bot.placement.workloads import Workload


def node_counts(
    workload: Workload, facts: Facts, before: Sequence[View], after: Sequence[View]
) -> tuple[ClusterFit, ...]:
    """A row for each cluster that gets the workload: from this facts where it is judged there, else from another."""
    rows = []
    for cluster in facts.listed:
        if facts.variant.bound and cluster.name != facts.variant.cluster:
            continue
        new = (
            match_nodes(workload, cluster)
            if facts.switch
            else _verdict(workload, cluster.name, [facts, *(view.facts for view in after)])
        )
        old = _verdict(workload, cluster.name, [*filter(None, [facts.before]), *(view.facts for view in before)])
        if facts.switch:
            earlier = (each for view in before for each in view.facts.workloads if each.key == workload.key)
            old = next((match_nodes(each, cluster) for each in earlier), None)
        if new:
            rows.append(
                ClusterFit(
                    cluster.name,
                    old.count if old else None,
                    new.count,
                    not new.feasible,
                    "" if new.feasible else new.why,
                )
            )
    return tuple(rows)


def _verdict(workload: Workload, name: str, scenes: Sequence[Facts]) -> Verdict | None:
    for facts in scenes:
        for cluster in facts.clusters:
            if cluster.name == name and (twin := facts.effective_by_key.get(workload.key)):
                return match_nodes(twin, cluster)
    return None
