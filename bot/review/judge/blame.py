"""Find the edit that brings a new fault about, where the line that suffers was left alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from bot.experiments.observe import Observation
from bot.model.facts import AnyFacts
from bot.model.review import Location
from bot.placement import KUBERNETES
from bot.render.manifests.files import content
from bot.review.judge.examine import Comparison, examine
from bot.review.judge.rules import Faults, MergedFault
from bot.review.select.sides import Sides
from bot.sources.contents import contents_of

_EDITS_UNDONE = 6
_WORD = re.compile(r"[\w.-]{2,}")
_SAYS_NOTHING = re.compile(rb"\s*(#.*\s*)?")


class _Edit(NamedTuple):
    """Adjacent lines that the change replaces."""

    path: str
    start: int  # the number of head's lines above it
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]

    def weight(self, words: set[str]) -> int:
        """How many of the words it adds or removes."""
        return len(words & (_words(b"".join(self.removed)) ^ _words(b"".join(self.added))))

    def line(self, words: set[str]) -> Location:
        """Its most telling line. Where it only removes lines, the one above the gap."""
        lines = (at for at, line in enumerate(self.added) if not _SAYS_NOTHING.fullmatch(line))
        new, held = words - _words(b"".join(self.removed)), list(map(_words, self.added))
        best = max(lines, key=lambda at: (len(new & held[at]), len(words & held[at])), default=-1)
        return Location(self.path, max(self.start + best + 1, 1))


def edited_line(merged: MergedFault, suffering: Location, comparison: Comparison) -> Location | None:
    """None if the change touches the suffering line itself, or if no one edit can be told to be the cause."""
    (fault, facts), (pair, sides, *_), rule = merged.lead, comparison, merged.rule
    if not (facts and sides.base and pair.before and suffering.line) or rule.on_failures:
        return None
    if _is_touched(sides, suffering) or (pair.touched and (rule.needs or rule.by_line)):
        return None  # an experiment has shown which line to edit
    written = content(sides.head.context.tree, suffering.path).splitlines()[suffering.line - 1 : suffering.line]
    named = re.findall(r"`([^`]*)`", " ".join([fault.text(), fault.reason, fault.detail, fault.advice]))
    words = _words(b" ".join([*written, *(each.encode(errors="replace") for each in (fault.subject, *named))]))

    def ranked(files: Iterable[str]) -> list[_Edit]:
        edits = (each for file in sorted(sides.head.changed.intersection(files)) for each in _edits_of(sides, file))
        return sorted(edits, key=lambda each: (-each.weight(words), abs(each.start - suffering.line)))

    read = set(pair.source.files(facts.variant))
    inventories = {file for each in facts.clusters if each.name in merged.clusters for file in each.files}
    own, outside = ranked(read if pair.touched else ()), ranked(inventories) or ranked(sides.head.changed - read)
    if len(own + outside) == 1:
        return (own + outside)[0].line(words)
    for edit in own[:_EDITS_UNDONE]:
        faults = comparison.head.runner(facts).once(edit, partial(_faults_without, edit, facts, comparison))
        if faults is not None and merged.key not in faults:
            return edit.line(words)
    return outside[0].line(words) if outside and outside[0].weight(words) else None


def _faults_without(edit: _Edit, facts: AnyFacts, comparison: Comparison) -> Faults | None:
    """The faults of the variant with the edit undone. None if it does not render so."""
    runner, side = comparison.head.runner(facts), comparison.sides.head
    lines = content(runner.tree, edit.path).splitlines(keepends=True)
    lines[edit.start : edit.start + len(edit.added)] = edit.removed
    rendering = runner.render(patch={edit.path: b"".join(lines)})
    if rendering.failure:
        return None
    facts = replace(facts, workloads=rendering.workloads, effective_workloads=rendering.workloads)
    if facts.variant.scheduler == KUBERNETES:
        contents = contents_of(runner.source, rendering, runner.tree)
        facts = replace(facts, workloads=contents.workloads, effective_workloads=contents.installed, own=contents.state)
    return examine(Observation((facts,)), side, comparison.policy, comparison.base.variants).faults


def _is_touched(sides: Sides, place: Location) -> bool:
    edits = _edits_of(sides, place.path) if place.path in sides.head.changed else ()
    return any(each.start < place.line <= each.start + len(each.added) for each in edits)


def _edits_of(sides: Sides, path: str) -> tuple[_Edit, ...]:
    old, new = (content(side.context.tree, path) if side else b"" for side in (sides.base, sides.head))
    return _edits(path, old, new) if new and b"\0" not in new else ()


@lru_cache(maxsize=64)
def _edits(path: str, old: bytes, new: bytes) -> tuple[_Edit, ...]:
    """The edits of a file, but for those to comments and blank lines."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    edits = (_Edit(path, c, tuple(before[a:b]), tuple(after[c:d])) for a, b, c, d in _differences(before, after))
    return tuple(each for each in edits if not all(map(_SAYS_NOTHING.fullmatch, each.removed + each.added)))


def _differences(old: list[bytes], new: list[bytes]) -> Iterator[list[int]]:
    """The bounds of each. The matcher is slow on a large file, so it gets only the part that differs."""
    before, after = ([line.rstrip() for line in each] for each in (old, new))
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    matcher = SequenceMatcher(None, before[start : len(before) - end], after[start : len(after) - end])
    return ([start + each for each in bounds] for tag, *bounds in matcher.get_opcodes() if tag != "equal")


def _shared_start(one: list[bytes], other: list[bytes]) -> int:
    return sum(takewhile(bool, map(bytes.__eq__, one, other)))


def _words(text: bytes) -> set[str]:
    return set(_WORD.findall(text.decode(errors="replace")))
