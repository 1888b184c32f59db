"""A change takes a placement value from a chart, so its users' overrides stop working without a word."""

from collections.abc import Iterator

from bot.gotemplate.symbols import overlaps
from bot.model.facts import Evidence, Experiment, Facts, Reach
from bot.model.patches import KeepOldName
from bot.model.rendering import ValuePath
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import FILLER
from bot.rules.base import Fault, rule
from bot.support.values import dotted
from bot.support.words import code, listed


@rule(
    "value-removed",
    Severity.WARNING,
    remedy="Keep reading the old name, or `fail` where it is set, so that its users learn of the change.",
    headline=Headline(30, "placement value", "will stop working for those who set it"),
    needs=Experiment.VALUES,
    by_subject=True,
)
def value_removed(facts: Facts) -> Iterator[Fault]:
    now = facts.evidence
    if not facts.before or now.read_values is None:
        return
    was, present = facts.before.evidence, {each.key: each for each in (*now.other_workloads, *facts.workloads)}
    gone = {
        path: _successor(reach, was, now)
        for path, reach in was.reach.items()
        if path not in now.reach and not any(overlaps(each, path) for each in now.read_values)
    }
    for path, new in gone.items():
        staying = [present[each.key] for each in was.reach[path].workloads if each.key in present]
        is_told = any(each.path == path and not each.silent for each in now.source_faults)
        # A template that comes to read the name which the chart has always declared is mended, not broken.
        if staying and not is_told and not any(each.path == new for each in was.source_faults):
            yield Fault(
                staying[0],
                dotted(path),
                f"The value {_shown(path)} no longer reaches {listed(map(code, staying))}, so whoever sets it loses "
                f"that placement without a word.{f' The chart now reads {_shown(new)}.' if new else ''}",
                now.reach[new].location if new else None,
                severity=None if was.reach[path].is_declared else Severity.NOTE,
                mend=KeepOldName(path, new) if new else None,
                action="Read the old name too.",
            )


def _successor(old: Reach, was: Evidence, now: Evidence) -> ValuePath | None:
    """The value that now gives those workloads that field. A new one comes before one that was there."""
    keys = {each.key for each in old.workloads}
    serving = (
        path
        for path, each in now.reach.items()
        if each.field == old.field and any(one.key in keys for one in each.workloads)
    )
    return min(serving, key=lambda each: each in was.reach, default=None)


def _shown(path: ValuePath) -> str:
    return code(dotted(path).replace(FILLER, "NAME"))
