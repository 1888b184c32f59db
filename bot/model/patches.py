"""How a fault can be mended, as a rule asks for it and as the edits that carry it out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from bot.support.values import Path


@dataclass(frozen=True)
class MakeValue:
    """Turn the constant on the causing line into a value with the same default. As an empty tuple it would be false."""


class Rename(NamedTuple):
    """Replace a word on the causing line."""

    old: str
    new: str
    whole_file: bool = False  # other lines of the file may be changed too, if the one is not enough


class SetNull(NamedTuple):
    """Set those keys of the map on the causing line to null; without any, the whole of an empty map."""

    keys: tuple[str, ...] = ()


class Reindent(NamedTuple):
    """Correct the indentation of the field that the causing line belongs to."""

    field: str


class PrintValue(NamedTuple):
    """Print a value that nothing reads as that field of its component's pods."""

    path: Path
    field: str
    template: str = ""  # only in the pods of this template


class AddPlacement(NamedTuple):
    """Give the pod a new value for each of those fields, and for `affinity` if it has none."""

    fields: tuple[str, ...]


class ReadFromRoot(NamedTuple):
    """Write `$.Values` where that value is read as `.Values` inside a `range` or `with`."""

    path: Path


class Unguard(NamedTuple):
    """Free the field on the causing line from a condition on another value."""

    path: Path
    field: str
    tested: str


class Declare(NamedTuple):
    """Give a value that the templates read an empty default."""

    path: Path
    field: str


class RemoveValues(NamedTuple):
    """Take those values out of the values file of the causing line, and out of the README's table."""

    paths: tuple[Path, ...]


class RemoveTwin(NamedTuple):
    """Remove the field on the causing line, if the pod spec prints it once more in the same way."""

    field: str


class ClearDefault(NamedTuple):
    """Replace the default on the causing line by null or an empty text."""

    path: Path
    empty: str | None


class KeepOldName(NamedTuple):
    """Let the templates read a renamed value under its old name too."""

    old: Path
    new: Path


class DropLabels(NamedTuple):
    """Take those labels out of the workload's pod selector."""

    keys: tuple[str, ...]


class AddAffinity(NamedTuple):
    """Give the pod an `affinity` value in that section. That mends nothing, but lets an override be a safe one."""

    section: Path


@dataclass(frozen=True)
class Recreate:
    """Give a Deployment the strategy `Recreate`."""


class KeepTogether(NamedTuple):
    """Give the pod a required affinity for the node of the pods with those labels."""

    labels: tuple[tuple[str, str], ...]


Mend = (
    MakeValue
    | Rename
    | SetNull
    | Reindent
    | PrintValue
    | AddPlacement
    | ReadFromRoot
    | Unguard
    | Declare
    | RemoveValues
    | RemoveTwin
    | ClearDefault
    | KeepOldName
    | DropLabels
    | AddAffinity
    | Recreate
    | KeepTogether
)


class LineEdit(NamedTuple):
    """New lines in place of `lines[first:end]` of a file."""

    file: str
    first: int
    end: int
    lines: tuple[str, ...]


class Entry(NamedTuple):
    """A value to write into a values file."""

    file: str
    path: Path
    value: Any
    comment: str = ""
    declares: bool = False  # it is a new value of the chart, which the chart's schema must then allow


class Proposal(NamedTuple):
    """One way to carry out a mend. Several can be applied together, even in one file."""

    edits: tuple[LineEdit, ...] = ()
    entries: tuple[Entry, ...] = ()
    is_shared: bool = False  # it edits a file of several charts, so each has to offer the very same patch
