"""Give each variant the clusters that it is matched against, its verdicts on them, and its counterpart at base."""

from collections.abc import Sequence
from dataclasses import replace

from bot.clusters.assembly import with_deployed_pools
from bot.git import Changed
from bot.model.facts import AnyFacts
from bot.placement.cluster.nodes import Cluster
from bot.placement.match.rollout import laid_over
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseCluster


def bind(
    variants: Sequence[AnyFacts], listed: Sequence[BaseCluster], changed: Changed, base: Sequence[AnyFacts] = ()
) -> list[AnyFacts]:
    """A cluster is matched with its bound variants if the source has any, else with the unbound ones."""
    clusters = tuple(each for each in listed if variants and each.scheduler == variants[0].variant.scheduler)
    claimed = {facts.variant.cluster for facts in variants if facts.variant.bound}
    at_base = {facts.variant.name: facts for facts in base if not facts.switch}

    def clusters_of(facts: AnyFacts) -> tuple[BaseCluster, ...]:
        if facts.variant.bound:
            return tuple(each for each in clusters if each.name == facts.variant.cluster)
        return () if facts.switch else tuple(each for each in clusters if each.name not in claimed)

    def bound(facts: AnyFacts) -> AnyFacts:
        running = tuple(_running(each, facts) for each in clusters_of(facts))
        match = SCHEDULERS[facts.variant.scheduler].match
        verdicts = {(one.key, each.name): match(one, each) for one in facts.effective_workloads for each in running}
        before = _twin(facts, at_base)
        return replace(facts, clusters=running, verdicts=verdicts, listed=clusters, changed=changed, before=before)

    return list(map(bound, variants))


def _running(cluster: BaseCluster, facts: AnyFacts) -> BaseCluster:
    if not isinstance(cluster, Cluster):
        return cluster
    return with_deployed_pools(cluster.with_state(laid_over(cluster.state, facts.own)))


def _twin(facts: AnyFacts, base: dict[str, AnyFacts]) -> AnyFacts | None:
    """The same variant at base. A new values file is compared with base's render without it."""
    if facts.switch:
        return None
    working = [each for each in base.values() if not each.failure]
    beneath = (each for each in working if _file_names(each) == _file_names(facts)[:-1])
    unbound = (each for each in working if not each.variant.bound)
    return base.get(facts.variant.name) or next(beneath, None) or next(unbound, None)


def _file_names(facts: AnyFacts) -> list[str]:
    return [file.rpartition("/")[2] for file in facts.variant.files]
