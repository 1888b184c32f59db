"""Turn the probes of all variants into faults of values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bot.experiments.runner import VariantRunner
from bot.experiments.values.borrowed import borrowed
from bot.experiments.values.contexts import printing_uses, probe_signature
from bot.experiments.values.hindrances import hindered
from bot.experiments.values.probes import MARK, Catalogue, Probe
from bot.experiments.values.probing import Results, probe_all, probe_switched
from bot.experiments.values.results import ProbeFailure
from bot.experiments.values.unread import unread, unread_presets
from bot.gotemplate import conditions
from bot.gotemplate.fields import field_of, spec_field
from bot.model.facts import Reach, Symptom, ValueFault
from bot.model.rendering import FileRole, Rendering, ValuePath
from bot.model.review import Location
from bot.placement.pod.constraints import Placement
from bot.placement.pod.parsing import AFFINITIES, labels
from bot.placement.pod.printing import field_value
from bot.placement.pod.workloads import Workload
from bot.render.manifests.documents import documents
from bot.support import parallel, values


class ProbedValues(NamedTuple):
    faults: list[tuple[VariantRunner, ValueFault]]  # each with the variant in which it was seen
    reach: dict[ValuePath, Reach]


def probe_values(runners: Sequence[VariantRunner]) -> ProbedValues:
    """What becomes of the placement values of those variants."""
    reach: dict[ValuePath, Reach] = {}
    return ProbedValues(list(_faults(runners, reach)), reach)


def read_values(runner: VariantRunner) -> tuple[ValuePath, ...] | None:
    """What the templates print, and the placement values that they test. None if that is not known in full."""
    analysis = runner.analysis
    if not analysis.complete or any(field_of((name,)) for name in analysis.unresolved):
        return None
    read = dict.fromkeys(use.path for use in analysis.uses if use.printed or field_of(use.path))
    return (*read, *(runner.templating.missing if runner.templating else ()))


def _note_reach(runner: VariantRunner, results: Results, reach: dict[ValuePath, Reach]) -> None:
    for probe, result in results.arrivals.items():
        if result.reached:
            known = reach.get(probe.path) or Reach(
                probe.field, (), _reader(runner, probe, result.reached[0]), probe.is_declared
            )
            reach[probe.path] = known._replace(workloads=(*known.workloads, *result.reached))


def _faults(
    runners: Sequence[VariantRunner], reach: dict[ValuePath, Reach]
) -> Iterator[tuple[VariantRunner, ValueFault]]:
    catalogue = Catalogue()
    plans = {runner: catalogue.of(runner) for runner in runners if runner.templating}
    kinds = {runner: probe_signature(runner, plans[runner]) if len(plans) > 1 else runner for runner in plans}
    probed = set({kinds[runner]: runner for runner in reversed(plans)}.values())
    plans = {runner: plan for runner, plan in plans.items() if runner in probed}
    results = dict(zip(plans, parallel.each(lambda runner: probe_all(runner, plans[runner]), plans), strict=True))
    homes = {probe: runner for runner in reversed(plans) for probe in plans[runner]}
    silent = {
        probe
        for probe in homes
        if all(_is_silent(probe, results[runner]) for runner in plans if probe in plans[runner])
    }
    for runner in runners:
        yield from ((runner, fault) for fault in unread_presets(runner))
    for runner in plans:
        yield from ((runner, fault) for fault in borrowed(runner))
        own = [probe for probe in plans[runner] if homes[probe] is runner and probe in results[runner].arrivals]
        switched = probe_switched(runner, own)
        results[runner].failures |= switched.failures
        _note_reach(runner, results[runner], reach)
        _note_reach(runner, switched, reach)
        for probe in (each for each in own if each in silent and each.is_declared):
            # One that the chart does not declare is a slip of each file that sets it.
            layers = [probe.layer] if probe.layer.role is FileRole.DEFAULTS else catalogue.setters[probe.path].values()
            yield from ((runner, fault) for each in layers for fault in unread(runner, replace(probe, layer=each)))
        for probe in own:
            if probe not in results[runner].failures:
                yield from ((runner, fault) for fault in hindered(runner, probe, probe in silent))
    for probe in homes:
        if seen_in := [runner for runner in plans if probe in results[runner].failures]:
            first = seen_in[0]
            yield first, _failed(first, probe, results[first].failures[probe], runners, first is not homes[probe])
        elif any(probe in each.arrivals for each in results.values()):
            yield from _missed(probe, results)
        else:
            yield homes[probe], probe.fault(Symptom.UNPROVEN, silent=True)


def unmatched_patches(rendering: Rendering) -> Iterator[ValueFault]:
    """A fault for each Kustomize patch or post-renderer that sets placement on no object."""
    for target, field, location in rendering.unmatched_patches:
        named = ", ".join(f"{key}: {value}" for key, value in sorted(labels(target).items()))
        yield ValueFault((field,), field, Symptom.PATCH_MATCHES_NOTHING, (named,), location, set_in=named)


def _is_silent(probe: Probe, results: Results) -> bool:
    return probe in results.arrivals and not results.arrivals[probe].seen


def _failed(
    runner: VariantRunner, probe: Probe, failure: ProbeFailure, runners: Sequence[VariantRunner], name_variant: bool
) -> ValueFault:
    readers = (use for use in printing_uses(runner, probe) if use.place.template.file)
    uses = sorted(readers, key=lambda use: len(use.path) < len(probe.path))  # those of what holds the value come last
    use = next((each for each in uses if each.place.top.name == failure.template), next(iter(uses), None))
    location = failure.location or (Location(use.place.template.file or "", use.line) if use else None)
    names = (re.sub(rf"{MARK}\w+", "example", each) for each in failure.names)
    seen_with = (*failure.seen_with, runner.variant.name) if name_variant else failure.seen_with
    rejected = any(
        failure.workload and each.key == failure.workload.key and each.problems and values.get(other.values, probe.path)
        for other in runners
        for each in other.baseline.workloads
    )
    return probe.fault(
        failure.symptom,
        names,
        location=location,
        workload=failure.workload,
        seen_with=seen_with,
        lacks_root=bool(runner.analysis.rootless(probe.path)),
        silent=rejected,
    )


def _missed(probe: Probe, results: dict[VariantRunner, Results]) -> Iterator[tuple[VariantRunner, ValueFault]]:
    """A fault for each workload that a working value does not reach, and that no other value serves."""
    landed = {runner: each.arrivals[probe] for runner, each in results.items() if probe in each.arrivals}
    reached = {
        str(workload): (runner, workload) for runner, result in reversed(landed.items()) for workload in result.reached
    }
    told: set[str] = set()
    for runner, result in landed.items() if reached else ():
        served = results[runner].served(spec_field(probe.field))
        here = runner.once("by name", partial(_by_name, runner))
        # In another values file, the same place in a list may be another workload's.
        is_other_entry = bool(result.reached) and any(isinstance(step, int) for step in probe.path)
        for name, (home, workload) in reached.items():
            if not (name in served or told or is_other_entry) and _is_dropped(runner, probe, workload, here.get(name)):
                told.add(name)
                variants, at = (home.variant.name, runner.variant.name), _reader(runner, probe, workload)
                yield runner, probe.fault(Symptom.DROPPED_IN_VARIANT, variants, location=at, workload=workload)
        if (
            probe.is_declared
            and len(probe.path) == 1
            and probe.field in ("nodeSelector", "tolerations")
            and result.reached
        ):
            for name, workload in here.items():
                if (
                    name not in served
                    and name not in reached
                    and name not in told
                    and _has_no_value(runner, probe, workload)
                ):
                    told.add(name)
                    # A workload with placement of its own is likely meant to stand apart.
                    is_apart = workload.placement != Placement()
                    yield runner, probe.fault(Symptom.MISSES_WORKLOAD, workload=workload, silent=is_apart)


def _by_name(runner: VariantRunner) -> dict[str, Workload]:
    return {str(each): each for each in runner.baseline.workloads}


def _is_dropped(runner: VariantRunner, probe: Probe, workload: Workload, twin: Workload | None) -> bool:
    if twin is None:
        # Without its placement fields, a custom resource may not be recognised as a workload.
        named = re.compile(
            rf"(?ms)^kind: *{re.escape(workload.kind)}\s.*\bname: *[\"']?{re.escape(workload.name)}(?![\w.-])"
        )
        texts = (text for text, template in documents(runner.baseline.text) if template == workload.template)
        return not workload.native and any(map(named.search, texts))
    field = spec_field(probe.field)
    fields = AFFINITIES if field == "affinity" else (field,)
    unset = not (
        twin.priority_class if field == "priorityClassName" else any(map(partial(field_value, twin.placement), fields))
    )
    return twin.template == workload.template and unset and not _is_fed(runner, probe, twin)


def _is_fed(runner: VariantRunner, probe: Probe, workload: Workload) -> bool:
    """Whether another value, declared or not, would be printed into that field as things stand."""
    return any(
        use.printed
        and use.path != probe.path
        and field_of(use.path) == probe.field
        and conditions.satisfying(use.place.guards, runner.values, {use.path: probe.setting()}) == {}
        for use in runner.analysis.uses_of(workload.template)
    )


def _has_no_value(runner: VariantRunner, probe: Probe, workload: Workload) -> bool:
    if not workload.native or "/charts/" in workload.template or workload.is_daemon:
        return False
    uses = runner.analysis.uses_of(workload.template)
    return not any(field_of(use.path) == probe.field for use in uses)


def _reader(runner: VariantRunner, probe: Probe, workload: Workload) -> Location | None:
    uses = (use for use in printing_uses(runner, probe) if use.place.top.name == workload.template)
    return next((Location(use.place.template.file, use.line) for use in uses if use.place.template.file), None)
