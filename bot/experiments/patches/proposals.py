"""Turn the mend that a rule asks for into edits of the repository's files."""

import re
from collections.abc import Iterator

from bot.experiments.patches.constants import affinity_value, constant_to_value
from bot.experiments.patches.editing import ValuesFile, indent_of
from bot.experiments.patches.shared_use import shared_use
from bot.experiments.patches.templates import CONTAINERS, end_of_entry, printing, value_expression
from bot.experiments.runner import VariantRunner
from bot.gotemplate.analysis import TextSpan
from bot.model.patches import (
    AddAffinity,
    KeepTogether,
    LineEdit,
    MakeValue,
    Mend,
    PrintValue,
    Proposal,
    Recreate,
    Reindent,
    Rename,
    SetNull,
)
from bot.model.rendering import ValuePath
from bot.model.review import Location
from bot.placement.pod.workloads import Workload
from bot.support.errors import FileError

_INDENT = re.compile(r"\b(n?indent) +(\d+)")
_OPENS = re.compile(r"\s*\{\{-?\s*(if|with)\b[^{]*\}\}\s*")
_CLOSES = re.compile(r"\s*\{\{-?\s*end\s*-?\}\}\s*")
_NEARBY = 4


def proposals_for(mend: Mend, runner: VariantRunner, workload: Workload | None, location: Location) -> list[Proposal]:
    """The ways to carry out the mend at that line, the best first. None has been rendered yet."""
    try:
        document, at = ValuesFile(runner.tree, location.path), location.line - 1
        match mend:
            case _ if at >= len(document.lines):
                pass
            case MakeValue() if workload:
                return list(constant_to_value(runner, workload, document, at))
            case AddAffinity(section) if workload:
                return list(affinity_value(runner, workload, section))
            case Recreate() | KeepTogether() if workload:
                return list(shared_use(runner, workload, mend))
            case Rename():
                return list(_renamed(document, at, mend))
            case SetNull(keys):
                return list(_with_nulls(document, at, keys))
            case Reindent(field):
                return list(_reindented(document, at, field))
            case PrintValue(path, field):
                return list(_printed_in_pods(runner, path, field))
    except FileError:
        pass
    return []


def _renamed(document: ValuesFile, at: int, rename: Rename) -> Iterator[Proposal]:
    word = re.compile(rf"(?<![\w./-]){re.escape(rename.old)}(?![\w./-])")
    edits = {
        number: LineEdit(document.file, number, number + 1, (word.sub(rename.new, line),))
        for number, line in enumerate(document.lines)
        if word.search(line) and not line.lstrip().startswith("#")
    }
    if at in edits:
        yield Proposal(tuple(edits.values()) if rename.whole_file else (edits[at],))


def _with_nulls(document: ValuesFile, at: int, keys: tuple[str, ...]) -> Iterator[Proposal]:
    line, entries = document.lines[at], [f"{key}: null" for key in keys]
    if not keys:
        lines = [re.sub(r"\{\s*\}", "null", line, count=1)]
    elif re.search(r":\s*\{", line):
        lines = [re.sub(r"(.*:\s*\{\s*)", lambda found: f"{found[1]}{', '.join(entries)}, ", line, count=1)]
    else:
        below = (each for each in document.lines[at + 1 :] if each.strip() and not each.lstrip().startswith("#"))
        margin = " " * indent_of(next(below, ""))
        lines = [line, *(margin + entry for entry in entries)]
    if lines != [line]:
        yield Proposal((LineEdit(document.file, at, at + 1, tuple(lines)),))


def _reindented(document: ValuesFile, at: int, field: str) -> Iterator[Proposal]:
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


def _printed_in_pods(runner: VariantRunner, path: ValuePath, field: str) -> Iterator[Proposal]:
    """A proposal for the pod specs that lack the field: of the value's section, or of all for a top-level value."""
    analysis, section = runner.analysis, path[:-1]
    edits = []
    for span in analysis.spans:
        top, file = span.place.top, span.place.template.file
        found = None if span.is_action or top.scope or "/tests/" in top.name else CONTAINERS.search(span.text)
        if not (found and file and _lacks(analysis.spans_of(top.name), field)):
            continue
        if section and not any(use.path[: len(section)] == section for use in analysis.uses_of(top.name)):
            continue
        if expression := value_expression(span.place, path):
            at, lines = span.first - 1 + span.text.count("\n", 0, found.start()), ValuesFile(runner.tree, file).lines
            block = printing(lines, len(found[1]), field, expression, is_text=field.endswith("Name"))
            edits.append(LineEdit(file, at, at, tuple(block)))
    if edits:
        yield Proposal(tuple(dict.fromkeys(edits)))


def _lacks(spans: list[TextSpan], field: str) -> bool:
    return not any(f"{field}:" in span.text for span in spans)
