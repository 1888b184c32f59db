"""Give each cluster what the repository deploys to it, and find the untouched sources that this affects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.clusters.assembly import with_deployed_pools
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.references import claims_of, foreign_classes, suspicions
from bot.placement.cluster.state import ClusterState
from bot.placement.match.admission import rejections
from bot.placement.match.budgets import blocker_of, selected_by
from bot.placement.match.drivers import uncovered
from bot.placement.match.rollout import combined, differ, is_independent, same_for_independent, with_repository
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.workloads import Workload
from bot.review.select.pairing import Lineage, Pair, find
from bot.review.select.scope import Scope
from bot.review.select.sides import Side, Sides
from bot.review.state.summaries import Branch, Summary, summaries_at_head, summary_of
from bot.review.state.undeployed import undeployed_objects
from bot.support import parallel


class _Deployed(NamedTuple):
    before: Summary
    after: Summary


def with_cluster_state(scope: Scope, always: bool = False) -> Scope:
    """The scope with the repository laid over its clusters, and with a pair for each source that this affects.

    The sources outside the scope are summarised only if they can matter to those in it, or `always`.
    """
    sides, pairs = scope.sides, scope.pairs
    if not sides.head.kubernetes:
        return scope
    # An audit has one side, and so fills the cache for the next change.
    compared = [pair for pair in pairs if sides.base]
    chosen = parallel.each(lambda pair: _summarised(pair, sides), compared)
    reaches = (_reaches_others(*each, sides.head.kubernetes) for each in zip(compared, chosen, strict=True))
    reads_all = always or scope.reads_all or any(reaches)
    others = summaries_at_head(scope, {pair.lineage for pair in compared}) if reads_all else {}
    sides = _laid_over(sides, [*chosen, *(_Deployed(each, each) for each in others.values())])
    if reads_all:
        sides = sides._replace(base=sides.base and _with_undeployed(sides.base), head=_with_undeployed(sides.head))
    found = ((find(scope.head_sources, lineage), lineage) for lineage in _affected(others, sides))
    # They are untouched, so head stands for base.
    affected = (Pair(source, source, lineage, touched=False) for source, lineage in found if source)
    return scope._replace(sides=sides, pairs=[*pairs, *affected], reads_all=reads_all)


def _with_undeployed(side: Side) -> Side:
    files = undeployed_objects(side.context)
    return side.with_clusters(each.with_state(replace(each.state, undeployed=files)) for each in side.kubernetes)


def _summarised(pair: Pair, sides: Sides) -> _Deployed:
    jobs = [(pair.after, sides.head), (pair.before, sides.base)][: 1 if pair.is_same else 2]
    found = parallel.each(lambda job: summary_of(*job), jobs)
    return _Deployed(found[-1], found[0])


def _reaches_others(pair: Pair, deployed: _Deployed, clusters: Sequence[Cluster]) -> bool:
    """Whether the change alters what the source puts in a cluster, or its pods depend on what others put there."""
    for cluster in clusters:
        before, after = (each.on(cluster.name) for each in deployed)
        if differ(before, after) or any(_looks_outside(each, after, cluster) for each in after.deployed):
            return True
        if not all(selected_by(key, after) for key in after.budgets):
            return True
    # The defaults of a chart are matched against a cluster without being deployed to it.
    return pair.source.is_portable() and any(each.state.listed or each.state.knows_plugins for each in clusters)


def _looks_outside(workload: Workload, own: ClusterState, cluster: Cluster) -> bool:
    """Whether the workload could get a false finding while the objects of other sources are left out."""
    names_others = foreign_classes(workload, own) or workload.claims or workload.claim_templates
    has_devices = workload.resources.claims or (
        workload.resources.devices and any(each.allocatable for each in cluster.nodes)
    )
    if cluster.state.pods or (names_others and cluster.state.listed) or has_devices or workload.parent:
        return True
    if not match_nodes(workload, cluster).sure:  # another source may bring a NodePool, a policy or a queue
        return True
    own = replace(own, pod_security=cluster.state.pod_security)
    is_faulted = any(suspicions(workload, own)) or any(each.is_policy for each in rejections(workload, own))
    # Another source may have its autoscaler, or more pods for its budget.
    is_blocked = own.budgets and blocker_of(workload, own)
    return bool(is_faulted or is_blocked) or any(each.hard for each in workload.placement.pod_affinity)


def _laid_over(sides: Sides, everything: Sequence[_Deployed]) -> Sides:
    def at_head(cluster: Cluster) -> Cluster:
        now = combined([each.after.on(cluster.name) for each in everything])
        # What head cannot render, and base could, is out of sight and not gone.
        seen = [each for each in everything if each.after.gaps <= each.before.gaps]
        before = combined([each.before.on(cluster.name) for each in seen]) if sides.base else None
        return with_deployed_pools(with_repository(cluster, now, before))

    def at_base(cluster: Cluster) -> Cluster:
        before = combined([each.before.on(cluster.name) for each in everything])
        return with_deployed_pools(with_repository(cluster, before))

    base = sides.base and sides.base.with_clusters(map(at_base, sides.base.kubernetes))
    return sides._replace(base=base, head=sides.head.with_clusters(map(at_head, sides.head.kubernetes)))


def _affected(others: Branch, sides: Sides) -> list[Lineage]:
    """The sources with a workload whose verdict the change alters, though it does not touch them."""
    earlier = {each.name: each for each in sides.base.kubernetes} if sides.base else {}
    found = set()
    for cluster in (each for each in sides.head.kubernetes if each.name in earlier):
        before = earlier[cluster.name]
        concerns_all = not same_for_independent(before.state, cluster.state)
        for lineage, summary in others.items():
            workloads = summary.on(cluster.name).deployed
            concerned = (each for each in workloads if concerns_all or not is_independent(each))
            if any(_outcome(each, before) != _outcome(each, cluster) for each in concerned):
                found.add(lineage)
    return [lineage for lineage in others if lineage in found]


def _outcome(workload: Workload, cluster: Cluster) -> object:
    verdict = match_nodes(workload, cluster)
    modes = [each.access_modes for each in claims_of(workload, cluster.state)]
    is_shared = bool(workload.claims) and (cluster.state.most_replicas(workload) or 0) > 1
    others = blocker_of(workload, cluster.state), uncovered(workload, cluster), verdict.workload.placement
    return verdict.fits, verdict.may_fit, verdict.missing_references, verdict.rejections, modes, is_shared, others
