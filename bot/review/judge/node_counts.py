"""How many nodes of each cluster take a workload, before and after."""

from collections.abc import Sequence

from bot.model.facts import AnyFacts
from bot.model.review import ClusterFit
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseVerdict, BaseWorkload


def node_counts(
    workload: BaseWorkload, facts: AnyFacts, base: Sequence[AnyFacts], head: Sequence[AnyFacts]
) -> tuple[ClusterFit, ...]:
    """A row for each cluster that gets the workload: from this variant if it is matched there, else from another."""
    rows, match = [], SCHEDULERS[facts.variant.scheduler].match
    for cluster in facts.listed:
        if facts.variant.bound and cluster.name != facts.variant.cluster:
            continue
        if facts.switch:
            earlier = (each for variant in base for each in variant.workloads if each.key == workload.key)
            old, new = next((match(each, cluster) for each in earlier), None), match(workload, cluster)
        else:
            old = _verdict(workload, cluster.name, [*filter(None, [facts.before]), *base])
            new = _verdict(workload, cluster.name, [facts, *head])
        if new:
            why = new.doubt if new.feasible else new.why
            rows.append(ClusterFit(cluster.name, old.count if old else None, new.count, not new.feasible, why))
    return tuple(rows)


def _verdict(workload: BaseWorkload, cluster: str, variants: Sequence[AnyFacts]) -> BaseVerdict | None:
    return next(filter(None, (facts.verdicts.get((workload.key, cluster)) for facts in variants)), None)
