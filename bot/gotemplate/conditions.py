"""Which values to set so that a template's conditions come out one way or the other."""

import json
import operator
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from bot.gotemplate.fields import field_of, portable_value
from bot.gotemplate.symbols import ANY, Call, Guard, Guarded, Literal, Symbol, Table, Value, paths
from bot.model.rendering import ValuePath
from bot.model.review import Values
from bot.placement.pod.constraints import FILLER
from bot.support import values

Settings = dict[ValuePath, Any]

_WAYS = 6
_AS_IS = ("toString", "lower", "trim", "int", "quote", "enabled")
# The first entry of a map or list that was empty. Whoever knows what the templates read of it may fill it in.
ENTRY = {"name": FILLER}
_COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
_UNDECIDED: Any = object()


def satisfying(guards: Iterable[Guard], current: Values, fixed: Settings | None = None) -> Settings | None:
    """Settings under which no guard is known to fail, beyond `fixed`. None if there are none."""
    chosen: Settings = {}
    for guard in guards:
        known = {**chosen, **(fixed or {})}
        way = next((each for each in _Solver(current, known).ways(*guard) if not each.keys() & known.keys()), None)
        if way is None:
            return None
        chosen |= way
    return chosen


def defeating(guard: Guard, current: Values) -> list[Settings]:
    """Settings that each make the guard fail."""
    return [way for way in islice(_Solver(current, {}).ways(guard.condition, not guard.holds), _WAYS) if way]


def describe(settings: Settings) -> str:
    return ", ".join(
        f"{values.dotted(path)}={value if isinstance(value, str) else json.dumps(value, default=lambda _: None)}"
        for path, value in settings.items()
    ).replace(FILLER, "example")


class _Solver:
    def __init__(self, current: Values, known: Settings) -> None:
        self.current, self.known = current, known

    def get(self, path: ValuePath) -> Any:
        return self.known[path] if path in self.known else values.get(self.current, path)

    def evaluate(self, symbol: Symbol) -> Any:
        match symbol:
            case Literal(value):
                return value
            case Value(path) if ANY not in path:
                return self.get(path)
            case Call("enabled", (Value(path),)):
                return self.get(path) is not False
            case Call("default", (fallback, first)):
                value = self.evaluate(first)
                return value if value is _UNDECIDED or value else self.evaluate(fallback)
            case Call(function, (argument,)) if function in _AS_IS:
                value = self.evaluate(argument)
                return str(value).lower() if function == "toString" and isinstance(value, bool) else value
        return _UNDECIDED

    def ways(self, symbol: Symbol, wanted: bool) -> Iterator[Settings]:
        """Settings that each make the expression true, or false. They are empty if it is so already, or unknown."""
        value = self.evaluate(symbol)
        if value is not _UNDECIDED and bool(value) == wanted:
            yield {}
            return
        match symbol:
            case Value(path):
                yield from self.flips(path, wanted)
            case Call("not" | "empty", (argument,)):
                yield from self.ways(argument, not wanted)
            case Call("and" | "or" | "either" | "coalesce" | "default" as function, arguments):
                yield from (
                    self.all_of(arguments, wanted) if (function == "and") == wanted else self.any_of(arguments, wanted)
                )
            case Call(function, (Call("len", (argument,)), Literal(int(bound)))) if function in _COMPARISONS:
                empty, one = (_COMPARISONS[function](length, bound) == wanted for length in (0, 1))
                yield from self.ways(argument, one) if empty != one else [{}]
            case Call("has" | "mustHas", (first, Table(entries))) if entries:
                yield from self.equal(first, list(entries.values()), wanted)
            case Call("eq" | "ne" as function, (first, *others)) if others:
                yield from self.equal(first, others, (function == "eq") == wanted)
            case Call(function, (argument,)) if function in _AS_IS:
                yield from self.ways(argument, wanted)
            case Call("range", (Value(path),)) if wanted and path and ANY not in path and self.get(path) is None:
                yield {path: portable_value(field, None) if (field := field_of(path)) else [ENTRY]}
            case Call("range", (argument,)):
                yield from self.ways(argument, wanted)
            case Call("ternary", (Literal("true" | True), Literal("false" | "" | False), condition)):
                yield from self.ways(condition, wanted)
            case Call("include", printed):
                yield from self.answers(printed, None, wanted)
            case _ if value is _UNDECIDED:
                yield {}

    def flips(self, path: ValuePath, wanted: bool) -> Iterator[Settings]:
        if ANY in path:
            # A switch in each entry of a map or list.
            cut = path.index(ANY)
            entries = self.get(path[:cut])
            steps = (
                list(entries) if isinstance(entries, dict) else range(len(entries)) if isinstance(entries, list) else ()
            )
            each = [next(self.ways(Value((*path[:cut], step, *path[cut + 1 :])), wanted), {}) for step in steps]
            yield {key: value for way in each for key, value in way.items()}
            return
        now, field = self.get(path), field_of(path)
        if not path:
            return
        if not wanted:
            yield {path: False if isinstance(now, bool) else "" if isinstance(now, str) else values.MISSING}
        elif field and not isinstance(now, bool):
            yield {path: portable_value(field, now)}
        elif now is None or isinstance(now, bool):
            yield {path: True}
        elif isinstance(now, int):
            yield {path: 1}
        elif isinstance(now, str):
            yield {path: FILLER}
        elif isinstance(now, list | dict):
            yield {path: [ENTRY] if isinstance(now, list) else {FILLER: ENTRY}}

    def all_of(self, symbols: Iterable[Symbol], wanted: bool) -> Iterator[Settings]:
        if (settings := satisfying((Guard(each, wanted) for each in symbols), self.current, self.known)) is not None:
            yield settings

    def any_of(self, symbols: Iterable[Symbol], wanted: bool) -> Iterator[Settings]:
        yield from sorted((way for each in symbols for way in islice(self.ways(each, wanted), _WAYS)), key=len)

    def answers(self, printed: Iterable[Symbol], text: str | None, wanted: bool) -> Iterator[Settings]:
        """Ways for a helper to print that text, or with None any text, or else not to."""
        choices: list[Symbol] = []
        for each in printed:
            if not isinstance(each, Guarded):
                choices.append(each if text in (None, "true") else Call("eq", (each, Literal(text))))
            elif text in (None, str(each.text.value).lower()):
                choices.append(Call("and", tuple(one if holds else Call("not", (one,)) for one, holds in each.guards)))
        yield from self.any_of(choices, True) if wanted else self.all_of(choices, False)

    def equal(self, first: Symbol, others: list[Symbol], wanted: bool) -> Iterator[Settings]:
        if isinstance(first, Literal):
            first, others = others[0], [first]
        if isinstance(first, Call) and first.function == "include" and isinstance(others[0], Literal):
            yield from self.answers(first.arguments, str(others[0].value).lower(), wanted)
            return
        now, choices = self.evaluate(first), [self.evaluate(each) for each in others]
        if now is _UNDECIDED or _UNDECIDED in choices or (now in choices) == wanted:
            yield {}
            return
        for path in paths(first)[:1]:
            is_flag = isinstance(self.get(path), bool)
            if is_flag:
                yield {path: not self.get(path)}
            elif wanted:
                yield from ({path: choice} for choice in choices)
            else:
                yield {path: FILLER if "" in choices else ""}
