"""A placement value reaches nothing, breaks the render, or lands in the wrong place."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Severity
from bot.rules.base import Fault, rule
from bot.support.words import code


@rule(
    "ignored-value",
    Severity.WARNING,
    remedy="Print the value with toYaml at the pod spec's indent, correct its path, or remove it.",
    by_subject=True,
)
def ignored_value(facts: Facts) -> Iterator[Fault]:
    for fault in facts.evidence.value_faults:
        # Each workload that a value misses, and each file that sets one in vain, is a matter of its own.
        scope = fault.workload.key if fault.minor and fault.workload else fault.set_in
        yield Fault(
            fault.workload,
            f"{fault.path} {scope}".strip(),
            f"The value {code(fault.path)} {fault.detail}.",
            fault.location,
            severity=Severity.NOTE if fault.minor else None,
            patch=fault.patch,
            advice=fault.advice,
            silent=fault.shown_by_output,
        )
