"""Read YAML as Helm and Kubernetes do, within limits, and find the line of a value."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import yaml

from bot.support import aliases, limits
from bot.support.errors import FileError
from bot.support.unclosed import unclosed

KeyPath = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_TEXT, _MERGE = _TAG + "str", _TAG + "merge"
_TRUE = "y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON"
_FAR_INDENTED = re.compile(rf"\n[-?: ]{{{limits.YAML_DEPTH // 4}}}")
_SCALARS = (
    ("bool", rf"{_TRUE}|n|N|no|No|NO|false|False|FALSE|off|Off|OFF", "yYtToOnNfF"),
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("int", r"[-+]?(?:0b[01_]+|0o?[0-7_]+|0x[0-9a-fA-F_]+|[0-9][0-9_]*)", "-+0123456789"),
    ("float", r"[-+]?(?:\.[0-9]+|[0-9][0-9_]*(?:\.[0-9_]*)?)(?:[eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", r"<<", "<"),
)


class _Loader(yaml.CSafeLoader):
    """A loader with Go's scalars: `y` is a boolean and `1e3` a number, while dates, `1:30` and `=` are text."""

    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {}  # type: ignore[misc]

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """The tag of a node. This runs for every one, and PyYAML's own does more than is needed here."""
        if kind is not yaml.ScalarNode:
            return self.DEFAULT_MAPPING_TAG if kind is yaml.MappingNode else self.DEFAULT_SEQUENCE_TAG
        return _plain_tag(value) if implicit[0] else _TEXT


for _name, _pattern, _first in _SCALARS:
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"^(?:{_pattern})$"), list(_first))


def _plain_tag(scalar: str) -> str:
    for tag, pattern in _Loader.yaml_implicit_resolvers.get(scalar[:1], ()):
        if pattern.match(scalar):
            return str(tag)
    return _TEXT


class _Reanchoring(yaml.composer.Composer, _Loader):
    """A slower loader that lets an anchor be given again, as YAML and Go do. An alias means the latest one."""

    def __init__(self, text: str) -> None:
        _Loader.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            self.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)


def compose_all(text: str, path: str) -> list[yaml.Node]:
    """The documents as nodes, which know their lines. Empty documents are left out."""
    try:
        _check_depth(text, path)
        try:
            nodes: list[yaml.Node] = list(yaml.compose_all(text, Loader=_Loader))
        except yaml.composer.ComposerError:
            nodes = list(yaml.compose_all(text, Loader=_Reanchoring))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        last = len(text.splitlines()) or 1
        opened = (
            unclosed(text, line, "flow" in (error.context or ""))
            if line and "depth" not in str(error.problem)
            else None
        )
        line, problem = opened or (line and min(line, last), str(error.problem))
        raise FileError(path, line, f"not valid YAML: {problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise FileError(path, None, f"not valid YAML: {str(error).splitlines()[0]}") from None
    if "*" in text and "&" in text:
        _check_aliases(nodes, text, path)
    return [node for node in nodes if node.tag != _TAG + "null"]


def load_all(text: str, path: str) -> list[Any]:
    """The documents as plain data. Every key is text, and the last of two equal keys wins."""
    return [construct(node) for node in compose_all(text, path)]


def construct(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: construct(value) for key, value in entries(node)}
    if isinstance(node, yaml.SequenceNode):
        return [construct(item) for item in node.value]
    if node.tag == _TEXT:
        return node.value
    kind = node.tag.removeprefix(_TAG)
    if kind == "null":
        return None
    if kind == "bool":
        return node.value in _TRUE.split("|")
    return _number(node.value, kind) if kind in ("int", "float") else node.value


def entries(node: yaml.MappingNode) -> list[tuple[yaml.Node, yaml.Node]]:
    """A mapping's pairs, those merged in by `<<` first so that its own win."""
    merged, own = [], []
    for pair in node.value:
        key, value = pair
        if key.tag == _MERGE:
            for other in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                merged += entries(other) if isinstance(other, yaml.MappingNode) else []
        elif isinstance(key, yaml.ScalarNode):
            own.append(pair)
    return merged + own if merged else own


def walk(node: yaml.Node, path: KeyPath = ()) -> Iterator[tuple[KeyPath, yaml.Node, yaml.Node]]:
    """Every entry below `node`: its path, the node where it starts (its key, or the list item) and its value."""
    for step, start, value in _children(node):
        yield (*path, step), start, value
        yield from walk(value, (*path, step))


def find(node: yaml.Node, path: KeyPath) -> tuple[yaml.Node, yaml.Node] | None:
    """The start and the value of the entry at `path`."""
    found = (node, node)
    for wanted in path:
        last = next((each[1:] for each in reversed(_children(found[1])) if each[0] == wanted), None)
        if not last:
            return None
        found = last
    return found


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def dump(data: Any, flow: bool = False) -> str:
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, default_flow_style=flow, allow_unicode=True, width=1_000_000
    )


class _Dumper(yaml.SafeDumper):
    """Quotes what either Go or PyYAML would read as something other than text, and indents lists."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and implicit[0] and (tag := _plain_tag(value)) != _TEXT:
            return tag
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


def _children(node: yaml.Node) -> list[tuple[str | int, yaml.Node, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        return [(key.value, key, value) for key, value in entries(node)]
    return [(index, item, item) for index, item in enumerate(node.value)] if isinstance(node, yaml.SequenceNode) else []


def _number(text: str, kind: str) -> int | float | str:
    digits = text.replace("_", "")
    try:
        if kind == "float":
            return float(digits)
        if re.fullmatch(r"[-+]?0[0-9]+", digits):
            return int(digits, 10 if "8" in digits or "9" in digits else 8)
        return int(digits, 0)
    except ValueError:
        return text


def _check_depth(text: str, path: str) -> None:
    """Refuse a document that is nested too deeply. The C composer would recurse without a limit."""
    # Each level needs a bracket, or a column of its own.
    brackets = text.count("[") + text.count("{") - text.count("[]") - text.count("{}")
    if brackets < limits.YAML_DEPTH // 2 and not _FAR_INDENTED.search("\n" + text):
        return
    depth = 0
    for event in yaml.parse(text, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.YAML_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else None
            raise FileError(path, line, f"nested deeper than the limit of {limits.YAML_DEPTH}")


def _check_aliases(documents: list[yaml.Node], text: str, path: str) -> None:
    measured: dict[int, tuple[int, int]] = {}
    added = 0  # the nodes that aliases stand for

    def measure(node: yaml.Node, level: int) -> tuple[int, int]:
        """How many nodes this one expands to, and how deep."""
        nonlocal added
        if isinstance(node, yaml.ScalarNode):
            return 1, 0
        if id(node) in measured:
            added += measured[id(node)][0]
        elif level <= limits.YAML_DEPTH:
            children = node.value if isinstance(node, yaml.SequenceNode) else [value for _, value in node.value]
            below = [measure(child, level + 1) for child in children]
            measured[id(node)] = 1 + sum(size for size, _ in below), 1 + max((deep for _, deep in below), default=0)
        size, depth = measured.get(id(node), (0, 0))
        if added > limits.YAML_ALIAS_NODES or level + depth > limits.YAML_DEPTH:
            raise FileError(path, line_of(node), "its aliases expand beyond the limits on size and depth")
        return size, depth

    for document in documents:
        measure(document, 0)
    aliases.charge(text, added, path)
