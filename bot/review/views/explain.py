"""Why one workload runs where it does."""

from collections.abc import Iterator
from functools import partial

from bot.experiments.causes.locating import locate
from bot.experiments.causes.tracer import shown_path, value_path
from bot.experiments.runner import VariantRunner
from bot.model.explanation import ExplainedCluster, ExplainedConstraint, ExplainedNode, Explanation
from bot.model.facts import AnyFacts
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Finding
from bot.placement.pod.workloads import Workload
from bot.review.fix.budget import PatchBudget
from bot.review.judge.examine import examine_pair, observe_pair
from bot.review.judge.findings import findings_of
from bot.review.judge.ids import both_ids, fingerprint, with_final_ids
from bot.review.on_branch import line_on_branch, on_branch
from bot.review.select.pairing import Pair
from bot.review.select.revisions import Revisions
from bot.review.select.scope import Scope, select
from bot.review.state.clusters import with_cluster_state
from bot.schedulers import SCHEDULERS
from bot.scheduling import BaseVerdict, BaseWorkload, Nodes
from bot.support.words import conjugated, nearest


def explain(revisions: Revisions, target: str) -> tuple[Explanation, ...]:
    """The explanations of that workload or finding id: from the sources that the change affects, else from the rest."""
    affected = with_cluster_state(select(revisions), always=True)
    if found := _explain_each(affected, target):
        return found
    seen = {pair.lineage for pair in affected.pairs}
    others = [pair for pair in select(revisions, everything=True).pairs if pair.lineage not in seen]
    return _explain_each(affected._replace(pairs=others), target)


def nearest_workload(revisions: Revisions, name: str) -> str | None:
    """The workload at head, in any source, whose name is most like that one."""
    scope = select(revisions, everything=True)
    heads = scope.for_each_pair(lambda pair: observe_pair(pair, scope.sides, revisions.policy)[1].variants)
    workloads = (each for variants in heads for facts in variants for each in facts.workloads)
    by_name = {known: str(each) for each in workloads for known in _names(each)}
    return by_name.get(nearest(name, by_name, 0.5) or "")


def _names(workload: BaseWorkload) -> list[str]:
    return [each.lower() for each in (str(workload), workload.name, workload.name.removeprefix("release-name-"))]


def _explain_each(scope: Scope, target: str) -> tuple[Explanation, ...]:
    return tuple(each for some in scope.for_each_pair(partial(_explained, scope, target)) for each in some)


def _explained(scope: Scope, target: str, pair: Pair) -> list[Explanation]:
    revisions = scope.revisions
    comparison = examine_pair(pair, scope.sides, revisions.policy)
    findings = with_final_ids(findings_of(comparison, PatchBudget((), ids=())), revisions.policy, is_audit=False)
    # A long id is one that a finding of another source shares its first digits with.
    findings = [each._replace(id=target) if target in both_ids(each.fingerprint) else each for each in findings]
    findings = [on_branch(each, revisions) for each in findings]
    names = {target.lower(), *(each.workload.lower() for each in findings if each.id == target and each.workload)}
    source = comparison.pair.source.name
    groups: dict[object, list[tuple[BaseWorkload, AnyFacts]]] = {}
    for facts in comparison.head.variants:
        for each in facts.workloads:
            if names.intersection(_names(each)):
                constraints = SCHEDULERS[facts.variant.scheduler].constraints(each)
                groups.setdefault((each.key, *constraints), []).append((each, facts))
    seen_in = {
        fingerprint(pair.source.identity, (pair.before or pair.source).name, key): {
            each.key for each in merged.variants
        }
        for key, merged in comparison.head.faults.items()
    }

    def findings_in(group: list[tuple[BaseWorkload, AnyFacts]]) -> tuple[Finding, ...]:
        variants, own = (
            {facts.key for _, facts in group},
            (each for each in findings if each.workload == str(group[0][0])),
        )
        return tuple(each for each in own if not variants.isdisjoint(seen_in.get(each.fingerprint, ())))

    explanations = [
        Explanation(
            source=source,
            workload=str(group[0][0]),
            variants=tuple(filter(None, (facts.switch or facts.variant.name for _, facts in group))),
            constraints=tuple(_constraints(group[0][0], comparison.head.runner(group[0][1]), revisions)),
            clusters=tuple({each.name: each for member in group for each in _clusters(*member)}.values()),
            findings=findings_in(group),
        )
        for group in groups.values()
    ]
    # A finding can be about a value or a render, and not about a workload that head has.
    alone = [
        Explanation(source, each.workload or each.rule, (), (), (), (each,)) for each in findings if each.id == target
    ]
    explanations.sort(key=lambda each: (target not in [one.id for one in each.findings], not each.findings))
    return explanations or alone


def _constraints(workload: BaseWorkload, runner: VariantRunner, revisions: Revisions) -> Iterator[ExplainedConstraint]:
    for field, text, word in SCHEDULERS[runner.variant.scheduler].constraints(workload):
        line, path = runner.source.line_of(runner.variant, workload, field, word), ValuePath()
        if not line and isinstance(workload, Workload) and (match := locate(runner, workload, field, word)):
            line = match.location
            path = () if match.role is FileRole.TEMPLATE else value_path(runner, line, word)
        yield ExplainedConstraint(field, text, line and line_on_branch(line, revisions), shown_path(path))


def _clusters(workload: BaseWorkload, facts: AnyFacts) -> Iterator[ExplainedCluster]:
    scheduler, effective = SCHEDULERS[facts.variant.scheduler], facts.effective_by_key.get(workload.key, workload)
    for cluster in facts.listed if facts.switch else facts.clusters:
        verdict, _, _, free = scheduler.place(effective, cluster)
        names = () if cluster.private else verdict.node_names
        nodes = tuple(
            ExplainedNode(name, *_answer(verdict, 1 << at), free.get(name, "")) for at, name in enumerate(names)
        )
        why = "; ".join(filter(None, (verdict.why, verdict.doubt)))
        yield ExplainedCluster(cluster.name, verdict.count, why, nodes, scheduler.not_in_inventory(cluster))


def _answer(verdict: BaseVerdict, node: Nodes) -> tuple[bool | None, str]:
    if verdict.nodes & node:
        return (None, doubt) if (doubt := verdict.doubt_about(node)) else (True, "")
    return False, ", ".join(dict.fromkeys(conjugated(clause, 1) for clause, nodes in verdict.reasons if nodes & node))
