"""Match every workload of one revision against every node. No experiment runs, and no rule."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bot.model.facts import AnyFacts
from bot.model.map import Cell, ClusterMap, Map, Row, Standing
from bot.review.judge.examine import Examined, observe_on
from bot.review.judge.gaps import Seen, gaps_of_all, seen_of
from bot.review.select.pairing import Pair
from bot.review.select.revisions import Revisions
from bot.review.select.scope import Scope, select
from bot.review.select.sides import Side
from bot.review.state.binding import bind
from bot.review.state.clusters import with_cluster_state
from bot.review.views.drain import NO_INVENTORY, nodes_named, without_nodes
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseCluster, BaseWorkload, Nodes, first, positions
from bot.support import aliases
from bot.support.errors import UserError
from bot.support.words import conjugated

MOST_COLUMNS = 16


class _Survey(NamedTuple):
    """One workload on one cluster, before the columns are known."""

    sure: Nodes
    nodes: Nodes  # those that take it, or may
    refused: tuple[tuple[str, Nodes], ...]  # each reason, in the plural, with the nodes for which it is the first
    lasting: tuple[Nodes, ...]  # the same sets for empty nodes. They decide the columns
    standing: Standing
    remark: str
    fitting_before: int | None


class _Entry(NamedTuple):
    cluster: str
    row: Row  # without its cells
    survey: _Survey


@aliases.one_budget()
def map_of(revisions: Revisions, without: Sequence[str] = ()) -> Map:
    scope = select(revisions)
    if not scope.sides.head.clusters:
        raise UserError(next((skip.reason for skip in scope.sides.skipped), NO_INVENTORY))
    nodes = nodes_named(scope.sides.head, without)
    scope = with_cluster_state(scope)
    side, drained = without_nodes(scope.sides.head, nodes)
    results = scope.for_each_pair(partial(_mapped, scope, side, nodes))
    gaps = gaps_of_all(scope, [seen for _, seen in results])
    entries = [entry for some, _ in results for entry in some]
    return Map(
        revisions.head.sha,
        tuple(_cluster_map(each, [one for one in entries if one.cluster == each.name]) for each in side.clusters),
        tuple(skip for skip in gaps.skipped if skip.source not in gaps.undeployed),
        (*drained, *gaps.notices),
    )


def _mapped(scope: Scope, side: Side, drained: Collection[str], pair: Pair) -> tuple[list[_Entry], Seen]:
    source = pair.source
    observation = observe_on(source, side, source.name, scope.revisions.policy, ())
    variants = bind(observation.variants, side.clusters, side.changed)
    found: dict[tuple[str, str, str, _Survey], list[str]] = {}
    undrained = bind(variants, scope.sides.head.clusters, side.changed) if drained else variants
    for facts, whole in zip(variants, undrained, strict=True):
        for cluster, before in zip(facts.clusters, whole.clusters, strict=True):
            for workload in facts.effective_workloads:
                name = f"{workload} ({workload.part})" if workload.part else str(workload)
                survey = _survey(facts, workload, cluster, before if cluster.name in drained else None)
                found.setdefault((cluster.name, name, workload.namespace, survey), []).append(facts.variant.name)
    ways = Counter(key[:3] for key in found)
    entries = []
    for (cluster_name, name, namespace, survey), names in found.items():
        shown = tuple(dict.fromkeys(names)) if ways[cluster_name, name, namespace] > 1 else ()
        counts = survey.sure.bit_count(), survey.nodes.bit_count()
        row = Row(
            name, namespace, source.name, shown, survey.standing, *counts, (), survey.remark, survey.fitting_before
        )
        entries.append(_Entry(cluster_name, row, survey))
    # Each row tells its own doubts.
    unmatched = [replace(each, effective_workloads=()) for each in variants]
    return entries, seen_of(source, Examined(unmatched, {}, observation), side.changed)


def _survey(facts: AnyFacts, workload: BaseWorkload, cluster: BaseCluster, before: BaseCluster | None) -> _Survey:
    """`before` is the same cluster without the drain, if there is one."""
    scheduler = SCHEDULERS[cluster.scheduler]
    verdict, _, shortage, _ = scheduler.place(workload, cluster)
    was = scheduler.place(workload, before).verdict.nodes.bit_count() if before else 0
    if not verdict.feasible:
        standing, remark = Standing.LOSES_ALL if was else Standing.NO_NODE, verdict.why
    elif before and (risk := scheduler.at_risk(workload, cluster)):
        standing, remark = Standing.MAY_LOSE_ALL, risk
    elif shortage:
        standing, remark = Standing.SHORT, shortage
    else:
        standing, remark = Standing.PLACED if verdict.sure else Standing.NOT_CHECKED, verdict.doubt
    empty = facts.verdicts[workload.key, cluster.name]
    refused, lasting = tuple(verdict.first_reasons.items()), (*empty.first_reasons.values(), empty.sure)
    fitting_before = was if was > verdict.nodes.bit_count() else None
    return _Survey(verdict.sure, verdict.nodes, refused, lasting, standing, remark, fitting_before)


def _cluster_map(cluster: BaseCluster, entries: Sequence[_Entry]) -> ClusterMap:
    scheduler = SCHEDULERS[cluster.scheduler]
    nodes, surveys = scheduler.nodes(cluster), [each.survey for each in entries]
    drained = sum(1 << at for at, node in enumerate(nodes) if node.drained)
    pools = sum(1 << at for at, node in enumerate(nodes) if node.is_pool)
    distinctions = (
        [drained, pools],
        [some for each in surveys for some in each.lasting],
        # Free room differs from node to node, so in a large cluster it would only make arbitrary groups.
        [each.nodes for each in surveys] if len(nodes) <= MOST_COLUMNS else [],
    )
    columns = columns_of((1 << len(nodes)) - 1, distinctions)
    rows = (row._replace(cells=tuple(_cell(survey, column) for column in columns)) for _, row, survey in entries)
    return ClusterMap(
        cluster.name,
        tuple(tuple(nodes[at] for at in positions(column)) for column in columns),
        tuple(sorted(rows, key=lambda row: (row.fitting, row.standing, row.namespace, row.workload, row.source))),
        scheduler.not_in_inventory(cluster),
    )


def _cell(survey: _Survey, column: Nodes) -> Cell:
    """Its reasons read "lack `disk=ssd`" where that holds for all nodes of the column, and else have a count."""
    counts = {clause: (nodes & column).bit_count() for clause, nodes in survey.refused if nodes & column}
    why = ", ".join(
        f"{'' if count == column.bit_count() else f'{count} '}{conjugated(clause, count)}"
        for clause, count in counts.items()
    )
    return Cell((survey.sure & column).bit_count(), (survey.nodes & column).bit_count(), why)


def columns_of(everything: Nodes, distinctions: Sequence[Iterable[Nodes]]) -> list[Nodes]:
    """The nodes, split by each set of each kind of distinction. The kinds come in the order of their weight.

    A split that would make too many columns is left out, so a column may hold nodes that differ.
    """
    columns = [everything] if everything else []

    def smaller_side(nodes: Nodes) -> tuple[int, Nodes]:
        return min(nodes.bit_count(), (everything & ~nodes).bit_count()), nodes

    for kind in distinctions:
        # Large groups are told apart before single nodes are.
        for nodes in sorted(set(kind), key=smaller_side, reverse=True):
            split = [part for column in columns for part in (column & nodes, column & ~nodes) if part]
            columns = split if len(split) <= MOST_COLUMNS else columns
    return sorted(columns, key=first)
