"""An inventory file, and the values that every format reads it into."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import yaml

from bot.placement.constraints import Term
from bot.placement.extraction import objects_in
from bot.placement.nodes import Node, RuntimeClass, Taint
from bot.placement.workloads import Raw
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.text import decode


class Declaration(NamedTuple):
    """A pool or a machine as a file declares it, without the labels that its platform adds."""

    name: str
    platform: str | None = None
    labels: Mapping[str, str] = MappingProxyType({})
    taints: tuple[Taint, ...] = ()
    implied: Term = ()  # what its other settings, such as the machine type, imply about its labels
    machine: bool = False  # one node, of this name
    size: int | None = None  # the most nodes that it can have
    elastic: bool = False
    match: Mapping[str, str] = MappingProxyType({})  # identifies its nodes, if no platform label does
    path: str = ""
    line: int = 1


class Inventory(NamedTuple):
    nodes: tuple[Node, ...] = ()  # observed
    declarations: tuple[Declaration, ...] = ()
    runtime_classes: Mapping[str, RuntimeClass] = MappingProxyType({})
    knows_taints: bool = True
    notes: tuple[str, ...] = ()


def merged(parts: Sequence[Inventory]) -> Inventory:
    return Inventory(
        tuple(node for each in parts for node in each.nodes),
        tuple(declared for each in parts for declared in each.declarations),
        {name: found for each in parts for name, found in each.runtime_classes.items()},
        all(each.knows_taints for each in parts),
        tuple(dict.fromkeys(note for each in parts for note in each.notes)),
    )


class File:
    def __init__(self, path: str, read: Callable[[str], bytes]) -> None:
        self.path = path
        self.read = read  # reads another file that this one names
        self.text = decode(read(path), path)

    @cached_property
    def documents(self) -> list[Any]:
        if self.text.lstrip()[:1] in ("{", "["):
            # Far quicker than YAML for thousands of nodes. What is not JSON may still be YAML in flow style.
            with suppress(ValueError, RecursionError):
                return _json_documents(self.text)
        return parse(self.text, self.path)

    @cached_property
    def objects(self) -> list[Raw]:
        return list(objects_in(self.documents))

    @property
    def first(self) -> Raw:
        """The first document, where that is a map."""
        return self.documents[0] if self.documents and isinstance(self.documents[0], dict) else {}

    @property
    def holds_other_objects(self) -> bool:
        """Whether the file holds Kubernetes objects, but none that belongs in an inventory."""
        with suppress(FileError):
            kinds = {raw["kind"] for raw in self.objects if isinstance(raw["kind"], str)}
            return bool(kinds) and "machine" not in self.first and not kinds & {"Node", "NodePool", "RuntimeClass"}
        return False

    def line_of_name(self, word: str) -> int:
        """The number of the first line that gives `word` as a name."""
        found = re.search(rf"""(?im)name"?:[ \t]*["']?{re.escape(word)}(?![-\w])""", self.text)
        return self.text.count("\n", 0, found.start()) + 1 if found else 1

    def error(self, cause: str, line: int | None = None) -> FileError:
        return FileError(self.path, line, cause)


def parse(text: str, path: str) -> list[Any]:
    return [_as_written(node) for node in yamlio.compose_all(text, path)]


def _as_written(node: yaml.Node) -> Any:
    """Plain data in which a label such as `1.10` or `yes` keeps its spelling."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: _as_written(value) for key, value in yamlio.entries(node)}
    if isinstance(node, yaml.SequenceNode):
        return [_as_written(item) for item in node.value]
    value = yamlio.construct(node)
    return value if value is None or isinstance(value, str) or json.dumps(value) == node.value else node.value


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def _json_documents(text: str) -> list[Any]:
    """The JSON documents of a text that holds several in a row, as `jq '.items[]'` prints them."""
    documents, rest = [], text.strip()
    while rest:
        document, end = json.JSONDecoder().raw_decode(rest)
        documents.append(document)
        rest = rest[end:].lstrip()
    return documents
