"""Why one workload runs where it does."""

from collections.abc import Iterator
from functools import partial

from bot.experiments.causes.locating import locate
from bot.experiments.causes.origins import shown_path, value_path
from bot.experiments.runner import VariantRunner
from bot.model.explanation import ClusterWithRoom, ExplainedCluster, ExplainedConstraint, Explanation
from bot.model.facts import Facts, FileRole
from bot.placement.constraints import Placement
from bot.placement.matching import node_verdicts
from bot.placement.room import free_room, match_now
from bot.placement.workloads import Workload
from bot.review.budget import PatchBudget
from bot.review.cluster_state import with_cluster_state
from bot.review.examine import Comparison
from bot.review.findings import findings_of
from bot.review.node_counts import untold
from bot.review.revisions import Revisions
from bot.review.run import examine_each
from bot.review.scope import Scope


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
    for field, text, word in _described(workload.placement):
        match = locate(runner, workload, field, word)
        path = value_path(runner, match.location, word) if match and match.role is not FileRole.TEMPLATE else ()
        yield ExplainedConstraint(field, text, match.location if match else None, shown_path(path))


def _described(placement: Placement) -> Iterator[tuple[str, str, str]]:
    """Each constraint's field, how it reads, and the word by which its line is found."""
    for field, each in placement.requirements():
        if field != "topologySpreadConstraints":
            choice = " (in one of several terms)" if field == "affinity" and len(placement.required or ()) > 1 else ""
            yield field, f"{each}{choice}", each.values[0] if each.on_field and each.values else each.key
    for weight, term in placement.preferred:
        yield from (("affinity", f"prefers {each} (weight {weight})", each.key) for each in term)
    for verb, terms in (("beside", placement.pod_affinity), ("apart from", placement.pod_anti_affinity)):
        for pod in terms:
            pods = ", ".join(map(str, pod.selector or ())) or ("any" if pod.selector == () else "none")
            yield (
                "affinity",
                f"{'' if pod.hard else 'preferably '}{verb} pods ({pods}) by {pod.topology_key}",
                pod.topology_key,
            )
    for spread in placement.spread:
        kind = "spread" if spread.hard else "preferably spread"
        yield (
            "topologySpreadConstraints",
            f"{kind} by {spread.topology_key}, skew {spread.max_skew}",
            spread.topology_key,
        )
    for taint in placement.tolerations:
        text = (
            (taint.key or "every taint")
            + (f"={taint.value}" if taint.value else "")
            + (f":{taint.effect}" if taint.effect else "")
        )
        yield "tolerations", text, taint.key or "Exists"
    if placement.runtime_class:
        yield "runtimeClassName", placement.runtime_class, placement.runtime_class


def _clusters(workload: Workload, facts: Facts) -> Iterator[ExplainedCluster]:
    effective = facts.effective_by_key.get(workload.key, workload)
    for cluster in facts.listed if facts.switch else facts.clusters:
        verdict, _ = match_now(effective, cluster, keep_own=False)
        nodes = () if cluster.private else tuple(node_verdicts(verdict))
        explained = ClusterWithRoom(cluster.name, verdict.count, verdict.why, nodes)
        explained.room, explained.untold = {} if cluster.private else free_room(verdict), untold(cluster)
        yield explained
