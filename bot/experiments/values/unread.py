"""Placement values that no template can print, under any condition.

A copy of all of `.Values` does not count as printing. A missing library hides an unread value only where one of its
helpers could print placement: not in an Ingress, a name or the labels.
"""

import re
from collections.abc import Iterator

from bot.experiments.objects import section_of
from bot.experiments.runner import VariantRunner
from bot.experiments.values.probes import Probe, is_for_missing_chart, judged_layers
from bot.gotemplate import conditions
from bot.gotemplate.analysis import TemplateAnalysis, Use
from bot.gotemplate.fields import field_of, is_preset
from bot.gotemplate.symbols import ANY, overlaps
from bot.model.facts import Symptom, ValueFault
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Location
from bot.support import values

# An entry that starts on this line, and whose value has an anchor. Comments, line ends and a tag may come between.
_ANCHORED = re.compile(rb" *&\S|.*?[-:\[,](?:\s|#.*+)*+(?:!\S*+\s++)?(?<=[\s\[,])&[\w.-]")


def unread(runner: VariantRunner, probe: Probe) -> Iterator[ValueFault]:
    """The fault of a probe that arrived nowhere, if that is not just because what it is for is switched off."""
    if _may_print(runner, probe, runner.analysis):
        return
    analysis = runner.full_analysis
    if _may_print(runner, probe, analysis) or _may_be_read(runner, probe):
        return
    tested = [use for use in analysis.uses if use.path[: len(probe.path)] == probe.path]
    if any(len(use.path) > len(probe.path) for use in tested):
        return
    for use in analysis.rootless(probe.path):
        if file := use.place.template.file:
            yield probe.fault(Symptom.NOT_FROM_ROOT, location=Location(file, use.line), lacks_root=True)
            return
    if probe.layer.role is FileRole.DEFAULTS and not probe.misspelt and (dead := _dead_section(analysis, probe)):
        yield probe.fault(Symptom.DEAD_SECTION, [values.dotted(dead)], removable=_removable(runner, probe, dead))
        return
    printed = (use.path for use in analysis.uses if use.printed and "Values" not in use.path)
    read = list(dict.fromkeys(path for path in printed if field_of(path) == probe.field))
    sibling = (*probe.path[:-1], probe.field)
    if probe.misspelt and sibling in read:
        yield probe.fault(Symptom.MISSPELT, [values.dotted(sibling)])
    elif not probe.misspelt or probe.layer.role is not FileRole.DEFAULTS:
        read.sort(key=lambda path: (-len(set(path) & set(probe.path)), len(path)))
        symptom = Symptom.ONLY_TESTED if tested else Symptom.UNREAD
        removable = _removable(runner, probe, probe.path) if not tested and _has_no_pod(runner, probe) else ()
        yield probe.fault(symptom, map(values.dotted, read), library=_library(analysis), removable=removable)


def _dead_section(analysis: TemplateAnalysis, probe: Probe) -> ValuePath:
    """The widest section around the value of which no template reads anything, unless it has only placement values."""
    for section in (probe.path[:end] for end in range(len(probe.layer.scope) + 1, len(probe.path))):
        content = values.get(probe.layer.data, section)
        is_component = isinstance(content, dict) and not all(field_of((key,)) for key in content)
        if is_component and not analysis.reads_within(section):
            return section
    return ()


def _has_no_pod(runner: VariantRunner, probe: Probe) -> bool:
    """Whether the value's section is read, but by no template with a pod that could be the section's."""
    analysis, section = runner.full_analysis, probe.path[:-1]
    pods = {span.place.top.name for span in analysis.spans if "containers:" in span.text}
    readers = {use.place.top.name for use in analysis.uses if use.path[: len(section)] == section}
    # A pod that is named after another section, and takes the field from there, is that section's.
    for workload in runner.baseline.workloads:
        own = (section_of(runner, workload), probe.field)
        if own[:1] != section[:1] and any(use.path == own for use in analysis.uses_of(workload.template)):
            pods.discard(workload.template)
    return bool(section and readers and runner.baseline.workloads) and readers.isdisjoint(pods)


def _removable(runner: VariantRunner, probe: Probe, dead: ValuePath) -> tuple[ValuePath, ...]:
    """The placement values at or below that path. Nothing if one is set, or if the name may be a slip for another."""
    below = (dead, *(path for path, _ in values.walk(values.get(probe.layer.data, dead), dead)))
    found = tuple(path for path in below if field_of(path))
    own = (use for use in runner.full_analysis.uses if not use.place.top.scope)
    read = (use.path for use in own if field_of(use.path) and ANY not in use.path)
    may_be_slip = any(len(path) > 1 and values.get(runner.values, path[:-1]) is None for path in read)
    is_set = any(values.get(runner.values, path) for path in found)
    return found if probe.layer.role is FileRole.DEFAULTS and not (is_set or may_be_slip) else ()


def _library(analysis: TemplateAnalysis) -> str:
    """The template of a dependency that writes every pod spec of the chart, if there is one."""
    places = [span.place for span in analysis.spans if "containers:" in span.text]
    names = {each.template.file or each.template.name.rpartition("/charts/")[2] for each in places}
    return names.pop() if len(names) == 1 and all(each.template.scope != each.top.scope for each in places) else ""


def unread_presets(runner: VariantRunner) -> Iterator[ValueFault]:
    """The faults of values such as `podAntiAffinityPreset: hard` that no template so much as tests."""
    for layer in judged_layers(runner):
        for path, value in values.walk(dict(layer.data)):
            if is_preset(path, value) and not is_for_missing_chart(runner, path):
                probe = Probe(path, "", value, layer, "")
                uses = (use for use in runner.full_analysis.uses if overlaps(use.path, path))
                is_read = any(len(use.path) >= len(path) or (use.printed and not _is_whole_copy(use)) for use in uses)
                if not (is_read or _may_be_read(runner, probe)):
                    yield probe.fault(Symptom.UNREAD)


def _is_whole_copy(use: Use) -> bool:
    """Whether all of `.Values` is only merged with defaults. The templates then read it by the same paths."""
    return use.is_copy and use.path == use.place.top.scope


def _may_print(runner: VariantRunner, probe: Probe, analysis: TemplateAnalysis) -> bool:
    """Whether a template could bring the value to the output, though the render with its mark did not show it."""
    uses = [use for use in analysis.printing(probe.path) if not _is_whole_copy(use)]
    # Where a helper prints what holds the value as things stand, it only hands that to the next helper.
    holders = (use for use in uses if len(use.path) < len(probe.path) and use.place.calls and not use.is_guess)
    live = (use for use in holders if conditions.satisfying(use.place.guards, runner.values) == {})
    is_meant_now = _is_meant_now(runner, probe)
    handed_on = {use.path for use in live if is_meant_now or use.path == use.place.top.scope}
    return any(use.is_guess or use.path not in handed_on for use in uses)


def _is_meant_now(runner: VariantRunner, probe: Probe) -> bool:
    """Whether a user set the value, in a section that is switched on."""
    sections = (probe.path[:end] for end in range(len(probe.path)))
    is_off = any(values.get(runner.values, (*each, "enabled")) is False for each in sections)
    return probe.layer.role is not FileRole.DEFAULTS and not is_off and bool(runner.baseline.workloads)


def _may_be_read(runner: VariantRunner, probe: Probe) -> bool:
    """Whether the value may be read in a way that the analysis cannot follow."""
    analysis, name = runner.full_analysis, probe.path[-1]
    # A folder without templates, such as a copy of an old values.yaml, is no chart to judge.
    if not (analysis.complete and analysis.spans) or _is_anchored(runner, probe):
        return True
    is_quoted = ANY in analysis.unresolved and any(f'"{name}"' in each.text for each in analysis.spans)
    return name in analysis.unresolved or is_quoted


def _is_anchored(runner: VariantRunner, probe: Probe) -> bool:
    """True if the value stands under a YAML anchor or holds one, to be copied to where it is read."""
    above = (probe.path[: end + 1] for end in range(len(probe.path)))
    below = (path for path, _ in values.walk(probe.declared, probe.path))
    places = filter(None, map(probe.layer.locate, (*above, *below)))
    return any(_ANCHORED.match(b"\n".join(runner.tree.read(path).splitlines()[line - 1 :])) for path, line in places)
