"""Match every workload of one revision against every node. No experiment runs, and no rule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bot.model.map import Cell, ClusterMap, Map, MapNode, Row, Standing
from bot.model.review import Skip
from bot.placement.grid import MOST_COLUMNS, columns_of
from bot.placement.index import Nodes, index_of, positions
from bot.placement.matching import conjugated, match_nodes
from bot.placement.nodes import Cluster
from bot.placement.quantities import rounded
from bot.placement.room import match_now
from bot.placement.running import RunningPods
from bot.placement.validation import RELEASE_KINDS
from bot.placement.workloads import Workload
from bot.review import coverage
from bot.review.binding import bind
from bot.review.cluster_state import with_cluster_state
from bot.review.draining import NO_INVENTORY, local_data, nodes_named, without_nodes
from bot.review.examine import Examined, observe_on
from bot.review.gaps import gaps_of
from bot.review.pairing import Pair
from bot.review.revisions import Revisions
from bot.review.run import NO_SOURCE, distinct_skips, for_each
from bot.review.scope import Scope
from bot.review.sides import Side
from bot.schedulers import scheduler_named
from bot.support import aliases
from bot.support.errors import UserError
from bot.support.words import code, listed


class _Match(NamedTuple):
    """One workload on one cluster, before the columns are known."""

    nodes: Nodes
    refused: tuple[tuple[str, Nodes], ...]  # each reason, in the plural, with the nodes whose first it is
    lasting: tuple[Nodes, ...]  # the sets of nodes that refuse it for one reason whatever runs on them
    standing: Standing
    remark: str
    fitting_before: int | None = None


class _Entry(NamedTuple):
    cluster: str
    row: Row  # without its cells
    match: _Match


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
    results = for_each(scope, pairs, partial(_mapped, scope, side))
    read = {file for each in results for file in each.files_read}
    unread = coverage.unread(side.context, (file for file in coverage.candidates(scope) if file not in read))
    skipped = distinct_skips([*scope.sides.skipped, *(gap for each in results for gap in each.gaps), *unread.skipped])
    unmatched = {cluster for each in results for cluster in each.without_inventory}
    notices = coverage.without_inventory(unmatched, has_any=True) if scope.has_sources else [NO_SOURCE]
    entries = [entry for each in results for entry in each.entries]
    return Map(
        revisions.head.sha,
        tuple(_cluster_map(each, [one for one in entries if one.cluster == each.name]) for each in side.clusters),
        tuple(skip for skip in skipped if skip.source not in unread.undeployed),
        (*drained, *scope.sides.notices, *notices),
    )


def _mapped(scope: Scope, side: Side, pair: Pair) -> _Mapped:
    source, whole = pair.source, scope.sides.head
    observation = observe_on(source, side, source.name, scope.revisions.policy, ())
    variants = bind(observation.variants, side)
    found: dict[tuple[str, str, str, _Match], list[str]] = {}
    for facts, earlier in zip(variants, bind(observation.variants, whole), strict=True):
        for cluster, before in zip(facts.clusters, earlier.clusters, strict=True):
            for workload in facts.effective_workloads:
                name = f"{workload} ({workload.part})" if workload.part else str(workload)
                key = cluster.name, name, workload.namespace, _compared(workload, cluster, before)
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


def _compared(workload: Workload, cluster: Cluster, before: Cluster) -> _Match:
    """The match on the cluster, and what the drain did to it, if there is one."""
    now = _match(workload, cluster)
    if not index_of(cluster).drained:
        return now
    was = _match(workload, before)
    if was.nodes and not now.nodes:
        return now._replace(standing=Standing.LOSES_ALL, fitting_before=was.nodes.bit_count())
    if now.standing is Standing.PLACED and (doubt := local_data(workload, cluster)):
        now = now._replace(standing=Standing.NOT_CHECKED, remark=doubt)
    return now._replace(fitting_before=was.nodes.bit_count()) if was.nodes.bit_count() > now.nodes.bit_count() else now


def _match(workload: Workload, cluster: Cluster) -> _Match:
    verdict, placed = match_now(workload, cluster, keep_own=False)
    refused = tuple((verdict.clause(refusal), nodes) for refusal, nodes in verdict.first_refusals())
    lasting = tuple(nodes for _, nodes in match_nodes(workload, cluster).first_refusals())
    standing, remark = Standing.PLACED, ""
    if workload.kind in RELEASE_KINDS:
        standing, remark = Standing.NOT_CHECKED, "its chart was not rendered, so only its values count"
    elif workload.unknown:
        standing, remark = Standing.NOT_CHECKED, f"its {listed(map(code, workload.unknown))} cannot be known here"
    if not verdict.feasible:
        standing, remark = Standing.NO_NODE, "; ".join(filter(None, (verdict.why, remark)))
    # The pods of a Job take turns.
    elif placed < workload.replicas and not workload.is_daemon and workload.kind != "Job":
        standing, remark = Standing.SHORT, f"there is room for {placed} of {workload.replicas} replicas"
    return _Match(verdict.nodes, refused, lasting, standing, remark)


def _cluster_map(cluster: Cluster, entries: Sequence[_Entry]) -> ClusterMap:
    index, matches = index_of(cluster), [each.match for each in entries]
    distinctions = (
        [index.drained, index.pools],
        [nodes for each in matches for nodes in each.lasting],
        # Free room differs from node to node, so in a large cluster it would only make arbitrary groups.
        [each.nodes for each in matches] if len(index.nodes) <= MOST_COLUMNS else [],
    )
    columns = columns_of(index.all, distinctions)
    nodes = dict(enumerate(_nodes(cluster)))
    rows = (row._replace(cells=tuple(_cell(match, column) for column in columns)) for _, row, match in entries)
    return ClusterMap(
        cluster.name,
        tuple(tuple(nodes[at] for at in positions(column)) for column in columns),
        tuple(sorted(rows, key=lambda row: (row.fitting, row.standing, row.namespace, row.workload, row.source))),
        scheduler_named(cluster.scheduler).untold(cluster),
        "pods" in cluster.state.listed,
    )


def _nodes(cluster: Cluster) -> Iterator[MapNode]:
    capacity = RunningPods(cluster)
    for at, node in enumerate(index_of(cluster).nodes):
        if cluster.private:
            yield MapNode(f"node {at + 1}", "", node.is_pool, node.drained)
            continue
        free = {name: capacity.free(at, name) for name in ("cpu", "memory")}
        room = ", ".join(f"{rounded(name, amount)} {name}" for name, amount in free.items() if amount is not None)
        yield MapNode(node.name, "" if node.drained else room, node.is_pool, node.drained)


def _cell(match: _Match, column: Nodes) -> Cell:
    counts: Counter[str] = Counter()
    for clause, nodes in match.refused:
        counts[clause] += (nodes & column).bit_count()
    return Cell((match.nodes & column).bit_count(), _reasons(+counts, column.bit_count()))


def _reasons(counts: Mapping[str, int], size: int) -> str:
    """Such as "lack `disk=ssd`" where that holds for all nodes of the column, else with a count for each reason."""
    return ", ".join(
        f"{'' if count == size else f'{count} '}{conjugated(clause, count)}" for clause, count in counts.items()
    )
