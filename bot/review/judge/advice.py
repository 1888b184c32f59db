"""Advice that fits who can act, where a rule's own would not: on a stranger's chart, and on an edited inventory."""

from bot.experiments.runner import VariantRunner
from bot.model.review import Location
from bot.placement.match.verdict import Verdict
from bot.review.judge.rules import MergedFault
from bot.sources.gitops.release import Release
from bot.support import values
from bot.support.words import code, listed

_NOT_OURS = "The chart is not in this repository."
_WORK_AROUND = f"{_NOT_OURS} Override this with its values or a post-renderer, or keep a version without it."
# The rules whose remedy is to edit a template: if no line of the repository is the cause, and in any case.
_IN_THE_CHART = ("selects-all", "selects-nothing", "unstable-selector", "invalid-constraint", "deprecated-label")
_IN_THE_VALUES = {
    "ignored-value": f"{_NOT_OURS} Correct the value's path, remove it, or set the field with a post-renderer.",
    "render-failed": f"{_NOT_OURS} Give it the values that it needs, or keep a version that renders.",
    "selector-changed": f"{_NOT_OURS} Keep what gave the old selector, or delete the controller before the upgrade.",
}


def for_foreign_chart(merged: MergedFault, runner: VariantRunner, line: Location) -> str:
    """Empty if the templates are the repository's own, or if the rule's advice does not ask to edit them."""
    fault, name = merged.lead.fault, merged.rule.name
    if not _is_foreign(merged, runner) or "post-renderer" in fault.advice:
        return ""
    is_in_chart = line == runner.source.anchor_of(runner.variant, fault.workload.template if fault.workload else "")
    is_of_hook = name == "missing-reference" and bool(fault.advice)
    return _WORK_AROUND if is_of_hook or (is_in_chart and name in _IN_THE_CHART) else _IN_THE_VALUES.get(name, "")


def _is_foreign(merged: MergedFault, runner: VariantRunner) -> bool:
    fault = merged.lead.fault
    if runner.baseline.failure or not runner.templating:
        return isinstance(runner.source, Release) and runner.source.is_remote
    templates = runner.templating.templates
    own = [each for each in templates if fault.workload and each.name == fault.workload.template]
    scoped = [each for each in templates if each.scope and fault.subject.startswith(f"{values.dotted(each.scope)}.")]
    return not any(each.file for each in own or scoped or templates)


def for_edited_nodes(merged: MergedFault) -> str:
    """What the change does to the nodes that took the workload at base. Empty if it leaves labels and taints alone."""
    fault, facts = merged.lead
    key = (fault.workload.key if fault.workload else "", fault.cluster or "")
    now, before = (each.verdicts.get(key) if each else None for each in (facts, facts and facts.before))
    if not (isinstance(now, Verdict) and isinstance(before, Verdict)) or now.cluster.private:
        return ""
    nodes = {each.name: each for each in now.index.nodes}
    kept = [(old, nodes[old.name]) for old in before.index.members(before.nodes) if old.name in nodes]
    for _, label in (each for each in now.needs if each.requirement.needs_label):
        if names := listed(code(new.name) for old, new in kept if old.meets(label) and new.meets(label) is False):
            return f"This change takes the label {code(label)} away from {names}. Keep it, or change the selector too."
    tolerations = now.workload.placement.tolerations
    added = [(taint, new.name) for old, new in kept for taint in new.taints if taint not in old.taints]
    for taint in (each for each, _ in added if not any(map(each.tolerated_by, tolerations))):
        if taint.effect == "PreferNoSchedule" or taint.key.startswith("node.kubernetes.io/"):
            continue  # Kubernetes sets the latter, on a node that is cordoned or down
        names = listed(code(name) for each, name in added if each == taint)
        return f"This change puts the taint {code(taint)} on {names}. Leave it off, or add a toleration too."
    return ""
