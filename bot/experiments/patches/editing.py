"""Apply proposals to files, and keep their comments, layout, line ends and byte order mark."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import yaml

from bot.experiments.patches.protected import is_protected
from bot.experiments.patches.readme import add_row
from bot.git import Tree
from bot.git.tree import join
from bot.model.patches import Entry, Proposal
from bot.model.rendering import Patch, ValuePath
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.text import decode

_JSON_TYPES: dict[type, str] = {dict: "object", list: "array", str: "string"}


class ValuesFile:
    """A UTF-8 file as lines without their ends. One that does not exist yet is empty."""

    def __init__(self, tree: Tree, file: str) -> None:
        """Raises FileError for UTF-16, which git does not diff."""
        data = tree.read(file) if tree.exists(file) else b""
        text = decode(data, file, errors="surrogateescape")
        body = text.encode(errors="surrogateescape")
        if not data.endswith(body):
            raise FileError(file, None, "only UTF-8 is edited")
        self._mark = data.removesuffix(body)
        self._end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        self.file, self.lines = file, text.split(self._end)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def to_bytes(self) -> bytes:
        return self._mark + self._end.join(self.lines).encode(errors="surrogateescape")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def applied(tree: Tree, proposals: Iterable[Proposal]) -> Patch | None:
    """The new content of each file, by its real path.

    None if two edits overlap, if a file is encrypted or generated, or if a file's layout does not take an entry.
    """
    proposals = list(proposals)
    documents: dict[str, ValuesFile] = {}

    def document(file: str) -> ValuesFile:
        if file not in documents:
            # The table in a generated README has to follow the values.
            if not file or (is_protected(tree, file) and file.rpartition("/")[2] != "README.md"):
                raise FileError(file, None, "it may not be edited")
            documents[file] = ValuesFile(tree, file)
        return documents[file]

    def real(file: str) -> str:
        return tree.resolve(file) or ""

    resolved = (edit._replace(file=real(edit.file)) for each in proposals for edit in each.edits)
    edits = sorted(dict.fromkeys(resolved), key=lambda edit: edit[:3])
    entries = {(real(entry.file), entry.path): entry for each in proposals for entry in each.entries}
    if any(first.file == second.file and first.end > second.first for first, second in pairwise(edits)):
        return None
    try:
        for edit in reversed(edits):
            document(edit.file).lines[edit.first : edit.end] = edit.lines
        for (file, path), entry in entries.items():
            others = _other_values(document(file), path)
            _write_entry(document(file), entry)
            if _other_values(document(file), path) != others:
                return None  # the entry went under a YAML anchor, or hides what `<<` merges in
            schema = real(join(entry.file, "../values.schema.json"))
            if entry.declares and tree.exists(schema):
                _allow(document(schema), entry.path, {"type": [_JSON_TYPES[type(entry.value)], "null"]})
            # A README is often generated from the values, and then CI wants just this row in it.
            if entry.declares and tree.exists(readme := real(join(entry.file, "../README.md"))):
                table = documents.get(readme) or ValuesFile(tree, readme)
                add_row(table.lines, entry)
                documents |= {readme: table} if table.to_bytes() != tree.read(readme) else {}
    except FileError:
        return None
    return {file: each.to_bytes() for file, each in documents.items()}


def _other_values(document: ValuesFile, path: ValuePath) -> dict[ValuePath, Any]:
    """Each value of the file that is neither on the way to that path nor below it. A filled map or list is `...`."""
    entries = (each for data in yamlio.load_all(document.text, document.file) for each in values.walk(data))
    return {
        at: ... if value and isinstance(value, dict | list) else value
        for at, value in entries
        if at[: len(path)] != path[: len(at)]
    }


def _write_entry(document: ValuesFile, entry: Entry) -> None:
    """Set the value at the end of its section, or in place of an empty entry. Raises FileError where it cannot."""
    path, roots = entry.path, yamlio.compose_all(document.text, document.file)
    depth, start, parent = _deepest(roots[-1], path) if roots else (0, None, None)
    is_empty = parent is not None and not yamlio.construct(parent)
    remark = None
    if start is not None and is_empty and (start.start_mark.column <= indent_of(document.lines[start.start_mark.line])):
        depth, column = depth - 1, start.start_mark.column
        first, last = start.start_mark.line, start.start_mark.line + 1
        remark = re.search(r" +#.*", document.lines[first])
    elif depth == 0 and parent is not None and is_empty:
        column, first, last = 0, parent.start_mark.line, parent.end_mark.line + 1
    elif not roots:
        column = 0
        first = last = len(document.lines) - (not document.lines[-1])
    elif depth == len(path) or not isinstance(parent, yaml.MappingNode):
        raise FileError(document.file, None, "it has that value already")
    elif parent.flow_style:
        before = parent.end_mark.index - 1
        added = yamlio.dump(values.nest(path[depth:], entry.value), flow=True).strip()[1:-1]
        kept = document.text[:before].rstrip().removesuffix(",")
        document.lines = f"{kept}{', ' * bool(parent.value)}{added}{document.text[len(kept) :].lstrip(',')}".split("\n")
        return
    else:
        column = parent.value[0][0].start_mark.column
        first = last = _end_of_block(document.lines, parent.value[0][0].start_mark.line, column)
    lines = yamlio.dump(values.nest(path[depth:], entry.value)).splitlines()
    lines[0] += remark[0] if remark else ""
    level, above = len(path) - depth - 1, document.lines[first - 1].lstrip() if first else ""
    if entry.comment and not (first < last and above.startswith("#")):
        lines.insert(level, "  " * level + _comment(document, entry))
    document.lines[first:last] = [" " * column + line for line in lines]
    if document.lines[-1]:
        document.lines.append("")


def _comment(document: ValuesFile, entry: Entry) -> str:
    """The entry's comment in the style of the file: that of helm-docs, of Bitnami's generator, `##` or `#`."""
    starts = [found[1] for line in document.lines if (found := re.match(r" *(# --|## @param|##|#) ", line))]
    if "## @param" in starts and entry.declares:
        return f"## @param {values.dotted(entry.path)} {'[object] ' * isinstance(entry.value, dict)}{entry.comment}"
    start = "# --" if "# --" in starts and entry.declares else "##" if starts.count("##") > starts.count("#") else "#"
    return f"{start} {entry.comment}"


def _allow(document: ValuesFile, path: ValuePath, schema: dict[str, Any]) -> None:
    """Add a property to a JSON Schema, unless it names it already or names no properties on the way."""
    text, steps = document.text, tuple(step for key in path for step in ("properties", key))
    roots = yamlio.compose_all(text.replace("\t", " "), document.file)
    depth, _, node = _deepest(roots[0], steps) if roots else (0, None, None)
    if depth % 2 == 0 or not isinstance(node, yaml.MappingNode):
        return
    for key in reversed(steps[depth + 2 :: 2]):
        schema = {"type": "object", "properties": {key: schema}}
    after = node.start_mark.index + 1
    gap = re.match(r"\s*", text[after:])
    space = gap[0] if gap else ""
    unit = re.search(r"\n([ \t]+)", text)
    body = json.dumps(schema, indent=unit[1] if unit and "\n" in space else None).replace("\n", space)
    entry = f"{space}{json.dumps(steps[depth])}: {body}{',' if node.value else ''}"
    document.lines = (text[:after] + entry + text[after:]).split("\n")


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
