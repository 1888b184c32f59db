"""What following a chart's templates shows: where each value may be read, and under which conditions.

The analysis only chooses the experiments, and rules out that a silent probe was merely switched off. Renders decide.
"""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from bot.gotemplate.symbols import (
    ANY,
    Guard,
    Symbol,
    overlaps,
)
from bot.model.rendering import Template, ValuePath

K = TypeVar("K")
T = TypeVar("T")

_OBJECT = re.compile(r"(?m)^kind:|^ *containers:")


class Scopes(ChainMap[str, Symbol]):
    """The variables of each open block. They are stored as one plain map, since no block ends after the walk."""

    def __reduce__(self) -> tuple[type, tuple[dict[str, Symbol]]]:
        return dict, (dict(self),)


class Place(NamedTuple):
    """A position in the walk: one template line, as reached from one top-level template."""

    top: Template
    template: Template
    guards: tuple[Guard, ...]
    dot: Symbol
    variables: Scopes
    calls: tuple[str, ...] = ()
    entered: int = 0  # how many of the guards stand outside the helper that it is in


class Use(NamedTuple):
    path: ValuePath
    place: Place
    line: int
    printed: bool  # as opposed to only tested
    is_copy: bool = False  # it is only merged into another value, which may be printed
    is_guess: bool = False  # it is handed to a helper that could not be followed


class TextSpan(NamedTuple):
    """Literal text, or an action that holds a literal."""

    place: Place
    first: int
    text: str
    is_action: bool = False

    @property
    def last(self) -> int:
        return self.first + self.text.count("\n")


class RequiredValue(NamedTuple):
    """What must hold for a `required` or a `fail` to let the render go on."""

    message: str  # the longest literal part of it
    guard: Guard
    place: Place


@dataclass(eq=False)
class TemplateAnalysis:
    uses: list[Use] = field(default_factory=list)
    spans: list[TextSpan] = field(default_factory=list)
    required_values: list[RequiredValue] = field(default_factory=list)
    unresolved: set[str] = field(default_factory=set)  # field names that were read from something unknown
    texts: set[ValuePath] = field(default_factory=set)  # the values that go to `tpl` as they are, and so must be text
    complete: bool = True
    _printing: dict[ValuePath, list[Use]] = field(default_factory=dict)

    def printing(self, path: ValuePath) -> list[Use]:
        """The uses that print that value, a part of it, or what holds it."""
        if path not in self._printing:
            starts = dict.fromkeys((path[:1], (ANY,), ()))
            near = (use for first in starts for use in self._printed_by_start.get(first, ()))
            reads = (read for first in starts for read, _ in self._reads_by_start.get(first, ()))
            matching = {read for read in reads if overlaps(read, path)}
            self._printing[path] = [use for use in near if (use.path in matching)]
        return self._printing[path]

    def reads_within(self, path: ValuePath) -> list[tuple[ValuePath, bool]]:
        """Each path that is read at or below that one, relative to it, and whether it is printed."""
        near = (each for first in dict.fromkeys((path[:1], (ANY,))) for each in self._reads_by_start.get(first, ()))
        return [
            (read[len(path) :], printed) for read, printed in near if len(read) >= len(path) and overlaps(read, path)
        ]

    def rootless(self, path: ValuePath) -> list[Use]:
        """The uses that mean that value, and write `.Values` inside a `range` or `with` that has moved the dot."""
        return [
            use
            for use in self.uses
            if "Values" in use.path[1:] and (*use.place.top.scope, *use.path[use.path.index("Values") + 1 :]) == path
        ]

    def spans_of(self, top: str) -> list[TextSpan]:
        """The text spans that the template of that name reaches."""
        return self._spans_by_top.get(top, [])

    def own_guards(self, place: Place) -> tuple[Guard, ...]:
        """The guards of a place that stand inside its object, as opposed to those that switch the whole object."""
        starts = (span.place.guards for span in self._object_starts.get(place.top.name, ()))
        return place.guards[max((len(each) for each in starts if place.guards[: len(each)] == each), default=0) :]

    def uses_of(self, top: str) -> list[Use]:
        return self._uses_by_top.get(top, [])

    def paths_of(self, top: str) -> list[ValuePath]:
        """The values that the template of that name reads, each once."""
        return self._paths_by_top.get(top, [])

    @cached_property
    def _paths_by_top(self) -> dict[str, list[ValuePath]]:
        return {top: list(dict.fromkeys(use.path for use in uses)) for top, uses in self._uses_by_top.items()}

    @cached_property
    def _printed_by_start(self) -> dict[ValuePath, list[Use]]:
        return _by(lambda use: use.path[:1], (use for use in self.uses if use.printed))

    @cached_property
    def _reads_by_start(self) -> dict[ValuePath, list[tuple[ValuePath, bool]]]:
        return _by(lambda read: read[0][:1], dict.fromkeys((use.path, use.printed) for use in self.uses))

    @cached_property
    def _object_starts(self) -> dict[str, list[TextSpan]]:
        return _by(lambda span: span.place.top.name, (span for span in self.spans if _OBJECT.search(span.text)))

    @cached_property
    def _spans_by_top(self) -> dict[str, list[TextSpan]]:
        return _by(lambda span: span.place.top.name, self.spans)

    @cached_property
    def _uses_by_top(self) -> dict[str, list[Use]]:
        return _by(lambda use: use.place.top.name, self.uses)


def _by(key: Callable[[T], K], items: Iterable[T]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
