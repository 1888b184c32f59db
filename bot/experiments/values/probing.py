"""Set placement values to marks, many in one render, and follow up on those that do not simply arrive."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from bot.experiments import schemas
from bot.experiments.fillers import with_required_values
from bot.experiments.modes import Mode, grouped
from bot.experiments.runner import VariantRunner
from bot.experiments.values.contexts import modes_of, printing_uses
from bot.experiments.values.probes import Probe, has_own_shape
from bot.experiments.values.results import ProbedOutput, ProbeFailure, ProbeResult
from bot.gotemplate import conditions
from bot.gotemplate.analysis import Use
from bot.gotemplate.conditions import Settings
from bot.gotemplate.fields import marked_value, spec_field
from bot.gotemplate.symbols import paths
from bot.model.facts import Symptom
from bot.model.rendering import RenderFailure
from bot.placement.pod.constraints import FILLER
from bot.support import parallel, values, yamlio

# Errors that no shape of the value would avoid. A schema's or a `fail`'s refusal proves nothing.
_CHART_ERROR = re.compile(
    r"YAML parse error|is unreadable|no template|wrong number of args|wrong type for value; expected string"
    r"|at <\$?\.(Values|Release|Chart)\b[^>]*>: (nil pointer|can't evaluate)|can't give argument"
)


class Results:
    """For each probe, where it arrived or how it failed when it was set alone."""

    def __init__(
        self, arrivals: dict[Probe, ProbeResult] | None = None, failures: dict[Probe, ProbeFailure] | None = None
    ) -> None:
        self.arrivals, self.failures = arrivals or {}, failures or {}
        self._served: dict[str, set[str]] = {}

    def served(self, name: str) -> set[str]:
        """The workloads whose field of that name some value reaches. Ask only once all arrivals are in."""
        if name not in self._served:
            arrivals = (each for probe, each in self.arrivals.items() if spec_field(probe.field) == name)
            self._served[name] = {str(workload) for each in arrivals for workload in each.reached}
        return self._served[name]

    def add(self, other: "Results") -> None:
        self.arrivals |= other.arrivals
        self.failures |= other.failures


def probe_all(runner: VariantRunner, probes: Sequence[Probe]) -> Results:
    """The results of the probes. One that the chart refused for reasons that prove nothing has none."""
    # One in an entry that does not exist yet has to wait for the mode that makes the entry.
    waiting = {each: ProbeResult() for each in probes if not _has_holder(runner, each)}
    probes = [each for each in probes if each not in waiting]
    together = {each.path: each.setting() for each in probes}
    # A fallback that has a branch of its own is never printed while the value before it is set.
    fallbacks = [each for each in probes if len(probes) > 1 and _is_shadowed(runner, each, together)]
    batches = [[each for each in probes if each not in fallbacks], fallbacks]
    return _merged([Results(waiting), *parallel.each(lambda batch: _batch(runner, batch), filter(None, batches))])


def _has_holder(runner: VariantRunner, probe: Probe) -> bool:
    entries = (probe.path[: end + 1] for end, step in enumerate(probe.path) if step == FILLER or isinstance(step, int))
    return all(isinstance(values.get(runner.values, each), dict) for each in entries)


def _is_shadowed(runner: VariantRunner, probe: Probe, together: Settings) -> bool:
    guards = (guard for use in printing_uses(runner, probe) for guard in use.place.guards if not guard.holds)
    return any(path != probe.path and path in together for guard in guards for path in paths(guard.condition))


def probe_switched(runner: VariantRunner, probes: Sequence[Probe]) -> Results:
    """Probe values again under the conditions in which the templates print them."""
    wanted = [(probe, mode) for probe in probes for mode in modes_of(runner, probe)]
    return _merged(parallel.each(lambda group: _switched(runner, *group), grouped(wanted)))


def _switched(runner: VariantRunner, settings: Settings, members: list[tuple[Probe, Mode]]) -> Results:
    switched, probes = runner.switched(settings), list(dict.fromkeys(probe for probe, _ in members))
    rendering = switched.probe({each.path: each.setting() for each in probes})
    if not rendering.failure:
        results = _batch(switched, probes, ProbedOutput(switched, rendering))
        results.failures |= {each: failure for each in probes if (failure := _lacks_section(switched, each))}
        return results
    if not switched.baseline.failure:
        return _batch(switched, probes)
    if not (completed := with_required_values(switched)).baseline.failure:
        return _batch(completed, probes)
    # The switches themselves break the render, so find out which.
    distinct = list(dict.fromkeys(repr(mode.settings) for _, mode in members))
    first = set(distinct[: len(distinct) // 2])
    if not first:
        return Results(failures={each: failure for each in probes if (failure := _breaks_as_it_is(completed, each))})
    halves = ([each for each in members if (repr(each[1].settings) in first) == side] for side in (True, False))
    groups = [group for half in halves for group in grouped(half)]
    return _merged(parallel.each(lambda group: _switched(runner, *group), groups))


def _lacks_section(runner: VariantRunner, probe: Probe) -> ProbeFailure | None:
    """The failure of a switched-on template that reads the value through a section which has no default."""
    sections = (probe.path[:end] for end in range(1, len(probe.path)))
    absent = next((each for each in sections if values.get(runner.values, each) is None), None)
    failure = runner.baseline.failure if absent else None
    if not (absent and failure and f"{values.dotted(probe.path)}>: nil pointer" in failure.message):
        return None
    switches = (conditions.describe(_needed(runner, probe)),)
    return ProbeFailure(Symptom.LACKS_SECTION, (values.dotted(absent),), location=failure.location, seen_with=switches)


def _breaks_as_it_is(runner: VariantRunner, probe: Probe) -> ProbeFailure | None:
    """The failure of a switched-on template that renders only once the value's default is cleared."""
    failure = runner.baseline.failure and values.get(runner.values, probe.path) and _breakage(runner.baseline.failure)
    if not failure or runner.trial({probe.path: values.MISSING}).failure:
        return None
    return failure._replace(seen_with=(conditions.describe(_needed(runner, probe)),))


def _merged(results: Sequence[Results]) -> Results:
    total = Results()
    for each in results:
        total.add(each)
    return total


def _batch(runner: VariantRunner, probes: list[Probe], output: ProbedOutput | None = None) -> Results:
    if len(probes) == 1 and output is None:
        return _alone(runner, probes[0])
    if output is None:
        rendering = runner.probe({each.path: each.setting() for each in probes})
        if rendering.failure:
            return _split(runner, probes, rendering.failure)
        output = ProbedOutput(runner, rendering)
    results = Results({probe: output.of(probe) for probe in probes})
    # One probe can push another out of place, so a fault counts only when it shows alone.
    suspects = [probe for probe in probes if results.arrivals[probe].misplaced]
    for probe in suspects:
        del results.arrivals[probe]
    unseen = [probe for probe, result in results.arrivals.items() if not result.seen]
    # A fallback that one action prints in place of another value lands where that one does.
    arrived = (probe for probe, result in results.arrivals.items() if result.reached)
    proven = {_line(use) for probe in arrived for use in printing_uses(runner, probe) if use.path == probe.path}
    hidden = [probe for probe in unseen if _is_live(runner, probe, proven)]
    retries = [[each] for each in suspects] + ([hidden] if 0 < len(hidden) < len(probes) else [])
    results.add(_merged(parallel.each(lambda part: _batch(runner, part), retries)))
    return results


def _split(runner: VariantRunner, probes: list[Probe], failure: RenderFailure) -> Results:
    """The results of probes that fail together. Those in the template that Helm names are parted from the rest."""
    at = failure.location
    uses = {
        probe: [use for use in printing_uses(runner, probe) if at and use.place.template.file == at.path]
        for probe in probes
    }
    on_line = [probe for probe in probes if at and failure.exact and any(use.line == at.line for use in uses[probe])]
    groups = (on_line, [probe for probe in probes if uses[probe]], probes[: len(probes) // 2])
    suspects = next(each for each in groups if 0 < len(each) < len(probes))
    rest = [probe for probe in probes if probe not in suspects]
    return _merged(parallel.each(lambda part: _batch(runner, part), (suspects, rest)))


def _line(use: Use) -> tuple[str, str, int]:
    return use.place.top.name, use.place.template.name, use.line


def _is_live(runner: VariantRunner, probe: Probe, proven: set[tuple[str, str, int]]) -> bool:
    """Whether a line that is not `proven` may print it as the values are, so that only another probe hid it."""
    fixed = {probe.path: probe.setting()}
    return any(
        conditions.satisfying(use.place.guards, runner.values, fixed) == {}
        for use in printing_uses(runner, probe)
        if _line(use) not in proven
    )


def _alone(runner: VariantRunner, probe: Probe) -> Results:
    """The result of one probe by itself. It fails only if no shape that it may be meant to have works."""
    failures: list[ProbeFailure | None] = []
    for shape in [*_shapes(runner, probe), *probe.parts()]:
        rendering = runner.probe({probe.path: shape})
        if (
            rendering.failure
            and not _breakage(rendering.failure)
            and probe.field == "topologySpreadConstraints"
            and isinstance(shape, list)
        ):
            # Some charts insist on the fields that Kubernetes leaves optional, which only the first entry has.
            rendering = runner.probe({probe.path: [shape[0], shape[0] | shape[1]]})
        if rendering.failure:
            is_refused = schemas.is_refusal(rendering.failure)
            failures.append(_refusal(runner, probe) if is_refused else _breakage(rendering.failure, probe))
            continue
        result = ProbedOutput(runner, rendering).of(probe)
        if not result.misplaced and (result.reached or not any(failures)):
            return Results({probe: result})
        failures += result.misplaced[:1]
    failure = failures[0] if failures else None
    is_broken = failure and failure.symptom is Symptom.BREAKS_RENDER
    is_own_shape = not probe.is_standard and has_own_shape(runner, probe.path, probe.field)
    if failure and (is_own_shape or (is_broken and _wakes_section(runner, probe))):
        failure = None
    if failure and runner.switches:
        failure = failure._replace(seen_with=(conditions.describe(_needed(runner, probe)),))
    return Results(failures={probe: failure} if failure else {})


def _wakes_section(runner: VariantRunner, probe: Probe) -> bool:
    """Whether the render fails with any entry in the empty section that the value is in, and not just this one."""
    section = probe.path[:-1]
    is_bare = set(values.get(runner.values, section) or ()) <= {FILLER}
    return is_bare and bool(runner.trial({(*section, "example"): FILLER}).failure)


def _refusal(runner: VariantRunner, probe: Probe) -> ProbeFailure | None:
    """The failure of a value that the schema refuses, if it does so in every form that the templates could print."""
    uses = printing_uses(runner, probe)
    whole = marked_value(probe.field, probe.mark)
    # A template that goes through the entries, or a default with entries, may have a shape of its own in mind.
    if probe.declared or not uses or any(len(use.path) != len(probe.path) for use in uses):
        return None
    objection = schemas.objection(runner, probe.path, whole)
    if not objection or not (isinstance(whole, str) or schemas.objection(runner, probe.path, "")):
        return None
    return ProbeFailure(Symptom.REFUSED, (objection,))


def _shapes(runner: VariantRunner, probe: Probe) -> list[Any]:
    """The probe's shapes, and YAML text too where the comment above its default mentions that."""
    shapes, at = probe.shapes(), probe.layer.locate(probe.path)
    if at and len(shapes) == 1 and not isinstance(shapes[0], str):
        above = reversed(runner.tree.read(at.path).splitlines()[: at.line - 1])
        if any(
            re.search(rb"tpl|string|templat", line)
            for line in takewhile(lambda line: line.lstrip().startswith(b"#"), above)
        ):
            return [*shapes, yamlio.dump(shapes[0])]
    return shapes


def _needed(runner: VariantRunner, probe: Probe) -> Settings:
    """The flipped switches that the readers of this value depend on."""
    tested = {
        path for use in printing_uses(runner, probe) for guard in use.place.guards for path in paths(guard.condition)
    }
    return {path: value for path, value in runner.switches.items() if path in tested} or runner.switches


def _breakage(failure: RenderFailure, probe: Probe | None = None) -> ProbeFailure | None:
    refuses_own_example = probe and probe.is_standard and "can't evaluate field" in failure.message
    if not (refuses_own_example or _CHART_ERROR.search(failure.message)):
        return None
    template = re.search(r"[^\s\"(]+/templates/[^\s:\"]+", failure.message)
    exact = failure.location if failure.exact else None
    cause = re.sub(r"^YAML parse error on .*?: yaml: (line \d+: )?", "invalid YAML: ", failure.message)
    cause = re.sub(r"^\S+ (?=at <)", "", cause)
    return ProbeFailure(Symptom.BREAKS_RENDER, (cause,), None, template[0] if template else "", exact)
