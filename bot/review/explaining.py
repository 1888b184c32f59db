"""Why one workload runs where it does."""

from collections.abc import Iterator
from functools import partial

from bot.experiments.causes.locating import locate
from bot.experiments.causes.tracer import shown_path, value_path
from bot.experiments.runner import VariantRunner
from bot.model.explanation import ExplainedCluster, ExplainedConstraint, Explanation
from bot.model.facts import Facts
from bot.model.rendering import FileRole
from bot.placement.constraints import Placement
from bot.placement.workloads import Workload
from bot.review.cluster_state import with_cluster_state
from bot.review.examine import Comparison
from bot.review.findings import findings_of
from bot.review.fix.budget import PatchBudget
from bot.review.ids import with_final_ids
from bot.review.revisions import Revisions
from bot.review.run import examine_each
from bot.review.scope import Scope
from bot.schedulers import scheduler_named


def explain(revisions: Revisions, target: str) -> tuple[Explanation, ...]:
    """The explanations of that workload or finding id: from the sources that the change affects, else from the rest."""
    scope = Scope(revisions)
    affected = with_cluster_state(scope, scope.pairs(), always=True)
    found = [each for some in examine_each(scope, affected, partial(_explained, target)) for each in some]
    if not found:
        seen = {pair.lineage for pair in affected}
        others = [pair for pair in scope.pairs(everything=True) if pair.lineage not in seen]
        found = [each for some in examine_each(scope, others, partial(_explained, target)) for each in some]
    return tuple(found)


def _explained(target: str, comparison: Comparison) -> list[Explanation]:
    findings = findings_of(comparison, PatchBudget((), ids=()))
    named = [each.fingerprint for each in findings if each.id == target]  # by a long id
    findings = with_final_ids(findings, comparison.policy, is_audit=False)
    findings = [each._replace(id=target) if each.fingerprint in named else each for each in findings]
    names = {target.lower(), *(each.workload.lower() for each in findings if each.id == target and each.workload)}
    source = comparison.pair.source.name
    groups: dict[tuple[str, Placement], list[tuple[Workload, Facts]]] = {}
    for facts in comparison.head.variants:
        for each in facts.workloads:
            if names & {str(each).lower(), each.name.lower(), each.name.lower().removeprefix("release-name-")}:
                groups.setdefault((each.key, each.placement), []).append((each, facts))
    explanations = [
        Explanation(
            source=source,
            workload=str(group[0][0]),
            variants=tuple(facts.switch or facts.variant.name for _, facts in group),
            constraints=tuple(_constraints(group[0][0], comparison.head.runner(group[0][1]))),
            clusters=tuple({each.name: each for member in group for each in _clusters(*member)}.values()),
            findings=tuple(each for each in findings if each.workload == str(group[0][0])),
        )
        for group in groups.values()
    ]
    # A finding can be about a value or a render, and not about a workload that head has.
    alone = [
        Explanation(source, each.workload or each.rule, (), (), (), (each,)) for each in findings if each.id == target
    ]
    return explanations or alone


def _constraints(workload: Workload, runner: VariantRunner) -> Iterator[ExplainedConstraint]:
    for field, text, word in scheduler_named(runner.variant.scheduler).constraints(workload):
        if line := runner.source.line_of(runner.variant, workload, field, word):
            yield ExplainedConstraint(field, text, line)
            continue
        match = locate(runner, workload, field, word)
        path = value_path(runner, match.location, word) if match and match.role is not FileRole.TEMPLATE else ()
        yield ExplainedConstraint(field, text, match.location if match else None, shown_path(path))


def _clusters(workload: Workload, facts: Facts) -> Iterator[ExplainedCluster]:
    effective = facts.effective_by_key.get(workload.key, workload)
    for cluster in facts.listed if facts.switch else facts.clusters:
        yield scheduler_named(cluster.scheduler).explain(effective, cluster)
