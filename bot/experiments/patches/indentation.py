"""Propose the indentation that puts a placement field, and what it holds, where Kubernetes reads them."""

import re
from collections.abc import Iterator

from bot.experiments.patches.editing import Document, indent_of
from bot.experiments.patches.templates import end_of_entry
from bot.model.patches import LineEdit, Proposal
from bot.support.regex import regex

_INDENT = regex(r"\b(n?indent) +(\d+)")
_OPENS = regex(r"\s*\{\{-?\s*(if|with)\b[^{]*\}\}\s*")
_CLOSES = regex(r"\s*\{\{-?\s*end\s*-?\}\}\s*")
_NEARBY = 4


def reindented(document: Document, at: int, field: str) -> Iterator[Proposal]:
    """Proposals for the field at or near that line: in the column of `containers`, and in the column that it has."""
    lines, key = document.lines, re.compile(rf" *{field}:")
    nearby = (*range(at, max(at - _NEARBY, -1), -1), *range(at + 1, min(at + _NEARBY, len(lines))))
    if (start := next((number for number in nearby if key.match(lines[number])), None)) is None:
        return
    end = end_of_entry(lines, start)
    if end == start + 1 and end < len(lines) and lines[start].rstrip().endswith(":"):
        end += 1  # its content is indented too little to count as a part of it
    containers = [number for number, line in enumerate(lines) if re.match(r" *containers:", line)]
    nearest = sorted(containers, key=lambda number: abs(number - start))[:1]
    for column in dict.fromkeys([*(indent_of(lines[number]) for number in nearest), indent_of(lines[start])]):
        first, last, shift = start, end, column - indent_of(lines[start])
        if (
            shift
            and first
            and last < len(lines)
            and _OPENS.fullmatch(lines[first - 1])
            and _CLOSES.fullmatch(lines[last])
        ):
            first, last = first - 1, last + 1
        block = [_shifted(line, shift) for line in lines[first:last]]
        block[start - first : end - first] = _with_content_under_key(block[start - first : end - first], column + 2)
        if block != lines[first:last]:
            yield Proposal((LineEdit(document.file, first, last, tuple(block)),))


def _shifted(line: str, shift: int) -> str:
    margin = indent_of(line)
    moved = " " * max(margin + shift, 0) + line[margin:] if margin or not line.startswith("{{") else line
    return _INDENT.sub(lambda found: f"{found[1]} {max(int(found[2]) + shift, 0)}", moved) if line.strip() else line


def _with_content_under_key(entry: list[str], column: int) -> list[str]:
    """The entry with its one action printed as YAML in that column, or its one line of YAML moved there."""
    key, _, rest = entry[0].partition(":")
    content = [line.strip() for line in (rest, *entry[1:]) if line.strip()]
    if len(content) != 1:
        return entry
    action = re.fullmatch(r"\{\{-?\s*([^{}]*?)\s*-?\}\}", content[0])
    if action is None or re.search(r"toJson|quote", content[0]):
        return entry if rest.strip() else [entry[0], " " * column + content[0]]
    pipeline = re.sub(r"\s*\|\s*n?indent +\d+", "", action[1])
    if re.fullmatch(r"[$.][\w.$]*", pipeline):
        pipeline = f"toYaml {pipeline}"
    printed = f"{{{{- {pipeline} | nindent {column} }}}}"
    return [f"{key}: {printed}"] if rest.strip() else [entry[0], " " * column + printed]
