"""A controller keeps its name and changes its immutable pod selector."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import holds_unknown
from bot.placement.pod.workloads import Workload
from bot.rules.base import Clue, Fault, named, rule
from bot.support.words import code, listed


@rule(
    "selector-changed",
    Severity.ERROR,
    remedy="Keep the selector as it was, or give the controller a new name so that it is replaced.",
    headline=Headline(80, "workload", "will fail to upgrade"),
)
def selector_changed(facts: Facts) -> Iterator[Fault]:
    if (before := facts.same_variant_before) is None:
        return
    installed = {_identity(each): each.pod_selector for each in before.workloads if _is_installable(each)}
    for workload in filter(_is_installable, facts.workloads):
        old, new = installed.get(_identity(workload)) or (), workload.pod_selector or ()
        gained, lost = [each for each in new if each not in old], [each for each in old if each not in new]
        if old and (gained or lost) and not holds_unknown(gained + lost):
            moves = [f"{verb} {listed(map(code, each))}" for verb, each in (("gains", gained), ("loses", lost)) if each]
            yield Fault(
                workload,
                "selector",
                f"The pod selector of {named(workload)} {' and '.join(moves)}. "
                "It is immutable, so upgrading an existing installation fails.",
                Clue("selector", gained[0].key, "".join(gained[0].values[:1]))
                if gained
                else Clue("selector", "selector"),
            )


def _identity(workload: Workload) -> tuple[str, str, str]:
    return workload.key, workload.namespace, workload.name


def _is_installable(workload: Workload) -> bool:
    invalid = any(problem.field == "selector" for problem in workload.problems)
    return workload.is_controller and bool(workload.pod_selector) and not invalid
