"""The settings under which a template prints something, and how few renders can cover them all."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from bot.experiments.bench import Bench
from bot.experiments.probes import Probe
from bot.gotemplate import conditions
from bot.gotemplate.analysis import Passage, Use
from bot.gotemplate.conditions import Settings
from bot.gotemplate.symbols import ANY, Guard, paths
from bot.model.scene import ValuePath
from bot.support import values

K = TypeVar("K", bound=Hashable)

_MODES = 4
_DEMANDS = 6


class Mode(NamedTuple):
    settings: Settings
    tested: frozenset[ValuePath]  # every value that its conditions look at, flipped or not

    def allows(self, other: Settings) -> bool:
        return all(
            self.settings.get(path, self) == other[path] for path in other.keys() & (self.tested | self.settings.keys())
        )


def mode_for(bench: Bench, guards: tuple[Guard, ...], fixed: Settings | None = None) -> Mode | None:
    """None where the guards hold as the values are, or cannot be made to."""
    settings = conditions.satisfying(guards, bench.values, fixed)
    return Mode(settings, frozenset(_tested(guards))) if settings else None


def grouped(wanted: Iterable[tuple[K, Mode]]) -> list[tuple[Settings, list[tuple[K, Mode]]]]:
    """Modes share a render unless one flips what another depends on."""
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


def printing_uses(bench: Bench, probe: Probe) -> list[Use]:
    return bench.reading.printing(probe.path)


def modes_of(bench: Bench, probe: Probe) -> list[Mode]:
    """Those that bring out another place where the value is printed, or text that would attach to it."""
    fixed = {probe.path: probe.setting()}
    modes = (mode_for(bench, guards, fixed) for guards in _contexts(bench, probe, exact=True))
    return list({repr(mode.settings): mode for mode in modes if mode}.values())[:_MODES]


def likeness(bench: Bench, probes: Iterable[Probe]) -> object:
    """Variants for which this is equal print their placement values alike, so probing one does for all."""
    reading = bench.reading
    relevant: set[ValuePath] = set()
    for probe in probes:
        if not reading.complete or {ANY, probe.path[-1]} & reading.unresolved:
            return bench
        relevant |= {probe.path, *(path for guards in _contexts(bench, probe, exact=False) for path in _tested(guards))}
    known = sorted({path[: path.index(ANY)] if ANY in path else path for path in relevant}, key=repr)
    return repr([(path, values.get(bench.values, path)) for path in known]), tuple(
        each.key for each in bench.baseline.workloads
    )


def with_required_values(bench: Bench) -> Bench:
    """A component that is switched on often refuses to render until more is set."""
    for _ in range(_DEMANDS):
        failure = bench.baseline.failure
        if not failure:
            break
        demands = [each.guard for each in bench.full_reading.demands if each.message.strip() in failure.message]
        ways = (conditions.satisfying([guard], bench.values, bench.switches) for guard in demands)
        if not (settings := next(filter(None, ways), None)):
            break
        bench = bench.switched(settings)
    return bench


def _tested(guards: Iterable[Guard]) -> Iterator[ValuePath]:
    return (path for guard in guards for path in paths(guard.condition))


def _contexts(bench: Bench, probe: Probe, exact: bool) -> Iterator[tuple[Guard, ...]]:
    """The guards of each place that prints the value; unless `exact`, of those that print what holds it too."""
    for use in printing_uses(bench, probe):
        if not exact or len(use.path) >= len(probe.path):
            yield use.place.guards
            following = bench.memo.get((id(use), probe.field), partial(_continuations, bench, use, probe.field))
            yield from (use.place.guards + each.place.guards for each in following)


def _continuations(bench: Bench, use: Use, field: str) -> list[Passage]:
    """Text that can directly follow a placement block, and is indented to continue what stood before the block."""
    own = [
        each
        for each in bench.reading.passages_of(use.place.top.name)
        if each.place.template is use.place.template and not each.is_action
    ]
    before = [each.text for each in own if each.first <= use.line]
    key = re.search(rf"(?m)^( *){field}:\s*\Z", before[-1][-200:]) if before else None
    found = []
    started: list[tuple[Guard, ...]] = []
    for passage in own if key else ():
        guards, start = passage.place.guards, re.match(r"\s*\n( *)(- )?", passage.text)
        if key and start and passage.first > use.line and not any(guards[: len(each)] == each for each in started):
            if len(start[1]) > len(key[1]) or start[2]:
                found.append(passage)
            started.append(guards)
    return found
