"""What a template expression stands for, in terms of the chart's values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from bot.model.rendering import ValuePath

ANY = "*"  # a step of a path that a loop or a variable chooses


class Value(NamedTuple):
    path: ValuePath


@dataclass(frozen=True, slots=True)
class Root:
    """The context that has `.Values`. It is no tuple, or it would equal the `Value` with the same path."""

    scope: ValuePath


class Literal(NamedTuple):
    value: Any


@dataclass(eq=False, repr=False, slots=True)
class Table:
    """What `dict` or `list` built."""

    entries: dict[str | int, "Symbol"]


@dataclass(eq=False, repr=False, slots=True)
class Call:
    function: str
    arguments: tuple["Symbol", ...] = ()

    def __reduce__(self) -> str | tuple[type, tuple[object, ...]]:
        """The two constants are told by identity, so they are stored by name."""
        return (
            "OPAQUE" if self is OPAQUE else "BUILT_IN" if self is BUILT_IN else (Call, (self.function, self.arguments))
        )


class Guard(NamedTuple):
    condition: "Symbol"
    holds: bool

    def negated(self) -> "Guard":
        return Guard(self.condition, not self.holds)


@dataclass(eq=False, repr=False, slots=True)
class Guarded:
    """Text that a helper prints under conditions."""

    text: Literal
    guards: tuple[Guard, ...]


Symbol = Value | Root | Literal | Table | Call | Guarded
OPAQUE = Call("?")
BUILT_IN = Call("built-in")  # .Release, .Chart and the like
_CHOICES = 12
_NO_CONTENT = ("sha256sum", "sha1sum", "adler32sum", "len", "empty", "not", "eq", "ne", "hasKey", "kindIs", "typeIs")


def member(symbol: Symbol, name: str | int) -> Symbol:
    match symbol:
        case Value(path):
            # A subchart's globals are the top chart's.
            return Value(("global",) if name == "global" else (*path, name))
        case Root(scope):
            return Value(scope) if name == "Values" else BUILT_IN if str(name)[:1].isupper() else OPAQUE
        case Table(entries):
            return either(*entries.values()) if name == ANY else entries.get(name) or entries.get(ANY, Literal(None))
        case Call(_, arguments) if arguments:
            # Whatever the function does, its result is made of its arguments.
            return either(*(member(each, name) for each in arguments if not isinstance(each, Literal | Guarded)))
    return BUILT_IN if symbol is BUILT_IN else OPAQUE


def either(*choices: Symbol) -> Symbol:
    flat = (
        inner
        for each in choices
        for inner in (each.arguments if isinstance(each, Call) and each.function == "either" else (each,))
    )
    distinct = tuple(dict.fromkeys(flat))
    if len(distinct) > _CHOICES:
        distinct = (*distinct[:_CHOICES], OPAQUE)
    return distinct[0] if len(distinct) == 1 else Call("either", distinct) if distinct else OPAQUE


def parts(symbol: Symbol, *, content: bool = False) -> Iterator[Symbol]:
    """The symbol and all that it is made of. With `content`, only what can show in its output."""
    waiting, seen = [symbol], set()
    while waiting:
        each = waiting.pop()
        if id(each) not in seen:
            seen.add(id(each))
            yield each
            if isinstance(each, Table):
                waiting += each.entries.values()
            elif isinstance(each, Call) and not (content and each.function in _NO_CONTENT):
                waiting += each.arguments


def paths(symbol: Symbol, *, content: bool = False) -> list[ValuePath]:
    if isinstance(symbol, Value):
        return [symbol.path]
    return [each.path for each in parts(symbol, content=content) if isinstance(each, Value)]


def overlaps(pattern: ValuePath, path: ValuePath) -> bool:
    """Whether one of the two values paths lies within the other."""
    if ANY not in pattern:
        return pattern[: len(path)] == path[: len(pattern)]
    return all(step in (ANY, other) for step, other in zip(pattern, path, strict=False))
