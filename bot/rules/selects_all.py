"""A controller whose pod selector is empty or missing."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.rules.base import Clue, Fault, named, rule


@rule(
    "selects-all",
    Severity.ERROR,
    remedy="Select the labels of the pod template.",
    headline=Headline(90, "workload", "will be rejected for an empty pod selector"),
)
def selects_all(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        if workload.is_controller and not workload.pod_selector:
            fault = (
                "no pod selector" if workload.pod_selector is None else "an empty pod selector, which means every pod"
            )
            message = f"{named(workload)} has {fault}. The API server rejects it."
            yield Fault(
                workload, "selector", message, None if workload.pod_selector is None else Clue("selector", "selector")
            )
