"""A dotted key and its value, as Helm's `--set` reads them."""

import re
from typing import Any

from bot.support import values
from bot.support.yamlio import KeyPath

_WORDS = {"true": True, "false": False, "null": None}


def path_of(key: str) -> KeyPath:
    steps = re.findall(r"\[([0-9]{1,3})\]|((?:\\.|[^.\[\\])+)", key)
    return tuple(int(index) if index else unescaped(name) for index, name in steps)


def value_of(text: str, as_text: bool = False) -> Any:
    """The value that `--set` makes of that text. `{a,b}` is a list."""
    items = re.fullmatch(r"\{(.*)\}", text)
    return [_typed(each, as_text) for each in items[1].split(",")] if items else _typed(text, as_text)


def assigned(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy of `data` with the value set. Unlike a values file, `--set` edits one item of a list."""
    if not path:
        return value
    step, inner = path[0], assigned(values.get(data, path[:1]), path[1:], value)
    if isinstance(step, str):
        return {**(data if isinstance(data, dict) else {}), step: inner}
    items = data if isinstance(data, list) else []
    return [*items[:step], *[None] * (step - len(items)), inner, *items[step + 1 :]]


def unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


def _typed(text: str, as_text: bool) -> Any:
    if as_text:
        return text
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else _WORDS.get(text.lower(), text)
