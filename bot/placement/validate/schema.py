"""The types of the placement fields, and the check that a value has them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from bot.placement.pod.constraints import UNKNOWN, holds_unknown
from bot.support.shapes import as_text


class Flaw(NamedTuple):
    path: tuple[str, ...]  # without list indexes
    detail: str
    text: str  # what stands on the offending line
    label: str = ""  # the label key that it is about
    is_layout: bool = False  # a field that does not exist or has the wrong kind, whatever its content


class Struct(NamedTuple):
    fields: Mapping[str, "Shape"]
    check: Callable[[Mapping[str, Any]], Iterable[tuple[str, str]]] | None = None  # yields (detail, text)


class ListOf(NamedTuple):
    item: "Shape"
    check: Callable[[list[Any]], Iterable[tuple[str, str]]] | None = None


class Labels(NamedTuple):
    check: Callable[[str, str], Iterable[str]]  # given a key and its value


Shape = Struct | ListOf | Labels | type[str] | type[int]


def flaws(value: Any, shape: Shape, path: tuple[str, ...], closed: bool) -> Iterator[Flaw]:
    """The ways in which a value breaks its shape: types first, then meaning. With `closed`, unknown keys count."""
    if value is None or (isinstance(value, str) and UNKNOWN in value):
        return
    if wrong := _wrong_type(value, shape):
        yield Flaw(path, f"`{path[-1]}` {wrong}", path[-1], is_layout=isinstance(value, dict | list))
    elif isinstance(shape, Labels):
        for key, each in value.items():
            wrong = _wrong_type(each, str) if each is not None else ""
            details = [f"the value of `{key}` {wrong}"] if wrong else shape.check(key, each or "")
            yield from (Flaw(path, detail, key, key) for detail in details)
    elif isinstance(shape, Struct | ListOf):
        inner = list(_inner_flaws(value, shape, path, closed))
        yield from inner
        if shape.check and not inner and not holds_unknown(value):
            label = as_text(value.get("key")) if isinstance(value, dict) else ""
            yield from (Flaw(path, detail, line or path[-1], label) for detail, line in shape.check(value))


def _inner_flaws(value: Any, shape: Struct | ListOf, path: tuple[str, ...], closed: bool) -> Iterator[Flaw]:
    if isinstance(shape, ListOf):
        for item in value:
            if wrong := _wrong_type(item, shape.item) if item is not None and item != UNKNOWN else "":
                yield Flaw(path, f"each item of `{path[-1]}` {wrong}", as_text(item) or path[-1])
            else:
                # Go decodes a null item as an empty one.
                empty = item is None and isinstance(shape.item, Struct)
                yield from flaws({} if empty else item, shape.item, path, closed)
        return
    for key, item in value.items():
        if key in shape.fields:
            yield from flaws(item, shape.fields[key], (*path, key), closed)
        elif closed and item not in (None, {}, []):
            meant = get_close_matches(key[:100], shape.fields, 1, 0.7)
            hint = f" (did you mean `{meant[0]}`?)" if meant else ""
            yield Flaw((*path, key), f"`{path[-1]}` has no field `{key}`{hint}", key, is_layout=True)


def _wrong_type(value: Any, shape: Shape) -> str:
    if shape is str:
        wanted, right = "a string", isinstance(value, str)
    elif shape is int:
        wanted, right = "a whole number", _kind(value) == "a number" and value % 1 == 0
    elif isinstance(shape, ListOf):
        wanted, right = "a list", isinstance(value, list)
    else:
        wanted, right = "a map", isinstance(value, dict)
    if right:
        return ""
    quote = f"; quote `{as_text(value)}`" if shape is str and as_text(value) else ""
    return f"must be {wanted}, not {_kind(value)}{quote}"


def _kind(value: Any) -> str:
    kinds = {bool: "a boolean", str: "a string", list: "a list", dict: "a map"}
    return kinds.get(type(value), "a number")
