"""Find the line that causes a fault, and follow lines from base to head."""

from functools import lru_cache

from bot.experiments.causes.locating import entries_with, locate, overriding_line, workload_line
from bot.model.review import Location
from bot.review.examine import Comparison, Examined
from bot.review.run_rules import MergedFault
from bot.review.sides import Side
from bot.rules.base import Clue


def location_of(merged: MergedFault, side: Examined, comparison: Comparison) -> Location:
    """The line to edit. Finding it can take a render."""
    fault, facts = merged.lead
    assert facts
    runner, where, workload = side.runner(facts), fault.where, fault.workload
    if isinstance(where, Location):
        is_guess = merged.rule.on_failures and facts.failure_alone and not facts.failure_alone.exact
        return _changed_line_near(where, comparison) if is_guess else where
    if workload is None:
        return runner.source.anchor(runner.variant)
    if isinstance(where, Clue):
        if where.text == where.field and (line := overriding_line(runner, workload, where.field)):
            return line
        if match := locate(runner, workload, where.field, where.text, where.near):
            return match.location
        # Values that the config states inline are in no file of the source.
        if stated := [at for _, at in entries_with(runner, where.text) if at and at.path == comparison.policy.path]:
            return stated[-1]
    return workload_line(runner, workload)


def is_same_line(comparison: Comparison, old: MergedFault, new: MergedFault) -> bool:
    """Whether a fault at base and one at head are caused by one line, which may have moved."""
    first, second = location_of(old, comparison.base, comparison), location_of(new, comparison.head, comparison)
    names = [source.name for source in (comparison.pair.before, comparison.pair.after) if source]
    if first.path.removeprefix(names[0]) != second.path.removeprefix(names[-1]):
        return False
    sides = comparison.sides
    return _kept_lines(_read(sides.base, first.path), _read(sides.head, second.path)).get(second.line) == first.line


def _changed_line_near(guess: Location, comparison: Comparison) -> Location:
    old, new = (_read(side, guess.path) for side in (comparison.sides.base, comparison.sides.head))
    kept, lines = _kept_lines(old, new), range(1, len(new.splitlines()) + 1)
    return guess._replace(line=min(lines, key=lambda line: (line in kept, abs(line - guess.line)), default=1))


@lru_cache(maxsize=16)
def _kept_lines(old: bytes, new: bytes) -> dict[int, int]:
    """For each line of `new` that `old` has too, its number in `old`."""
    from difflib import SequenceMatcher

    before, after = ([line.strip() for line in data.splitlines()] for data in (old, new))
    blocks = SequenceMatcher(None, before, after).get_matching_blocks()
    return {now + step: was + step for was, now, size in blocks for step in range(1, size + 1)}


def _read(side: Side | None, path: str) -> bytes:
    return side.context.tree.read(path) if side and side.context.tree.exists(path) else b""
