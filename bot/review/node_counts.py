"""How many nodes of each cluster take a workload, before and after."""

from collections.abc import Sequence

from bot.model.facts import Facts
from bot.model.review import ClusterFit, CountedFit
from bot.model.scheduler import Verdict
from bot.placement.workloads import Workload
from bot.schedulers import scheduler_named


def node_counts(
    workload: Workload, facts: Facts, base: Sequence[Facts], head: Sequence[Facts]
) -> tuple[ClusterFit, ...]:
    """A row for each cluster that gets the workload: from this variant if it is matched there, else from another."""
    rows, scheduler = [], scheduler_named(facts.variant.scheduler)
    for cluster in facts.listed:
        if facts.variant.bound and cluster.name != facts.variant.cluster:
            continue
        if facts.switch:
            earlier = (each for variant in base for each in variant.workloads if each.key == workload.key)
            old = next((scheduler.match(each, cluster) for each in earlier), None)
            new: Verdict | None = scheduler.match(workload, cluster)
        else:
            old = _verdict(workload, cluster.name, [*filter(None, [facts.before]), *base])
            new = _verdict(workload, cluster.name, [facts, *head])
        if new:
            why = "" if new.feasible else new.why
            row = CountedFit(cluster.name, old.count if old else None, new.count, not new.feasible, why)
            row.untold = scheduler.untold(cluster)
            rows.append(row)
    return tuple(rows)


def _verdict(workload: Workload, name: str, variants: Sequence[Facts]) -> Verdict | None:
    for facts in variants:
        for cluster in facts.clusters:
            if cluster.name == name and (twin := facts.effective_by_key.get(workload.key)):
                return scheduler_named(cluster.scheduler).match(twin, cluster)
    return None
