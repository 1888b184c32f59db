"""What a rule is, and what it yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from bot.model.facts import Patch
from bot.model.review import Location, Severity, Values
from bot.placement.workloads import Workload


@dataclass(frozen=True)
class Clue:
    """Text that stands on the causing line. Experiments turn it into a location."""

    field: str  # the placement field of the workload that holds it, or "selector"
    text: str  # a label key, a value or a field name, as it is written in YAML
    near: str = ""  # other text of the same constraint: the value for a key, the key for a value


@dataclass(frozen=True)
class Fault:
    workload: Workload | None
    subject: str  # part of the finding's id: a label key, values path or pool
    message: str  # `code` in backticks. `{source}` and `{clusters}`, where it bites, are filled in
    where: Clue | Location | None = None
    cluster: str | None = None  # where it bites. Faults that differ only in this are one finding
    detail: str = ""  # a sentence about this cluster alone; those of all clusters follow the message
    severity: Severity | None = None  # instead of the rule's
    cause: str = ""  # faults with one cause are told as one item; by default, those on one line
    values: Values | None = None  # an override that was seen to work
    patch: Patch | None = None  # proposed; it is offered only once it was rendered and seen to work
    advice: str = ""
    silent: bool = False  # another rule says it already; it is kept only so that it does not pass for resolved


Check = TypeVar("Check", bound=Callable[[Any], Iterable[Fault]])


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    remedy: str
    check: Callable[[Any], Iterable[Fault]]
    on_clusters: bool = False  # it is given each Cluster instead of each Facts
    on_switches: bool = False  # it also sees the workloads that only a flipped switch brings out
    by_line: bool = False  # one more workload under a line that base already had is not new
    by_subject: bool = False  # it is about a value, so the workload is no part of its id
    keeps_output: bool = False  # its patch must leave the output as it is


RULES: dict[str, Rule] = {}


def rule(name: str, severity: Severity, *, remedy: str, **traits: bool) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        RULES[name] = Rule(name, severity, remedy, check, **traits)
        return check

    return register
