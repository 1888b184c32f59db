"""An immutable pod selector holds a version, so the next release cannot upgrade it."""

from collections.abc import Iterator

from bot.model.facts import Facts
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
        for label in workload.pod_selector or ():
            if (workload.key, label.key) in facts.evidence.versioned_labels:
                message = (
                    f"The pod selector of {named(workload)} holds {code(label)}. "
                    "It is immutable, so an upgrade fails once that version changes."
                )
                yield Fault(workload, label.key, message, Clue("selector", label.key))
