"""Match every workload of one revision against every node. No experiment runs, and no rule."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime
from functools import partial
from typing import NamedTuple

from bot.model.facts import AnyFacts
from bot.model.map import Cell, ClusterMap, Map, Row, Standing
from bot.nomad.groups import TaskGroup
from bot.nomad.matching import GroupVerdict
from bot.placement.cluster.nodes import Cluster
from bot.placement.match.verdict import Verdict
from bot.placement.pod.workloads import Workload
from bot.review.judge.examine import Examined, observe_on
from bot.review.judge.gaps import Seen, gaps_of_all, seen_of
from bot.review.judge.locate import line_of
from bot.review.select.pairing import Pair
from bot.review.select.revisions import Revisions
from bot.review.select.scope import Scope, select
from bot.review.select.sides import Side
from bot.review.state.binding import bind
from bot.review.state.clusters import with_cluster_state
from bot.review.views.drain import NO_INVENTORY, nodes_named, without_nodes
from bot.rules._clusters import narrowest_clue
from bot.rules.base import Clue
from bot.rules.task_groups import scarcest_clue
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseCluster, BaseWorkload, Nodes, first, positions
from bot.support import aliases
from bot.support.errors import UserError
from bot.support.words import code, conjugated, listed

MOST_COLUMNS = 16


class _Survey(NamedTuple):
    """One workload on one cluster, before the columns are known."""

    sure: Nodes
    nodes: Nodes  # those that take it, or may
    refused: tuple[tuple[str, Nodes], ...]  # each reason, in the plural, with all its nodes
    lasting: tuple[Nodes, ...]  # the nodes of each first reason, were they empty. They decide the columns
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
    side, drained, stranded = without_nodes(scope.sides.head, nodes)
    results = scope.for_each_pair(partial(_mapped, scope, side, nodes))
    gaps = gaps_of_all(scope, [seen for _, seen in results])
    entries = [entry for some, _ in results for entry in some]
    uncommitted = _uncommitted(revisions)
    edits = f"This shows uncommitted edits to {listed(map(code, sorted(uncommitted)))}."
    return Map(
        revisions.head.sha,
        tuple(
            _cluster_map(each, entries)._replace(
                taken=_taken(each, revisions), stranded_pods=stranded.get(each.name, 0)
            )
            for each in side.clusters
        ),
        tuple(skip for skip in gaps.skipped if skip.source not in gaps.undeployed),
        (*([edits] if uncommitted else []), *drained, *gaps.notices),
        next(iter(side.context.options.repository_urls), ""),
        uncommitted,
    )


def _uncommitted(revisions: Revisions) -> frozenset[str]:
    """The files that differ from the commit. A new one counts only if it is YAML, since the page may itself be new."""
    head, repository = revisions.head, revisions.repository
    committed = repository.tree_of(head.sha).files if head.sha else {}
    edited = {path for path in {*head.files, *committed} if head.files.get(path, "")[7:] != committed.get(path, "")[7:]}
    return frozenset(path for path in edited if path in committed or path.endswith((".yaml", ".yml", ".hcl")))


def _taken(cluster: BaseCluster, revisions: Revisions) -> date | None:
    """The day of a snapshot: the one that it states, or else that of its last commit."""
    if isinstance(cluster, Cluster) and cluster.state.taken:
        return datetime.fromisoformat(cluster.state.taken).date()
    is_declared = isinstance(cluster, Cluster) and all(node.optional for node in cluster.nodes)
    if is_declared or not (cluster.files and revisions.head.sha):
        return None
    files = (f":(top,literal){each}" for each in cluster.files)
    time = revisions.repository.git("log", "-1", "--format=%ct", revisions.head.sha, "--", *files).strip()
    return datetime.fromtimestamp(int(time), UTC).date() if time else None


def _mapped(scope: Scope, side: Side, drained: Collection[str], pair: Pair) -> tuple[list[_Entry], Seen]:
    source = pair.source
    observation = observe_on(source, side, source.name, scope.revisions.policy, ())
    variants = bind(observation.variants, side.clusters, side.changed)
    undrained = bind(variants, scope.sides.head.clusters, side.changed) if drained else variants
    found: dict[tuple[str, str, _Survey], list[tuple[AnyFacts, BaseWorkload]]] = {}
    for facts, whole in zip(variants, undrained, strict=True):
        for cluster, before in zip(facts.clusters, whole.clusters, strict=True):
            for workload in facts.effective_workloads:
                survey = _survey(facts, workload, cluster, before if cluster.name in drained else None)
                found.setdefault((cluster.name, workload.key, survey), []).append((facts, workload))
    ways, entries = Counter(key[:2] for key in found), []
    for (name, key, survey), alike in found.items():
        facts, workload = alike[0]
        row = Row(
            _name(workload, facts),
            workload.namespace,
            source.name,
            tuple(dict.fromkeys(each.variant.name for each, _ in alike)) if ways[name, key] > 1 else (),
            survey.standing,
            survey.sure.bit_count(),
            survey.nodes.bit_count(),
            (),
            survey.remark,
            survey.fitting_before,
            line_of(observation.runners[facts.key], workload, _clue(facts.verdicts[key, name])),
        )
        entries.append(_Entry(name, row, survey))
    return entries, seen_of(source, Examined(undrained, {}, observation), side.changed)


def _name(workload: BaseWorkload, facts: AnyFacts) -> str:
    """The workload's name, with its part where the object has several."""
    has_siblings = sum(str(each) == str(workload) for each in facts.effective_workloads) > 1
    part = workload.part or (workload.key.partition(":")[2] if has_siblings else "")
    return f"{workload} ({part.removeprefix('spec.values.')})" if part else str(workload)


def _clue(verdict: Verdict | GroupVerdict) -> Clue | None:
    return narrowest_clue(verdict) if isinstance(verdict, Verdict) else scarcest_clue(verdict)


def _survey(
    facts: AnyFacts, workload: Workload | TaskGroup, cluster: BaseCluster, before: BaseCluster | None
) -> _Survey:
    """`before` is the same cluster without the drain, if there is one."""
    scheduler = SCHEDULERS[cluster.scheduler]
    verdict, placed, shortage, _ = scheduler.place(workload, cluster)
    earlier = scheduler.place(workload, before) if before else None
    was = earlier.verdict.nodes.bit_count() if earlier else 0
    is_alone = verdict.nodes.bit_count() == 1 < cluster.size
    if not (workload.replicas or workload.is_daemon):
        standing, remark = Standing.IDLE, verdict.why if not verdict.feasible else ""
    elif not verdict.feasible:
        standing, remark = Standing.LOSES_ALL if was else Standing.NO_NODE, verdict.why
    elif shortage:
        standing, remark = Standing.LOSES_REPLICA if earlier and earlier.replicas > placed else Standing.SHORT, shortage
    elif risk := scheduler.at_risk(workload, cluster):
        standing, remark = Standing.MAY_LOSE_ALL, risk
    elif is_alone and not (verdict.nodes & verdict.pools or workload.is_daemon):
        only = "" if cluster.private else f"it runs only on {code(verdict.node_names[first(verdict.nodes)])}"
        standing, remark = Standing.ONE_NODE, "; ".join(filter(None, (only, verdict.doubt)))
    else:
        standing, remark = Standing.PLACED if verdict.sure else Standing.NOT_CHECKED, verdict.doubt
    empty = facts.verdicts[workload.key, cluster.name]
    lasting = (*empty.first_reasons.values(), empty.sure)
    fitting_before = was if was > verdict.nodes.bit_count() else None
    return _Survey(verdict.sure, verdict.nodes, tuple(verdict.reasons), lasting, standing, remark, fitting_before)


def _cluster_map(cluster: BaseCluster, everything: Sequence[_Entry]) -> ClusterMap:
    scheduler, entries = SCHEDULERS[cluster.scheduler], [each for each in everything if each.cluster == cluster.name]
    nodes, surveys = scheduler.nodes(cluster), [each.survey for each in entries]
    kinds, pools = defaultdict[object, Nodes](int), defaultdict[str, Nodes](int)
    for at, node in enumerate(nodes):
        kinds[node.drained, node.is_pool] |= 1 << at
        pools[node.pool] |= 1 << at
    distinctions = (
        kinds.values(),
        pools.values(),
        [some for each in surveys for some in each.lasting],
        # Free room differs from node to node, so in a large cluster it would only make arbitrary groups.
        [each.nodes for each in surveys] if len(nodes) <= MOST_COLUMNS else [],
    )
    columns = columns_of((1 << len(nodes)) - 1, distinctions)
    rows = (row._replace(cells=tuple(_cell(survey, column) for column in columns)) for _, row, survey in entries)
    return ClusterMap(
        cluster.name,
        tuple(tuple(nodes[at] for at in positions(column)) for column in columns),
        tuple(sorted(rows, key=lambda row: (row.standing, row.fitting, row.namespace, row.workload, row.source))),
        scheduler.not_in_inventory(cluster),
    )


def _cell(survey: _Survey, column: Nodes) -> Cell:
    """Its reasons read "lack `disk=ssd`" where that holds for all nodes of the column, and else have a count."""
    refused = defaultdict[str, Nodes](int)
    for clause, nodes in survey.refused:
        refused[clause] |= nodes & column
    counts = {clause: nodes.bit_count() for clause, nodes in refused.items() if nodes}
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
