"""Find the line that causes a fault, and follow lines from base to head."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from bot.experiments.causes.locating import entries_with, locate, overriding_line, workload_line
from bot.experiments.runner import VariantRunner
from bot.git import Tree
from bot.model.review import Location
from bot.placement.pod.workloads import Workload
from bot.review.judge.examine import Comparison, Examined
from bot.review.judge.rules import MergedFault
from bot.review.select.sides import Side, Sides
from bot.rules.base import Clue
from bot.scheduling import BaseWorkload
from bot.support.errors import FileError
from bot.support.text import decode

_HUNKS_TRIED = 8
# What YAML refuses on a line by itself: a second key, a tab in the indent, or a quote that is not closed.
_SLIP = re.compile(r"""[ -]*[\w./-]+: +[^\s"'{\[#|>][^#{]*:( |$)| *\t|[^"#{]*"[^"{]*$""")


def location_of(merged: MergedFault, side: Examined, comparison: Comparison) -> Location:
    """The line to edit. Finding it can take a render."""
    fault, facts = merged.lead
    assert facts
    runner, where, workload = side.runner(facts), fault.where, fault.workload
    if isinstance(where, Location):
        is_guess = merged.rule.on_failures and facts.failure_alone and not facts.failure_alone.exact
        return _line_that_breaks(where, runner, comparison.sides) if is_guess else _within_file(where, runner.tree)
    return line_of(runner, workload, where)


def line_of(runner: VariantRunner, workload: BaseWorkload | None, where: Clue | None) -> Location:
    """The line with the clue, or else the workload's own."""
    if workload and where and (line := runner.source.line_of(runner.variant, workload, *where)):
        return line
    if not isinstance(workload, Workload):
        return runner.source.anchor(runner.variant)
    if where:
        if where.text == where.field and (line := overriding_line(runner, workload, where.field)):
            return line
        if match := locate(runner, workload, where.field, where.text, where.near):
            return match.location
        # Values can be stated where a search does not find them: in the config, or as a dotted parameter.
        searched = {layer.file for layer in runner.templating.layers} if runner.templating else set()
        if stated := [at for _, at in entries_with(runner, where.text) if at and at.path not in searched]:
            return stated[-1]
    return workload_line(runner, workload)


def is_same_line(comparison: Comparison, old: MergedFault, new: MergedFault) -> bool:
    """Whether a fault at base and one at head are caused by one line, which may have moved."""
    first, second = location_of(old, comparison.base, comparison), location_of(new, comparison.head, comparison)
    names = [source.name for source in (comparison.pair.before, comparison.pair.after) if source]
    if first.path.removeprefix(names[0]) != second.path.removeprefix(names[-1]):
        return False
    sides = comparison.sides
    return kept_lines(_read(sides.base, first.path), _read(sides.head, second.path)).get(second.line) == first.line


def _within_file(place: Location, tree: Tree) -> Location:
    """Go's templates report an unexpected end at the line after the last."""
    try:
        return place._replace(line=min(place.line, max(len(tree.read(place.path).splitlines()), 1)))
    except FileError:  # that may be the very fault
        return place


def _line_that_breaks(guess: Location, runner: VariantRunner, sides: Sides) -> Location:
    """The changed line without which the variant renders. Helm's YAML errors give only a line of the output."""
    hunks = [
        (path, old, new, opcode)
        for path in runner.source.files(runner.variant)
        if path in sides.head.changed and (old := _read(sides.base, path).splitlines(keepends=True))
        for new in [_read(sides.head, path).splitlines(keepends=True)]
        for opcode in _opcodes(old, new)
        if opcode[0] != "equal"
    ]
    hunks.sort(key=lambda each: (each[0] != guess.path, abs(each[3][3] - guess.line)))
    path, lines = guess.path, range(len(_read(sides.head, guess.path).splitlines()))
    is_added = not _read(sides.base, guess.path)
    for file, old, new, (_, first, end, start, stop) in hunks[:_HUNKS_TRIED]:
        undone = b"".join([*new[:start], *old[first:end], *new[stop:]])
        if (len(hunks) == 1 and not is_added) or not runner.render(patch={file: undone}).failure:
            path, lines = file, range(min(start, len(new) - 1), max(stop, min(start + 1, len(new))))
            break
    text = decode(_read(sides.head, path), errors="replace").split("\n")
    best = min(lines, key=lambda at: (not _SLIP.match(text[at]), abs(at + 1 - guess.line)), default=0)
    return Location(path, max(best, 0) + 1)


def _opcodes(old: Sequence[bytes], new: Sequence[bytes]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, old, new).get_opcodes()


@lru_cache(maxsize=16)
def kept_lines(old: bytes, new: bytes) -> dict[int, int]:
    """For each line of `new` that `old` has too, its number in `old`."""
    before, after = ([line.strip() for line in data.splitlines()] for data in (old, new))
    same = (each for each in _opcodes(before, after) if each[0] == "equal")
    return {now + step: was + step for _, was, end, now, _ in same for step in range(1, end - was + 1)}


def _read(side: Side | None, path: str) -> bytes:
    return side.context.tree.read(path) if side and side.context.tree.exists(path) else b""
