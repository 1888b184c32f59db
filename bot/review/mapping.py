"""Match every workload of one revision against every node. No experiment runs, and no rule."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bot.model.map import Cell, ClusterMap, Map, Row, Standing, Survey
from bot.model.review import Skip
from bot.placement.grid import MOST_COLUMNS, columns_of
from bot.placement.index import Nodes, positions
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload
from bot.review import coverage
from bot.review.binding import bind
from bot.review.cluster_state import with_cluster_state
from bot.review.draining import NO_INVENTORY, nodes_named, without_nodes
from bot.review.examine import Examined
from bot.review.gaps import gaps_of
from bot.review.observing import observe_on
from bot.review.pairing import Pair
from bot.review.revisions import Revisions
from bot.review.run import coverage_notices, distinct_skips, for_each, unread_files
from bot.review.scope import Scope
from bot.review.sides import Side
from bot.schedulers import scheduler_named, surveyor_named
from bot.support import aliases
from bot.support.errors import UserError
from bot.support.words import conjugated


class _Entry(NamedTuple):
    cluster: str
    row: Row  # without its cells
    match: Survey


class _Mapped(NamedTuple):
    entries: list[_Entry]
    gaps: list[Skip]
    files_read: set[str]
    without_inventory: set[str | None]


@aliases.one_budget()
def map_of(revisions: Revisions, without: Sequence[str] = ()) -> Map:
    scope = Scope(revisions)
    if not scope.sides.head.clusters:
        raise UserError(next((skip.reason for skip in scope.sides.skipped), NO_INVENTORY))
    nodes = nodes_named(scope.sides.head, without)
    pairs = with_cluster_state(scope, scope.pairs())
    side, drained = without_nodes(scope.sides.head, nodes)
    results = for_each(scope, pairs, partial(_mapped, scope, side, nodes))
    unread = unread_files(scope, coverage.candidates(scope), (each.files_read for each in results))
    skipped = distinct_skips([*scope.sides.skipped, *(gap for each in results for gap in each.gaps), *unread.skipped])
    notices = coverage_notices(scope, (each.without_inventory for each in results))
    entries = [entry for each in results for entry in each.entries]
    return Map(
        revisions.head.sha,
        tuple(_cluster_map(each, [one for one in entries if one.cluster == each.name]) for each in side.clusters),
        tuple(skip for skip in skipped if skip.source not in unread.undeployed),
        (*drained, *scope.sides.notices, *notices),
    )


def _mapped(scope: Scope, side: Side, drained: Collection[str], pair: Pair) -> _Mapped:
    source, whole = pair.source, scope.sides.head
    observation = observe_on(source, side, source.name, scope.revisions.policy, ())
    variants = bind(observation.variants, side)
    found: dict[tuple[str, str, str, Survey], list[str]] = {}
    for facts, earlier in zip(variants, bind(observation.variants, whole), strict=True):
        for cluster, before in zip(facts.clusters, earlier.clusters, strict=True):
            for workload in facts.effective_workloads:
                name = f"{workload} ({workload.part})" if workload.part else str(workload)
                survey = _compared(workload, cluster, before if cluster.name in drained else None)
                key = cluster.name, name, workload.namespace, survey
                found.setdefault(key, []).append(facts.variant.name)
    ways = Counter(key[:3] for key in found)
    entries = []
    for (cluster_name, name, namespace, match), names in found.items():
        shown = tuple(dict.fromkeys(names)) if ways[cluster_name, name, namespace] > 1 else ()
        fitting, standing = match.nodes.bit_count(), match.standing
        row = Row(name, namespace, source.name, shown, standing, fitting, (), match.remark, match.fitting_before)
        entries.append(_Entry(cluster_name, row, match))
    deployed = () if source.is_portable() else variants
    return _Mapped(
        entries,
        list(gaps_of(Examined(variants, {}, observation), side.changed)),
        coverage.files_read(source),
        {facts.variant.cluster for facts in deployed if facts.workloads and not facts.clusters},
    )


def _compared(workload: Workload, cluster: Cluster, before: Cluster | None) -> Survey:
    """The survey of the cluster. `before` is the same cluster without the drain, if there is one."""
    surveyor = surveyor_named(cluster.scheduler)
    now = surveyor.survey(workload, cluster)
    if before is None:
        return now
    was = surveyor.survey(workload, before).nodes.bit_count()
    if was and not now.nodes:
        now = now._replace(standing=Standing.LOSES_ALL)
    elif now.standing is Standing.PLACED and (doubt := surveyor.at_risk(workload, cluster)):
        now = now._replace(standing=Standing.NOT_CHECKED, remark=doubt)
    return now._replace(fitting_before=was) if was > now.nodes.bit_count() else now


def _cluster_map(cluster: Cluster, entries: Sequence[_Entry]) -> ClusterMap:
    nodes, matches = surveyor_named(cluster.scheduler).nodes(cluster), [each.match for each in entries]
    drained = sum(1 << at for at, node in enumerate(nodes) if node.drained)
    pools = sum(1 << at for at, node in enumerate(nodes) if node.is_pool)
    distinctions = (
        [drained, pools],
        [some for each in matches for some in each.lasting],
        # Free room differs from node to node, so in a large cluster it would only make arbitrary groups.
        [each.nodes for each in matches] if len(nodes) <= MOST_COLUMNS else [],
    )
    columns = columns_of((1 << len(nodes)) - 1, distinctions)
    rows = (row._replace(cells=tuple(_cell(match, column) for column in columns)) for _, row, match in entries)
    return ClusterMap(
        cluster.name,
        tuple(tuple(nodes[at] for at in positions(column)) for column in columns),
        tuple(sorted(rows, key=lambda row: (row.fitting, row.standing, row.namespace, row.workload, row.source))),
        scheduler_named(cluster.scheduler).untold(cluster),
    )


def _cell(match: Survey, column: Nodes) -> Cell:
    counts: Counter[str] = Counter()
    for clause, nodes in match.refused:
        counts[clause] += (nodes & column).bit_count()
    return Cell((match.nodes & column).bit_count(), _reasons(+counts, column.bit_count()))


def _reasons(counts: Mapping[str, int], size: int) -> str:
    """Such as "lack `disk=ssd`" where that holds for all nodes of the column, else with a count for each reason."""
    return ", ".join(
        f"{'' if count == size else f'{count} '}{conjugated(clause, count)}" for clause, count in counts.items()
    )
