"""Read JSON as YAML nodes, which know their lines. libyaml refuses some valid JSON, such as an escaped emoji."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from bot.support import limits, yamlio
from bot.support.errors import FileError

STARTS_AS_JSON = re.compile(r"\s*[{\[]")

_SPACE = re.compile(r"\s*")
_TOKEN = re.compile(r'"(?:[^"\\]+|\\.)*+"|[][{}\n]|[^][{}\s,:"]+')
_TAG = "tag:yaml.org,2002:"
_TAGS = {str: "str", bool: "bool", int: "int", float: "float", type(None): "null"}


def documents(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    """The documents of a text that holds several in a row, as `jq '.items[]'` prints them. Raises ValueError."""
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        document, at = decoder.raw_decode(text, space.end())
        yield document


def compose_all(text: str, path: str) -> list[yaml.Node]:
    """The documents of a text in JSON or in YAML."""
    with suppress(ValueError, RecursionError):
        if STARTS_AS_JSON.match(text) and list(documents(text, json.JSONDecoder())):
            return _nodes(text, path)
    return yamlio.compose_all(text, path)


def _nodes(text: str, path: str) -> list[yaml.Node]:
    """The nodes of a text that is known to be valid JSON."""
    top, line = yaml.SequenceNode(_TAG + "seq", []), 0
    opened: list[yaml.Node] = [top]
    for token in _TOKEN.findall(text):
        mark = yaml.Mark(path, 0, line, 0, None, 0)
        if token == "\n":
            line += 1
        elif token in "{[":
            node = (yaml.MappingNode if token == "{" else yaml.SequenceNode)(_TAG, [], mark)
            opened[-1].value.append(node)
            opened.append(node)
            if len(opened) > limits.YAML_DEPTH:
                raise FileError(path, line + 1, f"nested deeper than the limit of {limits.YAML_DEPTH}")
        elif token in "}]":
            closed = opened.pop()
            if token == "}":
                closed.value = list(zip(closed.value[::2], closed.value[1::2], strict=True))
        else:
            value = json.loads(token)
            written = value if isinstance(value, str) else token
            opened[-1].value.append(yaml.ScalarNode(_TAG + _TAGS[type(value)], written, mark))
    return list(top.value)
