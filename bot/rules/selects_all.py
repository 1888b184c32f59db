"""A controller whose pod selector is empty or missing."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Severity
from bot.rules.base import Clue, Fault, rule
from bot.support.words import code


@rule("selects-all", Severity.ERROR, remedy="Select the labels of the pod template.")
def selects_all(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        if workload.is_controller and not workload.pod_selector:
            fault = (
                "no pod selector" if workload.pod_selector is None else "an empty pod selector, which means every pod"
            )
            message = f"{code(workload)} has {fault}. The API server rejects it."
            yield Fault(workload, "selector", message, Clue("selector", "selector"))
