"""The settings under which a template prints something, and how few renders can cover them all."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from bot.experiments.runner import VariantRunner
from bot.gotemplate import conditions
from bot.gotemplate.conditions import Settings
from bot.gotemplate.symbols import Guard, paths
from bot.model.facts import ValuePath

K = TypeVar("K", bound=Hashable)

_DEMANDS = 6


class Mode(NamedTuple):
    settings: Settings
    tested: frozenset[ValuePath]  # every value that its conditions look at, flipped or not

    def allows(self, other: Settings) -> bool:
        return all(
            self.settings.get(path, self) == other[path] for path in other.keys() & (self.tested | self.settings.keys())
        )


def mode_for(runner: VariantRunner, guards: tuple[Guard, ...], fixed: Settings | None = None) -> Mode | None:
    """The mode in which the guards hold. None if they hold already, or cannot be made to."""
    settings = conditions.satisfying(guards, runner.values, fixed)
    return Mode(settings, frozenset(tested_paths(guards))) if settings else None


def grouped(wanted: Iterable[tuple[K, Mode]]) -> list[tuple[Settings, list[tuple[K, Mode]]]]:
    """The modes in groups that can share a render, since none flips a value that another depends on."""
    groups: list[tuple[Mode, list[tuple[K, Mode]]]] = []
    for key, mode in wanted:
        for index, (total, members) in enumerate(groups):
            if total.allows(mode.settings) and mode.allows(total.settings):
                groups[index] = (
                    Mode(total.settings | mode.settings, total.tested | mode.tested),
                    [*members, (key, mode)],
                )
                break
        else:
            groups.append((mode, [(key, mode)]))
    return [(total.settings, members) for total, members in groups]


def with_required_values(runner: VariantRunner) -> VariantRunner:
    """The runner with the values that `required` and `fail` ask for, as far as they can be worked out."""
    for _ in range(_DEMANDS):
        failure = runner.baseline.failure
        if not failure:
            break
        demands = [
            each.guard for each in runner.full_analysis.required_values if each.message.strip() in failure.message
        ]
        ways = (conditions.satisfying([guard], runner.values, runner.switches) for guard in demands)
        if not (settings := next(filter(None, ways), None)):
            break
        runner = runner.switched(settings)
    return runner


def tested_paths(guards: Iterable[Guard]) -> Iterator[ValuePath]:
    return (path for guard in guards for path in paths(guard.condition))
