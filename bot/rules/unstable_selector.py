"""An immutable pod selector holds a version, so the next release cannot upgrade it."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.patches import DropLabels
from bot.model.review import Headline, Severity
from bot.rules.base import Clue, Fault, named, rule
from bot.support.words import code


@rule(
    "unstable-selector",
    Severity.WARNING,
    remedy="Select only by labels that never change, such as the name and the instance.",
    headline=Headline(40, "workload", "will fail to upgrade to the next version"),
    by_line=True,
)
def unstable_selector(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        keys = tuple(sorted(key for owner, key in facts.evidence.versioned_labels if owner == workload.key))
        # To change the selector of a workload that is installed somewhere would fail its upgrade at once.
        is_new = facts.changed and not (facts.before and (facts.before.failure or facts.before.has_workload(workload)))
        for label in workload.pod_selector or ():
            if (workload.key, label.key) in facts.evidence.versioned_labels:
                message = (
                    f"The pod selector of {named(workload)} holds {code(label)}. "
                    "It is immutable, so an upgrade fails once that version changes."
                )
                yield Fault(
                    workload,
                    label.key,
                    message,
                    Clue("selector", label.key),
                    mend=DropLabels(keys) if is_new else None,
                    action="Take the version out of the selector.",
                )
