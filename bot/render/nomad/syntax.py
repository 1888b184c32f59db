"""HCL as blocks and attributes with their places in the text. Nothing is evaluated here."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from bot.support import limits
from bot.support.process import LimitExceeded

Reference = tuple[str, ...]  # such as ("var", "disk")

_HCL = Language(tree_sitter_hcl.language())
_REFERENCE = re.compile(rb'[\w-]+(?:\.[\w-]+|\["[\w-]+"\])*')
_PIECE = 1024
_WRAPPERS = ("expression", "collection_value", "literal_value")


class Edit(NamedTuple):
    """The bytes from `start` to `end`, and the text that replaces them."""

    start: int
    end: int
    text: str = ""


class Attribute(NamedTuple):
    name: str
    node: Node
    value: Node


@dataclass(eq=False)
class HclBlock:
    """A block. A `dynamic` one has the kind that it makes, with the blocks and attributes of its `content` too."""

    kind: str
    label: str
    node: Node
    attributes: list[Attribute] = field(default_factory=list)
    blocks: list["HclBlock"] = field(default_factory=list)

    def attribute(self, name: str) -> Attribute | None:
        return next((each for each in self.attributes if each.name == name), None)

    def of_kind(self, *kinds: str) -> list["HclBlock"]:
        return [each for each in self.blocks if each.kind in kinds]

    def walk(self) -> Iterator["HclBlock"]:
        """This block and all inside it."""
        yield self
        for each in self.blocks:
            yield from each.walk()


class HclDocument:
    """A parsed file. Where its syntax is broken, it holds what the parser made of the rest."""

    def __init__(self, text: str) -> None:
        self.data = text.encode(errors="replace")
        self.root = _parsed(self.data)
        self.top = self._filled(HclBlock("", "", self.root), self.root)
        self._breaks = [found.start() for found in re.finditer(b"\n", self.data)]

    def text(self, node: Node) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")

    def lines(self, node: Node) -> range:
        first, last = (bisect_right(self._breaks, at - 1) + 1 for at in (node.start_byte, node.end_byte))
        return range(first, last + 1)

    def references(self, node: Node) -> list[Reference]:
        """The variables that an expression names."""
        names = (_REFERENCE.match(self.data, each.start_byte) for each in descendants(node, "variable_expr"))
        return [tuple(re.findall(r"[\w-]+", each[0].decode())) for each in names if each]

    def literal(self, node: Node) -> str | None:
        """The value of a quoted string without escapes or interpolation."""
        text = self.text(node)
        return text[1:-1] if bare(node).type == "string_lit" and not re.search(r"\\|[$%]\{", text) else None

    def leaves(self, value: Node, path: Reference = ()) -> Iterator[tuple[Reference, Node]]:
        """The expressions in a literal list or map, each with the keys that lead to it; or else the value itself."""
        inner = bare(value)
        pairs = [(each.child_by_field_name("key"), each.child_by_field_name("val")) for each in inner.named_children]
        if inner.type == "tuple":
            items = (each for each in inner.named_children if each.type == "expression")
            yield from ((path, leaf) for each in items for _, leaf in self.leaves(each))
        elif inner.type == "object" and not any(key and self._is_computed(key) for key, _ in pairs):
            for key, each in pairs:
                yield from self.leaves(each, (*path, self.text(key).strip('"'))) if key and each else ()
        else:
            yield path, value

    def edited(self, edits: Iterable[Edit]) -> str:
        """The text with those edits. One inside another is dropped, and every other line keeps its number."""
        pieces, at = [], 0
        for start, end, text in sorted(edits, key=lambda each: (each.start, -each.end)):
            if start >= at:
                breaks = "\n" * (self.data.count(b"\n", start, end) - text.count("\n"))
                pieces += [self.data[at:start].decode(errors="replace"), text, breaks]
                at = end
        return "".join([*pieces, self.data[at:].decode(errors="replace")])

    def _is_computed(self, key: Node) -> bool:
        return self.literal(key) is None and not re.fullmatch(r"[\w-]+", self.text(key))

    def _filled(self, block: HclBlock, node: Node) -> HclBlock:
        for child in node.named_children:
            parts = [each for each in child.named_children if each.type != "comment"] if child.type != "body" else []
            if child.type in ("body", "ERROR"):
                self._filled(block, child)
            elif child.type == "attribute" and parts:
                block.attributes.append(Attribute(self.text(parts[0]), child, parts[-1]))
            elif child.type == "block":
                words = (self.text(each).strip('"') for each in parts if each.type in ("identifier", "string_lit"))
                kind, label, *_ = [*words, "", ""]
                if kind == "content" and block.attribute("for_each"):
                    self._filled(block, child)
                else:
                    made = HclBlock(label, "", child) if kind == "dynamic" else HclBlock(kind, label, child)
                    block.blocks.append(self._filled(made, child))
        return block


def _parsed(data: bytes) -> Node:
    """The root of the syntax tree. The parser is fed in pieces, so that it can be cut off. Raises LimitExceeded."""
    deadline = time.thread_time() + limits.JOB_SECONDS

    def piece(at: int, _: object) -> bytes:
        return data[at : at + _PIECE] if time.thread_time() < deadline else b""

    tree = Parser(_HCL).parse(piece)
    if time.thread_time() >= deadline:
        raise LimitExceeded(f"reading its syntax takes longer than the limit of {limits.JOB_SECONDS} seconds")
    return tree.root_node


def replacing(node: Node, text: str = "") -> Edit:
    return Edit(node.start_byte, node.end_byte, text)


def bare(node: Node) -> Node:
    """The node without the wrappers that the grammar puts around a value."""
    while node.type in _WRAPPERS and node.named_child_count == 1:
        node = node.named_children[0]
    return node


def descendants(node: Node, kind: str) -> Iterator[Node]:
    """The nodes of that type at or below a node, in the order of the text."""
    waiting = [node]
    while waiting:
        if (each := waiting.pop()).type == kind:
            yield each
        waiting += reversed(each.named_children)


def quoted(text: str) -> str:
    """The text as an HCL string, on one line. No name of a file function is left in it."""
    escaped = re.sub(r'[\x00-\x1f"\\$%]|f(?=ile)', lambda found: f"\\u{ord(found[0]):04x}", text)
    return f'"{escaped}"'
