"""The settings under which a template prints something, and how few renders can cover them all."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from bot.experiments.runner import VariantRunner
from bot.gotemplate import conditions
from bot.gotemplate.conditions import Settings
from bot.gotemplate.symbols import ANY, Guard, paths
from bot.model.rendering import ValuePath
from bot.placement.pod.constraints import FILLER
from bot.support import values

K = TypeVar("K", bound=Hashable)


class Mode(NamedTuple):
    settings: Settings
    tested: frozenset[ValuePath]  # every value that its conditions look at, flipped or not


def mode_for(runner: VariantRunner, guards: tuple[Guard, ...], fixed: Settings | None = None) -> Mode | None:
    """The mode in which the guards hold. None if they hold already, or cannot be made to."""
    settings = conditions.satisfying(guards, runner.values, fixed)
    return Mode(shaped(runner, settings), frozenset(tested_paths(guards))) if settings else None


def grouped(wanted: Iterable[tuple[K, Mode]]) -> list[tuple[Settings, list[tuple[K, Mode]]]]:
    """The modes in groups that can share a render, since none flips a value that another depends on."""
    groups: list[tuple[Settings, set[ValuePath], list[tuple[K, Mode]]]] = []
    for key, mode in wanted:
        for settings, tested, members in groups:
            # A value that one sets must be set alike by the other, or else mean nothing to it.
            theirs = (path for path in (*mode.tested, *mode.settings) if path in settings)
            ours = (path for path in mode.settings if path in tested)
            if all(
                path in settings and mode.settings.get(path, mode) == settings[path] for path in chain(theirs, ours)
            ):
                settings |= mode.settings
                tested |= mode.tested
                members.append((key, mode))
                break
        else:
            groups.append((dict(mode.settings), set(mode.tested), [(key, mode)]))
    return [(settings, members) for settings, _, members in groups]


def shaped(runner: VariantRunner, settings: Settings) -> Settings:
    """The settings with each made-up value in the form in which the templates read it."""
    return {path: _shaped(runner, path, value) for path, value in settings.items()}


def _shaped(runner: VariantRunner, path: ValuePath, value: Any) -> Any:
    is_collection = value in ([conditions.ENTRY], {FILLER: conditions.ENTRY})
    if not (is_collection or (value is True and values.get(runner.values, path) is None)):
        return value
    reads = runner.analysis.reads_within(path)
    below = [rest for rest, _ in reads if rest]
    if isinstance(value, list):
        return value if any(rest[1:] for rest in below) else [FILLER]
    if any(rest[0] != ANY for rest in below):
        return {FILLER: FILLER}  # a section, which only has to be there
    if is_collection or below:
        return {FILLER: conditions.ENTRY if any(rest[1:] for rest in below) else FILLER}
    return FILLER if any(printed for _, printed in reads) else value


def tested_paths(guards: Iterable[Guard]) -> Iterator[ValuePath]:
    return (path for guard in guards for path in paths(guard.condition))
