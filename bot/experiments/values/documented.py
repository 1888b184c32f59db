"""The placement values that a chart shows in the comments of its values.yaml, or in a table of its README."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.git import Tree
from bot.git.tree import join
from bot.gotemplate.fields import CLASSES, LISTS, field_of, placement_value
from bot.model.rendering import ValuePath
from bot.model.review import Location
from bot.placement.pod.parsing import AFFINITIES
from bot.support.text import decode

_LINE = re.compile(r"( *)(#+ ?)?( *)(- +)?([\w./-]+):(?: +([^#]*?))?(?: +#.*)?\s*")
_ROW = re.compile(r"\|? *`?([a-zA-Z][\w.\[\]]*)`? *\|(.*)")


class Shown(NamedTuple):
    """A value in the chart's documentation."""

    location: Location
    is_standard: bool  # it is shown in the shape that the field has in a pod spec


class _Key(NamedTuple):
    column: int
    step: str | int
    is_comment: bool
    is_empty: bool = False


def documented(tree: Tree, values_file: str) -> dict[ValuePath, Shown]:
    """Each such value by its path, in which a list's entry is the first."""
    found: dict[ValuePath, Shown] = {}
    for file, read in ((values_file, _in_comments), (join(values_file, "../README.md"), _in_tables)):
        lines = decode(tree.read(file), errors="replace").splitlines() if tree.exists(file) else []
        for path, line, example in read(lines):
            field = field_of(path)
            if field and field not in AFFINITIES and placement_value(path) == path:
                is_standard = bool(re.match(r"\[|- \w+:" if field in LISTS else r"\{|[\w./-]+:", example))
                if path not in found or (is_standard and not found[path].is_standard):
                    found[path] = Shown(Location(file, line), is_standard and field in (*LISTS, "affinity"))
    return found


def _in_comments(lines: list[str]) -> Iterator[tuple[ValuePath, int, str]]:
    """Each key that is commented out or has a commented example: its path, its line and how the example starts."""
    keys: list[_Key] = []
    for number, line in enumerate(lines):
        if not (found := _LINE.fullmatch(line)):
            continue
        margin, mark, inner, dash, name, rest = found.groups("")
        if (
            mark
            and rest
            and not re.fullmatch(r"[\[{].*" if field_of((name,)) not in CLASSES else r"\S+", rest)
            and field_of((name,))
        ):
            continue  # a sentence about the value
        column = len(margin) + len(inner)
        keys = [each for each in keys if mark or not each.is_comment]
        # An example may stand in the column of the empty key that it is for.
        while keys and (
            keys[-1].column > column
            or (keys[-1].column == column and not _is_example_of(keys[-1], name, bool(dash), bool(mark)))
        ):
            keys.pop()
        if dash:
            keys.append(_Key(column + 1, 0, bool(mark)))
        keys.append(_Key(column + len(dash), name, bool(mark), rest in ("{}", "[]")))
        below = re.match(r" *#+ *(- \w+:|\w+Affinity:)", "".join(lines[number + 1 : number + 2]))
        if mark or below:
            yield tuple(each.step for each in keys), number + 1, below[1] if below else rest


def _is_example_of(key: _Key, name: str, is_entry: bool, is_comment: bool) -> bool:
    return is_entry or (
        is_comment and key.is_empty and not key.is_comment and not field_of((key.step,)) and name != key.step
    )


def _in_tables(lines: list[str]) -> Iterator[tuple[ValuePath, int, str]]:
    for number, line in enumerate(lines, 1):
        if found := _ROW.match(line):
            steps = re.findall(r"\[\w*\]|\w+", found[1])
            default = re.search(r"`(\[\]|\{\})`", found[2])
            yield tuple(0 if each[0] == "[" else each for each in steps), number, default[1] if default else ""
