"""The values of `/placement try`: KEY=VALUE words as for `helm --set`, and a YAML block."""

import re
from typing import Any

from bot.server.commands.parser import Command
from bot.support import limits, yamlio
from bot.support.assignments import assigned, path_of, unescaped, value_of
from bot.support.errors import UserError

_KEY = r"(?:\\.|[^\s=,\\])+"
# A value ends at a space or a comma, unless quotes or brackets hold it together.
_PAIR = re.compile(rf"""({_KEY})=("[^"]*"|'[^']*'|[{{\[].*?[}}\]](?=[\s,]+{_KEY}=|\s*\Z)|(?:\\.|[^\s,\\])*)[\s,]*""")
_PATH = re.compile(r"(?:(?:\\.|[^.\[\\])+(?:\[\d{1,2}\])*(?:\.(?!\Z)|\Z))+")


def values_of(command: Command) -> dict[str, Any]:
    """The command's values, with the KEY=VALUE words laid over the block. Empty if it has neither."""
    documents = yamlio.load_all(command.block or "", "the block")
    if len(documents) > 1 or not all(isinstance(each, dict) for each in documents):
        raise UserError("the block must be one YAML map, as in a values file")
    values: dict[str, Any] = documents[0] if documents else {}
    text = re.sub(r"(?:\A|(?<=\s))--set(?:\s+|=)", "", command.argument.replace("`", "")).strip()
    while text:
        pair = _PAIR.match(text)
        if not pair or not _PATH.fullmatch(pair[1]):
            raise UserError(f"`{text.split()[0]}` is not KEY=VALUE")
        steps = path_of(pair[1])
        if len(steps) > limits.YAML_DEPTH:
            raise UserError(f"a key is nested deeper than the limit of {limits.YAML_DEPTH}")
        values = assigned(values, steps, _value(pair[2]))
        text = text[pair.end() :]
    return values


def _value(text: str) -> Any:
    """A value as `helm --set` reads it. In addition, quotes make a string and brackets may hold YAML."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    if text.startswith(("{", "[")) and not re.fullmatch(r"{[^\s:{}]+}", text):
        return yamlio.load_all(text, "the value")[0]
    return value_of(unescaped(text))
