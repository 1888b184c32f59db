"""What a rule declares, and the faults that it yields."""

from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from bot.model.facts import Experiment
from bot.model.patches import Mend
from bot.model.review import Location, Severity, Values, Wording
from bot.placement import KUBERNETES
from bot.scheduling import BaseWorkload
from bot.support.words import code, listed


class Blank(Enum):
    """A part of a message that is known only once a fault is merged with its twins on other clusters."""

    CLUSTERS = "clusters"


CLUSTERS = Blank.CLUSTERS
Message = str | tuple[str | Blank, ...]  # plain text, with `code` in backticks


class Clue(NamedTuple):
    """Text that stands on the causing line. The review searches for it."""

    field: str  # the field of the workload that holds it, such as "nodeSelector" or "selector"
    text: str  # a label key, a value or a field name, as it is written in YAML
    near: str = ""  # other text of the same constraint: the value for a key, the key for a value


class Fault(NamedTuple):
    """One thing that a rule found wrong, in one variant and on at most one cluster."""

    workload: BaseWorkload | None
    subject: str  # part of the finding's id: a label key, values path or pool
    message: Message
    where: Clue | Location | None = None
    cluster: str | None = None  # faults that differ only in this are one finding
    detail: str = ""  # a sentence about this cluster alone; those of all clusters follow the message
    reason: str = ""  # the same, for why the cluster has no node. The table of node counts says that too
    severity: Severity | None = None  # instead of the rule's
    cause: str = ""  # faults with one cause are shown as one item; by default, those on one line
    values: Values | None = None  # an override that was seen to work
    caution: str = ""  # a sentence on the harm that the override does too
    mend: Mend | None = None  # the review makes a patch of it, and offers that if it renders as promised
    action: str = ""  # a sentence on what that patch does
    advice: str = ""
    example: Values | None = None  # YAML that goes with the advice
    silent: bool = False  # another finding says it already; it is kept only so that it does not pass for resolved
    counts_as_new: bool = False  # the change makes it bite, so it is new even if base had it too

    def text(self, clusters: Iterable[str] = ()) -> str:
        """The message, for a fault that affects those clusters."""
        parts = (self.message,) if isinstance(self.message, str) else self.message
        return "".join(part if isinstance(part, str) else listed(map(code, clusters)) for part in parts)


class Rule(NamedTuple):
    """A check, and all that the review and the report need to know of it."""

    name: str
    severity: Severity
    remedy: str
    check: Callable[[Any], Iterable[Fault]]
    wording: Wording
    schedulers: tuple[str, ...] = (KUBERNETES,)  # those whose workloads it is given
    needs: Experiment | None = None  # the experiment whose evidence it reads
    outranks: tuple[str, ...] = ()  # rules that are dropped for a workload and cluster on which this one has a fault
    on_clusters: bool = False  # it is given each Cluster instead of the Facts of each variant
    on_switches: bool = False  # it also sees the workloads that only a flipped switch brings out
    on_failures: bool = False  # it reports a failed render, which is then not listed as not checked
    by_line: bool = False  # one more workload under a line that base already had is not new
    by_subject: bool = False  # it is about a value, so the workload is no part of its id


RULES: list[Rule] = []
Check = TypeVar("Check", bound=Callable[[Any], Iterable[Fault]])


def rule(name: str, severity: Severity, *, remedy: str, **traits: Any) -> Callable[[Check], Check]:
    """Register the decorated function as a rule. `traits` are the optional fields of `Rule` and `Wording`."""
    wording = Wording(**{key: traits.pop(key) for key in Wording._fields if key in traits})

    def register(check: Check) -> Check:
        RULES.append(Rule(name, severity, remedy, check, wording, **traits))
        return check

    return register


def named(workload: BaseWorkload) -> str:
    """The workload for a message, with the part of its object where that holds several pod specs."""
    return f"{code(workload)} at {code(workload.part)}" if workload.part else code(workload)
