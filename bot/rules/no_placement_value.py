"""A chart gives its users no way to place one of its workloads."""

from collections.abc import Iterator

from bot.model.facts import Experiment, Facts
from bot.model.patches import AddPlacement
from bot.model.review import Headline, Severity
from bot.placement.pod.workloads import Workload
from bot.rules.base import Fault, rule
from bot.support.words import code

_NOUNS = {"nodeSelector": "a node selector", "tolerations": "tolerations"}


@rule(
    "no-placement-value",
    Severity.NOTE,
    remedy="Print `nodeSelector`, `tolerations` and `affinity` from values, with empty defaults.",
    headline=Headline(5, "workload", "cannot be placed by the chart's users"),
    needs=Experiment.VALUES,
    on_switches=True,
)
def no_placement_value(facts: Facts) -> Iterator[Fault]:
    for workload, fields, location in facts.evidence.unplaceable:
        fault = Fault(
            workload,
            " ".join(fields),
            f"No value can give {code(workload)} {' or '.join(_NOUNS[each] for each in fields)}.",
            location,
            detail="It is a hook, so Helm hangs where it finds no node." if workload.hook else "",
            cause=f"no-placement-value: {facts.source}",
            mend=AddPlacement(fields),
            action="Add the values, with defaults that change nothing.",
            silent=any(_is_told(facts, workload, each) for each in fields),
        )
        yield fault
        if len(fields) > 1:
            # A change that adds one of the two resolves this finding, and must not bring a new one for the other.
            yield from (fault._replace(subject=each, silent=True) for each in fields)


def _is_told(facts: Facts, workload: Workload, field: str) -> bool:
    """Whether `hardcoded`, `value-removed` or `ignored-value` has a finding with the same cause."""
    if any(key == workload.key and origin.constant for (key, _), origin in facts.evidence.origins.items()):
        return True
    reach = facts.before.evidence.reach.values() if facts.before else ()
    if any(each.field == field and one.key == workload.key for each in reach for one in each.workloads):
        return True
    return any(
        each.field == field and not each.silent and (each.workload or workload).key == workload.key
        for each in facts.evidence.source_faults
    )
