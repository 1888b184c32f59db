"""Placement values that a template does print, but that another value keeps from arriving."""

import re
from collections.abc import Iterator

from bot.experiments.fillers import with_required_values
from bot.experiments.modes import shaped
from bot.experiments.runner import VariantRunner
from bot.experiments.values.contexts import printing_uses
from bot.experiments.values.probes import Probe
from bot.experiments.values.results import ProbedOutput
from bot.gotemplate import conditions
from bot.gotemplate.analysis import Use
from bot.gotemplate.conditions import Settings
from bot.gotemplate.fields import field_of
from bot.gotemplate.symbols import ANY, Guard, overlaps
from bot.model.facts import Symptom, ValueFault
from bot.model.rendering import FileRole, ValuePath
from bot.model.review import Location
from bot.support import values

_OTHER_POD_FIELDS = "initContainers|volumes|imagePullSecrets|securityContext|hostAliases|dnsConfig|serviceAccountName"
_OTHER_KEY = re.compile(rf"(?m)^ *({_OTHER_POD_FIELDS}):")
_OTHER_VALUE = re.compile(rf"(?i)({_OTHER_POD_FIELDS}|resources|annotations|labels|volumeMounts|env)$")


def hindered(runner: VariantRunner, probe: Probe, is_silent: bool) -> Iterator[ValueFault]:
    """`is_silent` tells that the probe arrived nowhere in any variant."""
    uses = printing_uses(runner, probe)
    if uses and (file := uses[0].place.template.file):
        yield from _under_other_condition(runner, probe, uses, Location(file, uses[0].line))
    if uses and is_silent and probe.is_declared:
        yield from _behind_defaults(runner, probe, uses)


def _under_other_condition(runner: VariantRunner, probe: Probe, uses: list[Use], at: Location) -> Iterator[ValueFault]:
    """The fault of a value that is printed only under a test of something that has nothing to do with it."""
    own = {probe.path: probe.setting()}

    def way_to(use: Use) -> tuple[Settings, list[ValuePath]]:
        """The settings that bring out that use, and the paths among them that have nothing to do with the value."""
        way = conditions.satisfying(use.place.guards, runner.values, own) or {}
        return way, [path for path in way if _is_unrelated(runner, probe, use, path, way)]

    way, unrelated = way_to(uses[0])
    if not (unrelated and all(way_to(use)[1] for use in uses[1:])):
        return
    rest = {path: value for path, value in way.items() if path not in unrelated}
    without = with_required_values(runner.switched(shaped(runner, rest))) if rest else runner
    rendering = without.probe(own)
    if not rendering.failure and probe.mark not in rendering.text:
        with_it = with_required_values(runner.switched(shaped(runner, way)))
        result = ProbedOutput(with_it, with_it.probe(own)).of(probe)
        # In a custom resource, the other value may bring out a whole part.
        there = {each.key for each in rendering.workloads if each.native}
        if result.seen if field_of(unrelated[0]) else any(each.key in there for each in result.reached):
            symptom = Symptom.NEEDS_OTHER_OFF if way[unrelated[0]] is False else Symptom.NEEDS_OTHER_VALUE
            yield probe.fault(symptom, [values.dotted(unrelated[0])], location=at)


def _is_unrelated(runner: VariantRunner, probe: Probe, use: Use, path: ValuePath, way: Settings) -> bool:
    """Whether the value at `path`, which has to be set as in `way`, is there for another field of the pod."""
    if overlaps(path, probe.path) or way[path] in (values.MISSING, ""):
        return False
    if field_of(path):
        return not isinstance(way[path], bool)
    analysis = runner.analysis
    guard = next((each for each in analysis.own_guards(use.place) if path in _flipped(runner, each)), None)
    under = (span for span in analysis.spans_of(use.place.top.name) if guard in span.place.guards)
    return bool(guard and (_OTHER_VALUE.search(str(path[-1])) or any(_OTHER_KEY.search(each.text) for each in under)))


def _flipped(runner: VariantRunner, guard: Guard) -> Settings:
    return conditions.satisfying([guard], runner.values) or {}


def _behind_defaults(runner: VariantRunner, probe: Probe, uses: list[Use]) -> Iterator[ValueFault]:
    """The fault of a fallback that each template reads only after a value whose default has entries."""
    layers = runner.templating.layers if runner.templating else ()

    def has_default(path: ValuePath) -> bool:
        is_rival = field_of(path) == probe.field and path != probe.path and ANY not in path
        return is_rival and {layer.role for layer in layers if values.get(layer.data, path)} == {FileRole.DEFAULTS}

    tops = dict.fromkeys(use.place.top.name for use in uses)
    firsts = [list(filter(has_default, runner.analysis.paths_of(top))) for top in tops]
    if all(firsts):
        cleared = dict.fromkeys((path for each in firsts for path in each), values.MISSING)
        if ProbedOutput(runner, runner.probe(cleared | {probe.path: probe.setting()})).of(probe).reached:
            yield probe.fault(Symptom.HIDDEN_BY_DEFAULT, map(values.dotted, cleared))
