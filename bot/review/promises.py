"""Say what a verified patch does: on each cluster, and to the findings."""

from collections.abc import Iterator, Sequence

from bot.model.facts import Experiment
from bot.model.review import Severity
from bot.placement.labels import CONTROL_PLANE
from bot.placement.matching import match_nodes
from bot.review.examine import Comparison
from bot.review.fixes import Verified
from bot.review.run_rules import MergedFault
from bot.support.words import code, listed


def summary_of(verified: Verified, comparison: Comparison, new: Sequence[MergedFault]) -> str:
    """`new` are the source's new faults at head, of which those on the patch's workloads may remain."""
    actions = list(dict.fromkeys(filter(None, (each.lead.fault.action for each in verified.faults))))
    if files := listed(code(file.rpartition("/")[2]) for file in verified.overrides.values()):
        actions.append(f"Override the default in {files}.")
    clauses = list(dict.fromkeys(_effects(verified, comparison)))
    sentences = [*actions, f"Rendered with this patch, {listed(clauses, len(clauses))}."]
    workloads = {each.key.workload for each in verified.faults} - {""}
    left = [verified.patched.faults.get(each.key) for each in new if each.key.workload in workloads]
    severities = {each.rule.name: comparison.policy.rules.get(each.rule.name) or each.severity for each in left if each}
    if remaining := [f"{code(rule)} as {_with_article(level)}" for rule, level in severities.items()]:
        sentences.append(f"It leaves {listed(remaining)}.")
    return " ".join(sentences)


def is_settled(merged: MergedFault, verified: Verified, comparison: Comparison) -> bool:
    """Whether the fault was looked for with the patch, and is then gone or below the level that fails the check."""
    policy, left = comparison.policy, verified.patched.faults.get(merged.key)
    if merged.rule.needs is Experiment.VALUES and merged not in verified.faults:
        return False
    return left is None or not policy.fail_on or (policy.rules.get(left.rule.name) or left.severity) < policy.fail_on


def _with_article(severity: Severity) -> str:
    return f"{'an' if severity is Severity.ERROR else 'a'} {severity}"


def _effects(verified: Verified, comparison: Comparison) -> Iterator[str]:
    others = [code(each.name) for each in comparison.sides.head.clusters if each.name not in verified.overrides]
    if not verified.keeps_output:
        yield "the finding is gone" if len(verified.faults) == 1 else f"{len(verified.faults)} findings are gone"
    elif not verified.overrides:
        yield "the manifests stay the same"
    elif others:
        yield f"the manifests for {listed(others)} stay the same"
    keys = list(dict.fromkeys(each.lead.fault.workload.key for each in verified.faults if each.lead.fault.workload))
    verdicts = {
        (cluster.name, key): match_nodes(facts.effective_by_key[key], cluster)
        for facts in reversed(verified.patched.variants)
        for cluster in facts.clusters
        for key in keys
        if key in facts.effective_by_key
    }
    for (name, _), verdict in sorted(verdicts.items(), key=lambda each: each[0]):
        which = f" for {code(verdict.workload)}" if len(keys) > 1 else ""
        if name in verified.overrides or not verified.keeps_output:
            yield f"{code(name)} has {verdict.count}{which}"
        elif not verdict.feasible:
            yield f"{code(name)} still has no node{which}"
    freed = [each for (name, _), each in verdicts.items() if name in verified.overrides and each.workload.privileged]
    if freed and all(any(need.requirement.key == CONTROL_PLANE for need in each.needs) for each in freed):
        yield "the pod stays off the control plane"
