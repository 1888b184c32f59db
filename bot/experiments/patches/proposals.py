"""Turn the mend that a rule asks for into edits of the repository's files."""

import re
from collections.abc import Iterator

from bot.experiments.objects import parts_of, section_of
from bot.experiments.patches.constants import affinity_value, constant_to_value, placement_values
from bot.experiments.patches.editing import ValuesFile, indent_of
from bot.experiments.patches.expressions import from_root, testing_itself, with_old_name, without_labels
from bot.experiments.patches.removals import without_default, without_values
from bot.experiments.patches.shared_use import shared_use
from bot.experiments.patches.templates import CONTAINERS, end_of_entry, printing, value_expression
from bot.experiments.runner import VariantRunner
from bot.git.tree import join
from bot.gotemplate.analysis import TextSpan
from bot.gotemplate.fields import empty_value, field_of
from bot.model.patches import (
    AddAffinity,
    AddPlacement,
    ClearDefault,
    Declare,
    DropLabels,
    Entry,
    KeepOldName,
    KeepTogether,
    LineEdit,
    MakeValue,
    Mend,
    PrintValue,
    Proposal,
    ReadFromRoot,
    Recreate,
    Reindent,
    RemoveTwin,
    RemoveValues,
    Rename,
    SetNull,
    Unguard,
)
from bot.model.rendering import ValuePath
from bot.model.review import Location
from bot.placement.pod.workloads import Workload
from bot.support import values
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
            case MakeValue():
                return list(constant_to_value(runner, workload, document, at))
            case AddPlacement(fields) if workload:
                return list(placement_values(runner, workload, document, at, fields))
            case ReadFromRoot(path):
                return list(from_root(runner, path))
            case Unguard(path, field, tested):
                return [*testing_itself(document, at, path, tested), *_moved(document, at, field)]
            case KeepOldName(old, new):
                return list(with_old_name(runner, old, new))
            case DropLabels(keys) if workload:
                return list(without_labels(runner, workload, keys))
            case Declare(path, field):
                return [Proposal(entries=(_declaration(runner, path, field),))]
            case RemoveValues(paths):
                return list(without_values(runner.tree, document, paths))
            case RemoveTwin(field):
                return list(_without_twin(runner, document, at, field))
            case ClearDefault():
                return list(without_default(runner.tree, document, mend))
            case AddAffinity(section) if workload:
                return list(affinity_value(runner, workload, section))
            case Recreate() | KeepTogether() if workload:
                return list(shared_use(runner, workload, mend))
            case Rename():
                return list(_renamed(document, at, mend))
            case SetNull(keys):
                return list(_with_nulls(document, at, keys))
            case Reindent(field):
                in_place, moved = list(_reindented(document, at, field)), list(_moved(document, at, field))
                return [*in_place[:1], *moved, *in_place[1:]]
            case PrintValue(path, field, template):
                return [*_printed_in_pods(runner, path, field, template), *_before_borrowed(runner, path, field)]
    except FileError:
        pass
    return []


def _declaration(runner: VariantRunner, path: ValuePath, field: str) -> Entry:
    file = join(runner.source.anchor(runner.variant).path, "../values.yaml")
    return Entry(file, path, empty_value(field), f"The pods' {field}.", declares=True)


def _without_twin(runner: VariantRunner, document: ValuesFile, at: int, field: str) -> Iterator[Proposal]:
    """A proposal to remove the field at or near that line, if its pod has the same block and conditions again."""
    lines = document.lines

    def block(entry: range) -> LineEdit:
        edit = _in_column(document, entry, indent_of(lines[entry.start]), with_guard=True)
        return edit._replace(lines=tuple(line.strip() for line in edit.lines))

    def guards(number: int) -> list[object]:
        spans = (each for each in runner.analysis.spans if each.place.template.file == document.file)
        return [each.place.guards for each in spans if each.first <= number + 1 <= each.last and field in each.text]

    if entry := _entry_near(lines, at, field):
        own = block(entry)
        for other in (number for number, line in enumerate(lines) if line == lines[entry.start]):
            is_near = other != entry.start and _containers(lines, other) == _containers(lines, entry.start)
            is_same = block(range(other, end_of_entry(lines, other))).lines == own.lines
            if is_near and is_same and guards(other) == guards(entry.start):
                yield Proposal((own._replace(lines=()),))
                return


def _before_borrowed(runner: VariantRunner, path: ValuePath, field: str) -> Iterator[Proposal]:
    """A proposal to read the value first where its component's template takes that of another component."""
    for workload in runner.baseline.workloads:
        if (section_of(runner, workload),) != path[:-1]:
            continue
        readers = [use for use in parts_of(runner, workload)[1] if field_of(use.path) == field]
        if len({use.path for use in readers}) != 1 or any(use.place.calls for use in readers):
            continue
        if file := readers[0].place.template.file:
            lines = ValuesFile(runner.tree, file).lines
            old = re.compile(rf"(\$?\.Values\.){re.escape(values.dotted(readers[0].path))}(?![\w.])")
            both = rf"(\g<1>{values.dotted(path)} | default \g<0>)"
            numbers = sorted({use.line - 1 for use in readers if old.search(lines[use.line - 1])})
            edits = tuple(LineEdit(file, at, at + 1, (old.sub(both, lines[at]),)) for at in numbers)
            is_declared = values.get(runner.values, path, values.MISSING) is not values.MISSING
            if edits:
                yield Proposal(edits, () if is_declared else (_declaration(runner, path, field),))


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
    lines = document.lines
    if entry := _entry_near(lines, at, field):
        for column in dict.fromkeys(indent_of(lines[each]) for each in [*_containers(lines, entry.start), entry.start]):
            edit = _in_column(document, entry, column, with_guard=column != indent_of(lines[entry.start]))
            if list(edit.lines) != lines[edit.first : edit.end]:
                yield Proposal((edit,))


def _moved(document: ValuesFile, at: int, field: str) -> Iterator[Proposal]:
    """A proposal to move the field at or near that line, with its own condition, to just above `containers`."""
    if entry := _entry_near(document.lines, at, field):
        for to in _containers(document.lines, entry.start):
            edit = _in_column(document, entry, indent_of(document.lines[to]), with_guard=True)
            if to != edit.end:
                yield Proposal((edit._replace(lines=()), edit._replace(first=to, end=to)))


def _entry_near(lines: list[str], at: int, field: str) -> range | None:
    nearby = (*range(at, max(at - _NEARBY, -1), -1), *range(at + 1, min(at + _NEARBY, len(lines))))
    if (start := next((number for number in nearby if re.match(rf" *{field}:", lines[number])), None)) is None:
        return None
    end = end_of_entry(lines, start)
    if end == start + 1 and end < len(lines) and lines[start].rstrip().endswith(":"):
        end += 1  # its content is indented too little to count as a part of it
    return range(start, end)


def _containers(lines: list[str], at: int) -> list[int]:
    """The nearest line with `containers` in the document of that line, if there is one."""
    found = (number for number, line in enumerate(lines) if CONTAINERS.match(line))
    own = (each for each in found if not any(line.startswith("---") for line in lines[min(each, at) : max(each, at)]))
    return sorted(own, key=lambda number: abs(number - at))[:1]


def _in_column(document: ValuesFile, entry: range, column: int, with_guard: bool) -> LineEdit:
    lines, first, last = document.lines, entry.start, entry.stop
    if (
        with_guard
        and first
        and last < len(lines)
        and _OPENS.fullmatch(lines[first - 1])
        and _CLOSES.fullmatch(lines[last])
    ):
        first, last = first - 1, last + 1
    block = [_shifted(line, column - indent_of(lines[entry.start])) for line in lines[first:last]]
    own = slice(entry.start - first, entry.stop - first)
    block[own] = _with_content_under_key(block[own], column + 2)
    return LineEdit(document.file, first, last, tuple(block))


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


def _printed_in_pods(runner: VariantRunner, path: ValuePath, field: str, template: str) -> Iterator[Proposal]:
    """A proposal for the pod specs that lack the field: of the value's section, or of all for a top-level value."""
    analysis, section = runner.analysis, path[:-1]
    edits = []
    for span in analysis.spans_of(template) if template else analysis.spans:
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
