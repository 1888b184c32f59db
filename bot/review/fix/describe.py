"""Say what a verified patch does: on each cluster, and to the findings."""

from collections.abc import Iterator, Sequence

from bot.model.facts import Experiment
from bot.model.review import Severity
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.labels import CONTROL_PLANE
from bot.review.fix.verify import Verified
from bot.review.judge.examine import Comparison
from bot.review.judge.rules import MergedFault
from bot.support.words import code, listed


def summary_of(verified: Verified, comparison: Comparison, new: Sequence[MergedFault]) -> str:
    """Say what the patch changes, what its render showed, and which of the `new` faults remain on its workloads."""
    actions = list(dict.fromkeys(filter(None, (each.lead.fault.action for each in verified.faults))))
    if files := listed(code(each.override.file.rpartition("/")[2]) for each in verified.proofs):
        actions.append(f"Override the default in {files}.")
    clauses = list(dict.fromkeys(_effects(verified, comparison)))
    sentences = [*actions, f"Rendered with this patch, {listed(clauses, len(clauses))}.", *_switch_notes(verified)]
    workloads = {each.key.workload for each in verified.faults} - {""}
    left = [verified.patched.faults.get(each.key) for each in new if each.key.workload in workloads]
    severities = {each.rule.name: comparison.policy.rules.get(each.rule.name) or each.severity for each in left if each}
    if remaining := [f"{code(rule)} as {_with_article(level)}" for rule, level in severities.items()]:
        sentences.append(f"It leaves {listed(remaining)}.")
    return " ".join(sentences)


def is_settled(merged: MergedFault, verified: Verified, comparison: Comparison) -> bool:
    """True if the patched source was checked for the fault, and the fault is gone or no longer fails the check."""
    policy, left = comparison.policy, verified.patched.faults.get(merged.key)
    if merged.rule.needs is Experiment.VALUES and merged not in verified.faults:
        return False
    return left is None or not policy.fail_on or (policy.rules.get(left.rule.name) or left.severity) < policy.fail_on


def _switch_notes(verified: Verified) -> Iterator[str]:
    if proofs := [each for each in verified.proofs if each.is_off]:
        workloads = listed(code(each.override.workload) for each in proofs)
        clusters = listed(code(each.override.cluster) for each in proofs)
        switches = listed(code(name) for each in proofs for name in each.switches)
        variants = listed(code(each.override.facts.variant.name) for each in proofs)
        yield (
            f"The patch switches nothing on: the values for {clusters} leave {workloads} off, so the override was "
            f"proved with {f'{switches} flipped' if switches else 'the switch flipped'}, as in {variants}."
        )


def _with_article(severity: Severity) -> str:
    return f"{'an' if severity is Severity.ERROR else 'a'} {severity}"


def _effects(verified: Verified, comparison: Comparison) -> Iterator[str]:
    overridden = {each.override.cluster for each in verified.proofs}
    others = [code(each.name) for each in comparison.sides.head.clusters if each.name not in overridden]
    if not verified.keeps_output:
        yield "the finding is gone" if len(verified.faults) == 1 else f"{len(verified.faults)} findings are gone"
    elif not overridden:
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
    verdicts |= {(each.override.cluster, each.override.workload.key): each.verdict for each in verified.proofs}
    for (name, _), verdict in sorted(verdicts.items(), key=lambda each: each[0]):
        which = f" for {code(verdict.workload)}" if len(keys) > 1 else ""
        if name in overridden or not verified.keeps_output:
            yield f"{code(name)} has {verdict.count}{which}"
        elif not verdict.feasible:
            yield f"{code(name)} still has no node{which}"
    freed = [each for (name, _), each in verdicts.items() if name in overridden and each.workload.privileged]
    if freed and all(any(need.requirement.key == CONTROL_PLANE for need in each.needs) for each in freed):
        yield "the pod stays off the control plane"
