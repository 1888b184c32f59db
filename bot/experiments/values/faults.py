"""Turn the probes of all variants into faults of values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from bot.experiments.patches.editing import renamed_key
from bot.experiments.runner import Bench
from bot.experiments.values.contexts import likeness, printing_uses
from bot.experiments.values.probes import MARK, Catalogue, Probe
from bot.experiments.values.probing import Misfire, Results, probe_all, probe_switched
from bot.gotemplate import conditions
from bot.gotemplate.fields import field_of, spec_field
from bot.gotemplate.symbols import ANY, overlaps
from bot.model.review import Location
from bot.model.scene import FileRole, ValueFault
from bot.placement.constraints import Placement
from bot.placement.printing import field_value
from bot.placement.workloads import Workload
from bot.render.manifests.documents import documents
from bot.support import parallel, values
from bot.support.words import code, listed


def value_faults(benches: Sequence[Bench]) -> Iterator[tuple[Bench, ValueFault]]:
    """`benches` are the variants that render. Each fault comes with the one in which it was seen."""
    catalogue = Catalogue(with_defaults=benches[0].source.owns_defaults())
    plans = {bench: catalogue.of(bench.templating) for bench in benches if bench.templating}
    kinds = {bench: likeness(bench, plans[bench]) if len(plans) > 1 else bench for bench in plans}
    probed = set({kinds[bench]: bench for bench in reversed(plans)}.values())
    plans = {bench: plan for bench, plan in plans.items() if bench in probed}
    results = dict(zip(plans, parallel.each(lambda bench: probe_all(bench, plans[bench]), plans), strict=True))
    homes = {probe: bench for bench in reversed(plans) for probe in plans[bench]}
    silent = {
        probe for probe in homes if all(_is_silent(probe, results[bench]) for bench in plans if probe in plans[bench])
    }
    for bench in plans:
        own = [probe for probe in plans[bench] if homes[probe] is bench and probe in results[bench].landings]
        results[bench].misfires |= probe_switched(bench, own).misfires
        for probe in filter(silent.__contains__, own):
            # One that the chart does not declare is a slip of each file that sets it.
            layers = [probe.layer] if probe.layer.role is FileRole.DEFAULTS else catalogue.setters[probe.path].values()
            yield from ((bench, fault) for each in layers for fault in _unread(bench, replace(probe, layer=each)))
        yield from (
            (bench, fault) for probe in own if probe not in results[bench].misfires for fault in _chained(bench, probe)
        )
    for probe in homes:
        if seen_in := [bench for bench in plans if probe in results[bench].misfires]:
            yield (
                seen_in[0],
                _misfired(
                    seen_in[0], probe, results[seen_in[0]].misfires[probe], benches, seen_in[0] is not homes[probe]
                ),
            )
        else:
            yield from _missed(probe, results)


def _is_silent(probe: Probe, results: Results) -> bool:
    return probe in results.landings and not results.landings[probe].seen


def _fault(probe: Probe, detail: str, location: Location | None, workload: Workload | None = None) -> ValueFault:
    at = probe.layer.locate(probe.path)
    set_in = at.path.rpartition("/")[2] if at and probe.layer.role is not FileRole.DEFAULTS else ""
    return ValueFault(probe.name, probe.field, detail, location or at, workload, set_in=set_in)


def _unread(bench: Bench, probe: Probe) -> Iterator[ValueFault]:
    """A probe that arrived nowhere is a fault only if no template can print it under any condition."""
    if printing_uses(bench, probe) or _is_anchored(bench, probe):
        return
    reading = bench.full_reading
    if reading.printing(probe.path) or not reading.complete or probe.path[-1] in reading.unresolved:
        return
    if ANY in reading.unresolved and any(re.search(rf'"{probe.path[-1]}"', each.text) for each in reading.passages):
        return
    tested = [use for use in reading.uses if use.path[: len(probe.path)] == probe.path]
    if any(len(use.path) > len(probe.path) for use in tested):
        return
    read = list(dict.fromkeys(use.path for use in reading.uses if use.printed and field_of(use.path) == probe.field))
    sibling = (*probe.path[:-1], probe.field)
    if probe.misspelt and sibling in read:
        fault = _fault(probe, f"is read by no template; it looks like a slip for {code(values.dotted(sibling))}", None)
        is_free = probe.field not in values.get(probe.layer.data, probe.path[:-1], {})
        patch = renamed_key(bench.tree, fault.location, str(probe.path[-1]), probe.field) if is_free else None
        yield fault._replace(patch=patch)
    elif not probe.misspelt or probe.layer.role is not FileRole.DEFAULTS:
        read.sort(key=lambda path: (-len(set(path) & set(probe.path)), len(path)))
        hint = f"; the templates read {listed((code(values.dotted(each)) for each in read), 3)}" if read else ""
        yield _fault(
            probe, ("is tested but never printed" if tested else "is read by no template of {source}") + hint, None
        )


def _is_anchored(bench: Bench, probe: Probe) -> bool:
    """Under a YAML anchor, a value is there to be copied to where it is read."""
    places = filter(None, (probe.layer.locate(probe.path[: end + 1]) for end in range(len(probe.path))))
    return any(
        re.search(rb"[:-] +&\w", b"".join(bench.tree.read(path).splitlines()[line - 1 : line])) for path, line in places
    )


def _chained(bench: Bench, probe: Probe) -> Iterator[ValueFault]:
    """A value that is printed under a test of another placement value works only when both are set."""
    uses, own = printing_uses(bench, probe), {probe.path: probe.setting()}
    ways = [conditions.satisfying(use.place.guards, bench.values, own) or {} for use in uses]
    needs = [[path for path in way if field_of(path) and not overlaps(path, probe.path)] for way in ways]
    if uses and all(needs) and (file := uses[0].place.template.file):
        rendering = bench.render({path: value for path, value in ways[0].items() if path not in needs[0]} | own)
        if (
            not rendering.failure
            and probe.mark not in rendering.text
            and probe.mark in bench.render(ways[0] | own).text
        ):
            detail = f"is printed only when {code(values.dotted(needs[0][0]))} is set too"
            yield _fault(probe, detail, Location(file, uses[0].line))._replace(set_in="")


def _misfired(bench: Bench, probe: Probe, misfire: Misfire, benches: Sequence[Bench], name_variant: bool) -> ValueFault:
    uses = [use for use in printing_uses(bench, probe) if use.place.template.file]
    use = next((each for each in uses if each.place.top.name == misfire.template), next(iter(uses), None))
    location = misfire.location or (Location(use.place.template.file or "", use.line) if use else None)
    detail = re.sub(rf"{MARK}\w+", "example", misfire.detail) + (
        f", with {code(bench.variant.name)}" if name_variant else ""
    )
    rejected = any(
        misfire.workload and each.key == misfire.workload.key and each.problems and values.get(other.values, probe.path)
        for other in benches
        for each in other.baseline.workloads
    )
    return _fault(probe, detail, location, misfire.workload)._replace(shown_by_output=rejected, set_in="")


def _missed(probe: Probe, results: dict[Bench, Results]) -> Iterator[tuple[Bench, ValueFault]]:
    """The workloads that a working value does not reach, and that no other value serves."""
    landed = {bench: each.landings[probe] for bench, each in results.items() if probe in each.landings}
    reached = {
        str(workload): (bench, workload) for bench, landing in reversed(landed.items()) for workload in landing.reached
    }
    told: set[str] = set()
    for bench, landing in landed.items() if reached else ():
        served = results[bench].served(spec_field(probe.field))
        here = bench.once("by name", partial(_by_name, bench))
        for name, (home, workload) in reached.items():
            if name not in served and not told and _is_dropped(bench, probe, workload, here.get(name)):
                told.add(name)
                detail = (
                    f"reaches {code(workload)} with {code(home.variant.name)} but not with {code(bench.variant.name)}"
                )
                fault = _fault(probe, detail, _reader(bench, probe, workload), workload)
                yield (
                    bench,
                    fault._replace(
                        set_in="", advice="Print it in every mode, or fail the render where it cannot apply."
                    ),
                )
        if len(probe.path) == 1 and probe.field in ("nodeSelector", "tolerations") and landing.reached:
            for name, workload in here.items():
                if (
                    name not in served
                    and name not in reached
                    and name not in told
                    and _has_no_value(bench, probe, workload)
                ):
                    told.add(name)
                    fault = _fault(probe, f"does not reach {code(workload)}, and no other value does", None, workload)
                    yield bench, fault._replace(minor=True)


def _by_name(bench: Bench) -> dict[str, Workload]:
    return {str(each): each for each in bench.baseline.workloads}


def _is_dropped(bench: Bench, probe: Probe, workload: Workload, twin: Workload | None) -> bool:
    if twin is None:
        # Without its placement fields, a custom resource may not be recognised as a workload.
        named = re.compile(
            rf"(?ms)^kind: *{re.escape(workload.kind)}\s.*\bname: *[\"']?{re.escape(workload.name)}(?![\w.-])"
        )
        texts = (text for text, template in documents(bench.baseline.text) if template == workload.template)
        return not workload.native and any(map(named.search, texts))
    field = spec_field(probe.field)
    unset = not any(field_value(twin.placement, each) for each in _PARTS.get(field, (field,)))
    return twin.template == workload.template and unset and not _is_fed(bench, probe, twin)


_PARTS = {"affinity": ("nodeAffinity", "podAffinity", "podAntiAffinity")}


def _is_fed(bench: Bench, probe: Probe, workload: Workload) -> bool:
    """Whether another value, declared or not, would be printed into that field as things stand."""
    return any(
        use.printed
        and use.path != probe.path
        and field_of(use.path) == probe.field
        and conditions.satisfying(use.place.guards, bench.values, {use.path: probe.setting()}) == {}
        for use in bench.reading.uses_of(workload.template)
    )


def _has_no_value(bench: Bench, probe: Probe, workload: Workload) -> bool:
    if not workload.native or "/charts/" in workload.template or workload.is_daemon:
        return False
    uses = bench.reading.uses_of(workload.template)
    return workload.placement == Placement() and not any(field_of(use.path) == probe.field for use in uses)


def _reader(bench: Bench, probe: Probe, workload: Workload) -> Location | None:
    uses = (use for use in printing_uses(bench, probe) if use.place.top.name == workload.template)
    return next((Location(use.place.template.file, use.line) for use in uses if use.place.template.file), None)
