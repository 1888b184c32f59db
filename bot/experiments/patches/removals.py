"""Propose to take something out of a chart's values.yaml, and keep the table in its README in step."""

import re
from collections.abc import Iterator

import yaml

from bot.experiments.patches.editing import ValuesFile, indent_of
from bot.git import Tree
from bot.git.tree import join
from bot.model.patches import ClearDefault, LineEdit, Proposal
from bot.model.rendering import ValuePath
from bot.support import values, yamlio


def without_values(tree: Tree, document: ValuesFile, paths: tuple[ValuePath, ...]) -> Iterator[Proposal]:
    """A proposal to remove those one-line entries, each with the comment right above it."""
    edits = []
    for path in paths:
        if not (found := _own_line(document, path)):
            return
        first = at = found.start_mark.line
        remark = " " * indent_of(document.lines[at]) + "#"
        while first and document.lines[first - 1].startswith(remark):
            first -= 1
        edits.append(LineEdit(document.file, first, at + 1, ()))
        edits += (row._replace(lines=()) for row in _rows(tree, document, path))
    yield Proposal(tuple(edits))


def without_default(tree: Tree, document: ValuesFile, mend: ClearDefault) -> Iterator[Proposal]:
    if found := _own_line(document, mend.path):
        at, empty = found.start_mark.line, "null" if mend.empty is None else '""'
        line = document.lines[at][: found.start_mark.column] + empty + document.lines[at][found.end_mark.column :]
        cell = re.compile(rf"(?<=\|)( *)`?\"?{re.escape(found.value)}\"?`?(?= *(\||$))")
        shown = r"\1`nil`" if mend.empty is None else r'\1`""`'
        rows = (row._replace(lines=(cell.sub(shown, row.lines[0]),)) for row in _rows(tree, document, mend.path))
        yield Proposal((LineEdit(document.file, at, at + 1, (line,)), *rows))


def _own_line(document: ValuesFile, path: ValuePath) -> yaml.Node | None:
    """The value at that path, if its entry takes up exactly one line."""
    roots = yamlio.compose_all(document.text, document.file)
    if not (roots and (found := yamlio.find(roots[-1], path))):
        return None
    key, value = found
    is_first = key.start_mark.column == indent_of(document.lines[key.start_mark.line])
    is_last = re.fullmatch(r"\s*(#.*)?", document.lines[value.end_mark.line][value.end_mark.column :])
    return value if is_first and is_last and key.start_mark.line == value.end_mark.line else None


def _rows(tree: Tree, document: ValuesFile, path: ValuePath) -> Iterator[LineEdit]:
    """The README's rows for that value, as edits that change nothing."""
    readme, row = join(document.file, "../README.md"), re.compile(rf"\|? *`?{re.escape(values.dotted(path))}`? *\|")
    lines = ValuesFile(tree, readme).lines
    return (LineEdit(readme, at, at + 1, (line,)) for at, line in enumerate(lines) if row.match(line))
