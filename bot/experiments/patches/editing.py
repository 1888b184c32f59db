"""Small edits to a file that keep its comments, layout, line ends and byte order mark."""

import json
import re
from typing import Any

import yaml

from bot.git import Tree
from bot.model.facts import Patch, ValuePath
from bot.model.review import Location
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.text import decode


class Document:
    """A UTF-8 file as lines without their ends."""

    def __init__(self, data: bytes) -> None:
        """Raises FileError for UTF-16, which git does not diff."""
        text = decode(data, errors="surrogateescape")
        body = text.encode(errors="surrogateescape")
        if not data.endswith(body):
            raise FileError("", None, "only UTF-8 is edited")
        self._mark = data.removesuffix(body)
        self._end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        self.lines = text.split(self._end)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def to_bytes(self) -> bytes:
        return self._mark + self._end.join(self.lines).encode(errors="surrogateescape")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def renamed_key(tree: Tree, location: Location | None, old: str, new: str) -> tuple[Patch, ...]:
    """A patch that renames the key on that line, if it stands there."""
    return _substituted(tree, location, rf"(?<![\w.-]){re.escape(old)}(?=[\"']?\s*:)", new)


def with_nulls(tree: Tree, location: Location | None, key: str, inner: list[str]) -> tuple[Patch, ...]:
    """A patch that sets the `inner` keys of the map at that line to null; without any, the whole of an empty map."""
    start = rf"""({re.escape(key)}["']?\s*:\s*)"""
    if not inner:
        return _substituted(tree, location, start + r"\{\s*\}", r"\1null")
    entries = [f"{name}: null" for name in inner]
    if flow := _substituted(tree, location, start + r"\{(\s*)", rf"\1{{\g<2>{', '.join(entries)}, "):
        return flow
    document = _editable(tree, location)
    if location is None or document is None:
        return ()
    first = next(
        (line for line in document.lines[location.line :] if line.strip() and not line.lstrip().startswith("#")), ""
    )
    document.lines[location.line : location.line] = [" " * indent_of(first) + entry for entry in entries]
    return ({location.path: document.to_bytes()},)


def _editable(tree: Tree, location: Location | None) -> Document | None:
    try:
        return location and Document(tree.read(location.path))
    except FileError:
        return None


def _substituted(tree: Tree, location: Location | None, pattern: str, replacement: str) -> tuple[Patch, ...]:
    document = _editable(tree, location)
    if location is None or document is None or location.line > len(document.lines):
        return ()
    document.lines[location.line - 1], count = re.subn(pattern, replacement, document.lines[location.line - 1], count=1)
    return ({location.path: document.to_bytes()},) if count else ()


def with_value(data: bytes, name: str, path: ValuePath, value: Any, comment: str) -> bytes | None:
    """A values file with `path` set, in place of an empty entry if it has one. None if its layout does not allow it."""
    document = Document(data)
    roots = yamlio.compose_all(document.text, name)
    depth, start, parent = _deepest(roots[-1], path) if roots else (0, None, None)
    if start is not None and parent is not None and not yamlio.construct(parent):
        # An empty entry, which is written anew.
        depth, column = depth - 1, start.start_mark.column
        first, last = start.start_mark.line, start.start_mark.line + 1
        remark = re.search(r" +#.*", document.lines[first])
    elif isinstance(parent, yaml.MappingNode) and not parent.flow_style:
        column, remark = parent.start_mark.column, None
        first = last = _end_of_block(document.lines, parent.start_mark.line, column)
    elif depth == 0 and parent is not None and not parent.value:
        column, remark, first, last = 0, None, parent.start_mark.line, parent.end_mark.line + 1
    elif depth == 0 and not roots:
        column, remark = 0, None
        first = last = len(document.lines) - (not document.lines[-1])
    else:
        return None
    lines = yamlio.dump(values.nest(path[depth:], value)).splitlines()
    lines[0] += remark[0] if remark else ""
    level = len(path) - depth - 1
    lines.insert(level, "  " * level + f"# {comment}")
    document.lines[first:last] = [" " * column + line for line in lines]
    if document.lines[-1]:
        document.lines.append("")
    return document.to_bytes()


def with_property(data: bytes, name: str, path: ValuePath, schema: dict[str, Any]) -> bytes:
    """A JSON Schema that allows `path`, unchanged if it names it already or names no properties on the way."""
    document = Document(data)
    text, steps = document.text, tuple(step for key in path for step in ("properties", key))
    roots = yamlio.compose_all(text.replace("\t", " "), name)
    depth, _, node = _deepest(roots[0], steps) if roots else (0, None, None)
    if depth % 2 == 0 or not isinstance(node, yaml.MappingNode):
        return data
    for key in reversed(steps[depth + 2 :: 2]):
        schema = {"type": "object", "properties": {key: schema}}
    after = node.start_mark.index + 1
    gap = re.match(r"\s*", text[after:])
    space = gap[0] if gap else ""
    unit = re.search(r"\n([ \t]+)", text)
    body = json.dumps(schema, indent=unit[1] if unit and "\n" in space else None).replace("\n", space)
    entry = f"{space}{json.dumps(steps[depth])}: {body}{',' if node.value else ''}"
    document.lines = (text[:after] + entry + text[after:]).split("\n")
    return document.to_bytes()


def _deepest(root: yaml.Node, path: ValuePath) -> tuple[int, yaml.Node | None, yaml.Node]:
    """How much of the path the document has, with the key and the value there."""
    for depth in range(len(path), 0, -1):
        if found := yamlio.find(root, path[:depth]):
            return depth, *found
    return 0, None, root


def _end_of_block(lines: list[str], first: int, column: int) -> int:
    end = first + 1
    for number in range(first + 1, len(lines)):
        line = lines[number]
        if line.strip() and indent_of(line) >= column and not line.startswith(("---", "...")):
            end = number + 1
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return end
