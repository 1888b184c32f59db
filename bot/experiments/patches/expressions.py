"""Propose to change which value a template's actions read, or which labels they print."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from bot.experiments.objects import parts_of
from bot.experiments.patches.editing import ValuesFile
from bot.experiments.patches.templates import end_of_entry
from bot.experiments.runner import VariantRunner
from bot.gotemplate.analysis import Use
from bot.gotemplate.fields import field_of
from bot.model.patches import LineEdit, Proposal
from bot.model.rendering import ValuePath
from bot.placement.pod.workloads import Workload
from bot.support.values import dotted

_INCLUDE = re.compile(r'include +"[^"]+" +[$.]\w*(?= *\| *n?indent)')


def from_root(runner: VariantRunner, path: ValuePath) -> Iterator[Proposal]:
    uses = runner.full_analysis.rootless(path)
    return _on_lines_of(runner, uses, lambda line: re.sub(r"(?<![\w$)])\.Values\b", "$.Values", line))


def with_old_name(runner: VariantRunner, old: ValuePath, new: ValuePath) -> Iterator[Proposal]:
    """A proposal in which the old value wins where it is set. Its sections may be gone, so each gets parentheses."""

    def either(found: re.Match[str]) -> str:
        former = f"{found[1]}.Values.{old[0]}"
        for step in old[1:]:
            former = f"({former}).{step}"
        return f"({former} | default {found[0]})"

    read = re.compile(rf"([$\w.]*)\.Values\.{re.escape(dotted(new))}(?![\w.])")
    uses = (use for use in runner.analysis.uses if use.path == new)
    return _on_lines_of(runner, uses, lambda line: read.sub(either, line))


def testing_itself(document: ValuesFile, at: int, path: ValuePath, tested: str) -> Iterator[Proposal]:
    """A proposal to test the printed value, where the condition right above it tests another placement value."""
    condition = re.compile(rf"(\bif +\$?\.Values\.){re.escape(tested)}(?= *-?\}}\}})")
    for number in range(max(at - 2, 0), at + 1) if field_of(tuple(tested.split("."))) else ():
        line = condition.sub(lambda found: found[1] + dotted(path), document.lines[number])
        if line != document.lines[number]:
            yield Proposal((LineEdit(document.file, number, number + 1, (line,)),))


def without_labels(runner: VariantRunner, workload: Workload, keys: tuple[str, ...]) -> Iterator[Proposal]:
    """A proposal to drop the labels from the workload's `matchLabels`. Its pods keep them."""
    spans, _, own = parts_of(runner, workload)
    if not (spans and (file := spans[0].place.top.file)):
        return
    lines = ValuesFile(runner.tree, file).lines
    for first in [at - 1 for at in own if lines[at - 1].lstrip().startswith("matchLabels:")][:1]:
        end, names = end_of_entry(lines, first), " ".join(map(json.dumps, keys))
        kept = [line for line in lines[first:end] if line.partition(":")[0].strip(" \"'") not in keys]
        if len(kept) == end - first:
            kept = [_INCLUDE.sub(rf"omit (\g<0> | fromYaml) {names} | toYaml", each) for each in kept]
        yield Proposal((LineEdit(file, first, end, tuple(kept)),))


def _on_lines_of(runner: VariantRunner, uses: Iterable[Use], change: Callable[[str], str]) -> Iterator[Proposal]:
    edits = []
    for file, number in dict.fromkeys((use.place.template.file, use.line) for use in uses):
        if file and change(line := ValuesFile(runner.tree, file).lines[number - 1]) != line:
            edits.append(LineEdit(file, number - 1, number, (change(line),)))
    if edits:
        yield Proposal(tuple(edits))
