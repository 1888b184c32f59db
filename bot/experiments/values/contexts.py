"""The conditions under which the templates print a probed value."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from bot.experiments.modes import Mode, mode_for, tested_paths
from bot.experiments.runner import VariantRunner
from bot.experiments.values.probes import Probe
from bot.gotemplate.analysis import TextSpan, Use
from bot.gotemplate.symbols import ANY, Guard
from bot.model.rendering import ValuePath
from bot.support import values

_LINE_START = re.compile(r"\s*\n( *)(- )?")
_MODES = 4
_CONTEXTS = 200


def printing_uses(runner: VariantRunner, probe: Probe) -> list[Use]:
    return runner.analysis.printing(probe.path)


def modes_of(runner: VariantRunner, probe: Probe) -> list[Mode]:
    """The modes that bring out another place where the value is printed, or text that would follow it."""
    fixed = {probe.path: probe.setting()}
    found: dict[str, Mode] = {}
    for guards in islice(dict.fromkeys(_contexts(runner, probe, exact=True)), _CONTEXTS):
        if len(found) < _MODES and (mode := mode_for(runner, guards, fixed)):
            found.setdefault(repr(mode.settings), mode)
    return list(found.values())


def probe_signature(runner: VariantRunner, probes: Iterable[Probe]) -> object:
    """A key that is equal for variants which print their placement values alike, so that one is probed for all."""
    analysis = runner.analysis
    relevant: set[ValuePath] = set()
    for probe in probes:
        if not analysis.complete or {ANY, probe.path[-1]} & analysis.unresolved:
            return runner
        relevant |= runner.memo.get(("deciding", probe.path), partial(_deciding_paths, runner, probe))
    known = sorted({path[: path.index(ANY)] if ANY in path else path for path in relevant}, key=repr)
    return repr([(path, values.get(runner.values, path)) for path in known]), tuple(
        each.key for each in runner.baseline.workloads
    )


def _deciding_paths(runner: VariantRunner, probe: Probe) -> set[ValuePath]:
    guards = {guard for some in _contexts(runner, probe, exact=False) for guard in some}
    return {probe.path, *tested_paths(guards)}


def _contexts(runner: VariantRunner, probe: Probe, exact: bool) -> Iterator[tuple[Guard, ...]]:
    """The guards of each place that prints the value; unless `exact`, of those that print what holds it too."""
    for use in printing_uses(runner, probe):
        if not exact or len(use.path) >= len(probe.path):
            yield use.place.guards
            following = runner.memo.get(
                (use.place.top.name, use.place.template.name, use.line, probe.field),
                partial(_continuations, runner, use, probe.field),
            )
            yield from (use.place.guards + each.place.guards for each in following)


def _continuations(runner: VariantRunner, use: Use, field: str) -> list[TextSpan]:
    """Text that can directly follow a placement block, and is indented to continue what stood before the block."""
    own = [
        each
        for each in runner.analysis.spans_of(use.place.top.name)
        if each.place.template is use.place.template and not each.is_action
    ]
    before = [each.text for each in own if each.first <= use.line]
    key = re.search(rf"(?m)^( *){field}:\s*\Z", before[-1][-200:]) if before else None
    found = []
    started: list[tuple[Guard, ...]] = []
    for span in (each for each in own if each.first > use.line) if key else ():
        guards, start = span.place.guards, _LINE_START.match(span.text)
        if key and start and not any(guards[: len(each)] == each for each in started):
            if len(start[1]) > len(key[1]) or start[2]:
                found.append(span)
            started.append(guards)
    return found
