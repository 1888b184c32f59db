"""Parse an inventory file. Each Kubernetes object is trimmed as soon as it is read, to keep a large dump small."""

import json
import re
import sys
from contextlib import suppress
from itertools import pairwise
from typing import Any

import yaml

from bot.placement.cluster.entries import entry_of
from bot.placement.pod.workloads import Raw
from bot.support import jsonio, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text

ENTRY = "\0entry"  # in place of a trimmed object's fields: its section and entry in the short form

_SEPARATOR = re.compile(r"(?m)^---[ \t\r]*$")
_ITEMS = re.compile(r"(?m)^items:[ \t\r]*\n(?=( *)- )")
_TOP_KEY = re.compile(r"(?m)^[^-\s#]")
_LARGE = 100_000


class DuplicateKey(FileError):
    """A map gives one key twice. Keeping either would lose what the other says."""


def read_documents(text: str, path: str) -> list[Any]:
    if jsonio.STARTS_AS_JSON.match(text):
        # Far quicker than YAML for thousands of nodes. What is not JSON may still be YAML in flow style.
        with suppress(ValueError, RecursionError):
            return list(jsonio.documents(text, json.JSONDecoder(object_pairs_hook=_json_object)))
    if len(text) > _LARGE:
        # An alias from one piece to another fails, and so does a mistake, whose line only the whole text tells.
        with suppress(FileError):
            return [
                each
                for start, end in _spans(_SEPARATOR, text, 0, len(text))
                for each in _in_pieces(text, start, end, path)
            ]
    return [_trimmed_list(each) for each in parse(text, path)]


def parse(text: str, path: str, allow_duplicates: bool = False) -> list[Any]:
    return [_as_written(node, None if allow_duplicates else path) for node in jsonio.compose_all(text, path)]


def is_node(raw: Raw) -> bool:
    """Whether it is a Node of Kubernetes. Longhorn, for one, has a kind of that name too."""
    return raw.get("kind") == "Node" and "/" not in as_text(raw.get("apiVersion"))


def trimmed(raw: Any) -> Any:
    """A Node or an object of the cluster's state with only what is read of it. Any other value is returned as it is."""
    if not isinstance(raw, dict) or "metadata" not in raw:
        return raw
    if is_node(raw):
        metadata, status = as_map(raw, "metadata"), as_map(raw, "status")
        ready = [each for each in as_maps(status.get("conditions")) if each.get("type") == "Ready"]
        return {
            "kind": "Node",
            "metadata": _only(metadata, "name", "labels"),
            "spec": _only(as_map(raw, "spec"), "taints", "unschedulable"),
            "status": _only(status, "allocatable") | {"conditions": [_only(each, "type", "status") for each in ready]},
        }
    return {"kind": raw["kind"], ENTRY: entry} if (entry := entry_of(raw)) else raw


def _only(raw: Raw, *keys: str) -> dict[str, Any]:
    return {key: raw[key] for key in keys if key in raw}


def _trimmed_list(document: Any) -> Any:
    if isinstance(as_map(document).get("items"), list):
        return {**document, "items": list(map(trimmed, document["items"]))}
    return list(map(trimmed, document)) if isinstance(document, list) else trimmed(document)


def _json_object(pairs: list[tuple[str, Any]]) -> Any:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")  # `parse` then tells its line
    return trimmed(found)


def _spans(opening: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The pieces of `text[start:end]` when it is cut before each match."""
    cuts = sorted({start, *(found.start() for found in opening.finditer(text, start, end)), end})
    return list(pairwise(cuts))


def _in_pieces(text: str, start: int, end: int, path: str) -> list[Any]:
    """The YAML document at `text[start:end]`. The `items` of a list are parsed one at a time."""
    items = _ITEMS.search(text, start, end)
    if items is None:
        return [_trimmed_list(each) for each in parse(text[start:end], path)]
    after = _TOP_KEY.search(text, items.end(), end)
    last = after.start() if after else end
    pieces = _spans(re.compile(f"(?m)^{items[1]}- "), text, items.end(), last)
    found = [trimmed(item) for begin, stop in pieces for each in parse(text[begin:stop], path) for item in each]
    return [{**as_map(each), "items": found} for each in parse(text[start : items.end()] + text[last:end], path)]


def _as_written(node: yaml.Node, path: str | None) -> Any:
    """Plain data in which a label such as `1.10` or `yes` keeps its spelling. With a path, no key may come twice."""
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, _ in node.value if path is not None else ():
            if isinstance(key.value, str) and key.value != "<<":
                if key.value in lines:
                    cause = f'"{key.value}" is given twice, first on line {lines[key.value]}'
                    raise DuplicateKey(path or "", yamlio.line_of(key), f"{cause}; put `---` between two documents")
                lines[key.value] = yamlio.line_of(key)
        return {sys.intern(key.value): _as_written(value, path) for key, value in yamlio.entries(node)}
    if isinstance(node, yaml.SequenceNode):
        return [_as_written(item, path) for item in node.value]
    value = yamlio.construct(node)
    return value if value is None or isinstance(value, str) or json.dumps(value) == node.value else node.value
