"""Give each cluster what the repository deploys to it, and find the untouched sources that this affects."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from bot.placement.deployment import combined, differ, with_repository
from bot.placement.matching import match_nodes
from bot.placement.nodes import Cluster
from bot.placement.references import claims_of, foreign_classes
from bot.placement.state import ClusterState
from bot.placement.workloads import Workload
from bot.review.pairing import Pair
from bot.review.scope import Scope
from bot.review.sides import Side, Sides
from bot.review.summaries import summary_of
from bot.sources.base import Source
from bot.support import parallel

Summaries = dict[str, ClusterState]  # by cluster


class _Deployed(NamedTuple):
    pair: Pair
    before: Summaries
    after: Summaries


def with_cluster_state(scope: Scope, pairs: Sequence[Pair], always: bool = False) -> list[Pair]:
    """Lay the repository over the clusters of `scope.sides`. Returns the pairs, and those of other affected sources.

    The other sources are summarised only if they can matter to the given ones, or `always`.
    """
    sides = scope.sides
    if not sides.head.clusters:
        return list(pairs)
    chosen = parallel.each(lambda pair: _summarised(pair, sides), pairs)
    others: list[_Deployed] = []
    if always or any(_reaches_others(each, sides.head.clusters) for each in chosen):
        rest = _other_pairs(scope.head_sources, (), {pair.lineage for pair in pairs})
        others = parallel.each(lambda pair: _summarised(pair, sides, is_reviewed=False), rest)
    scope.sides = _laid_over(sides, chosen + others)
    return [*pairs, *(each.pair for each in others if _is_affected(each, scope.sides))]


def _summarised(pair: Pair, sides: Sides, is_reviewed: bool = True) -> _Deployed:
    def summaries(source: Source | None, side: Side | None) -> Summaries:
        if source is None or side is None or not source.adds_to_state:
            return {}
        names = {each.name for each in side.clusters}
        found: dict[str, list[ClusterState]] = {}
        for variant in source.variants():
            if variant.bound and variant.cluster in names:
                found.setdefault(variant.cluster, []).append(summary_of(source, variant, side.context, pair.touched))
            elif variant.bound and variant.cluster is None and source.render(variant).partial:
                # What could not be read may deploy anything to any cluster.
                found |= {name: [*found.get(name, ()), ClusterState(has_unrendered=True)] for name in names}
        return {name: combined(each) for name, each in found.items()}

    jobs = [(pair.after, sides.head), (pair.before, sides.base)][: 1 if pair.is_same else 2]
    after, *before = parallel.each(lambda job: summaries(*job), jobs)
    if not is_reviewed:
        pair.source.drop_caches()
    return _Deployed(pair, before[0] if before else after, after)


def _reaches_others(deployed: _Deployed, clusters: Sequence[Cluster]) -> bool:
    """Whether the change alters what the source puts in a cluster, or its pods depend on what others put there."""
    for cluster in clusters:
        before, after = (each.get(cluster.name, ClusterState()) for each in (deployed.before, deployed.after))
        if differ(before, after) or any(_looks_outside(each, after, cluster) for each in after.deployed):
            return True
    # The defaults of a chart are matched against a cluster without being deployed to it.
    return deployed.pair.source.is_portable() and any(each.state.listed for each in clusters)


def _looks_outside(workload: Workload, own: ClusterState, cluster: Cluster) -> bool:
    """Whether the workload could get a false finding while the objects of other sources are left out."""
    names_others = foreign_classes(workload, own) or workload.claims or workload.claim_templates
    return bool(cluster.state.pods or (names_others and cluster.state.listed)) or any(
        each.hard for each in workload.placement.pod_affinity
    )


def _other_pairs(sources: Sequence[Source], parents: tuple[str, ...], known: Collection[tuple[str, ...]]) -> list[Pair]:
    """The sources at head that are not among the `known` ones. They are untouched, so head stands for base."""

    def with_children(source: Source) -> list[Pair]:
        lineage = (*parents, source.name)
        own = [] if lineage in known else [Pair(source, source, lineage, touched=False)]
        return own + _other_pairs(source.children(), lineage, known)

    return [pair for some in parallel.each(with_children, sources) for pair in some]


def _laid_over(sides: Sides, everything: Sequence[_Deployed]) -> Sides:
    def at_head(cluster: Cluster) -> Cluster:
        name = cluster.name
        now = combined([each.after[name] for each in everything if name in each.after])
        # What head cannot render, itself or through its parent, is out of sight, and not gone.
        seen = [each for each in everything if not each.after.get(name, ClusterState()).has_unrendered]
        before = combined([each.before[name] for each in seen if name in each.before]) if sides.base else None
        return with_repository(cluster, now, before)

    def at_base(cluster: Cluster) -> Cluster:
        return with_repository(
            cluster, combined([each.before[cluster.name] for each in everything if cluster.name in each.before])
        )

    base = sides.base and sides.base._replace(clusters=tuple(map(at_base, sides.base.clusters)))
    return sides._replace(base=base, head=sides.head._replace(clusters=tuple(map(at_head, sides.head.clusters))))


def _is_affected(deployed: _Deployed, sides: Sides) -> bool:
    """Whether the change alters the verdict on a workload of a source that it does not touch."""
    earlier = {each.name: each for each in sides.base.clusters} if sides.base else {}
    return any(
        _outcome(workload, earlier[cluster.name]) != _outcome(workload, cluster)
        for cluster in sides.head.clusters
        if cluster.name in earlier and cluster.name in deployed.after
        for workload in deployed.after[cluster.name].deployed
    )


def _outcome(workload: Workload, cluster: Cluster) -> object:
    verdict = match_nodes(workload, cluster)
    modes = [each.access_modes for each in claims_of(workload, cluster.state)]
    return verdict.fits, verdict.missing_references, verdict.rejections, modes
