"""The placement values of a variant, each with a mark to set it to."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from bot.experiments.runner import VariantRunner
from bot.experiments.values.documented import Shown, documented
from bot.git.tree import is_within, join
from bot.gotemplate.analysis import Use
from bot.gotemplate.fields import CLASSES, LISTS, field_of, marked_text, marked_value, misspelt_field, placement_value
from bot.gotemplate.symbols import ANY, overlaps
from bot.model.facts import Symptom, ValueFault
from bot.model.rendering import FileRole, Layer, ValuePath
from bot.model.review import Location, Values
from bot.placement.pod.constraints import FILLER
from bot.placement.pod.parsing import AFFINITIES
from bot.support import values

MARK = "zzprobe"
_OPTIONAL_FIELDS = (
    "tolerationSeconds",
    "minDomains",
    "matchLabelKeys",
    "nodeAffinityPolicy",
    "nodeTaintsPolicy",
    *AFFINITIES,
)


@dataclass(frozen=True, eq=False)
class Probe:
    path: ValuePath
    field: str
    declared: Any
    layer: Layer
    mark: str
    misspelt: bool = False
    is_declared: bool = True  # False: no values file has it, and `layer` gives the template line that reads it
    is_standard: bool = False  # the chart's documentation shows it in the shape that the field has in a pod spec

    @property
    def name(self) -> str:
        return values.dotted(self.path)

    def shapes(self) -> list[Any]:
        """The values to try: of the declared type, or both data and YAML text where the declaration allows either."""
        value = marked_value(self.field, self.mark)
        if isinstance(value, str) or self.is_standard:
            return [value]
        if isinstance(self.declared, str):
            return (
                [marked_text(self.field, self.mark)] if self.declared else [marked_text(self.field, self.mark), value]
            )
        return [value] if type(self.declared) is type(value) else [value, marked_text(self.field, self.mark)]

    def parts(self) -> list[Any]:
        """Pieces of the field, which a chart may take under the field's name and complete itself."""
        whole = marked_value(self.field, self.mark)
        if self.is_standard:
            return []
        if isinstance(self.declared, str) and not isinstance(whole, str):
            return [self.mark + "a", json.dumps(whole)]  # a name, or the field as JSON text, which some operators take
        if self.field in AFFINITIES:
            return [
                value for _, value in values.walk(whole) if isinstance(value, dict | list) and self.mark in repr(value)
            ]
        if self.field == "tolerations":
            return [[each["key"] for each in whole]]
        return [self.mark + "a"] if self.declared is None and self.field == "nodeSelector" else []

    def setting(self) -> Any:
        return self.shapes()[0]

    def fault(self, symptom: Symptom, names: Iterable[str] = (), **fields: Any) -> ValueFault:
        """A fault at the template line in `location`, or else at the line that sets the value."""
        at = self.layer.locate(self.path)
        if "location" not in fields and at and self.layer.role is not FileRole.DEFAULTS:
            fields["set_in"] = at.path.rpartition("/")[2]
        fields["location"] = fields.get("location") or at
        return ValueFault(self.path, self.field, symptom, tuple(names), **fields)


class Catalogue:
    """The probes of one source. A value has the same probe in every variant."""

    def __init__(self) -> None:
        self.setters: dict[ValuePath, dict[Location | None, Layer]] = {}  # every place that gives the value
        self._probes: dict[ValuePath, Probe] = {}

    def of(self, runner: VariantRunner) -> list[Probe]:
        """The probes of the values that the variant's files give, and of those that only its templates read."""
        found: dict[ValuePath, Probe] = {}
        shown = runner.memo.get("documented", partial(_documented, runner))

        def is_standard(path: ValuePath, declared: Any = None) -> bool:
            is_text = isinstance(declared, str) or path in runner.analysis.texts
            first = tuple(0 if isinstance(step, int) else step for step in path)
            return not (declared or is_text) and first in shown and shown[first].is_standard

        for layer in judged_layers(runner):
            for path, field, value, misspelt in _given_in(runner, layer):
                if layer.scope and "global" in path:
                    continue  # a subchart's globals are set in the top chart's
                # A null in a values file asks for nothing to be set, and one above it removes the section.
                if (layer.role is FileRole.DEFAULTS or value) and isinstance(
                    values.get(runner.values, path[:-1]), dict
                ):
                    self.setters.setdefault(path, {}).setdefault(layer.locate(path), layer)
                    probe = Probe(path, field, value, layer, self._mark, misspelt, is_standard=is_standard(path, value))
                    found[path] = self._probes.setdefault(path, probe)
        for path, field, at in _read_values(runner) if runner.source.owns_defaults() else ():
            layer, like = (
                Layer(FileRole.DEFAULTS, {}, partial(_at_line, at)),
                "" if path in runner.analysis.texts else None,
            )
            probe = Probe(path, field, like, layer, self._mark, is_declared=False, is_standard=is_standard(path))
            found[path] = self._probes.setdefault(path, probe)
        for path, (at, _) in shown.items():
            if path not in found and _is_promised(runner, path):
                layer = Layer(FileRole.DEFAULTS, {}, partial(_at_line, at))
                probe = Probe(path, field_of(path) or "", None, layer, self._mark, is_standard=is_standard(path))
                found[path] = self._probes.setdefault(path, probe)
        return [probe for path, probe in found.items() if not is_for_missing_chart(runner, path)]

    @property
    def _mark(self) -> str:
        return f"{MARK}{len(self._probes)}x"


def _documented(runner: VariantRunner) -> dict[ValuePath, Shown]:
    own = (each.file for each in judged_layers(runner) if each.role is FileRole.DEFAULTS and not each.scope)
    return documented(runner.tree, file) if (file := next(own, None)) else {}


def _is_promised(runner: VariantRunner, path: ValuePath) -> bool:
    """Whether a value that only the documentation has is meant at just that path.

    A comment's indent is loose, and a table may leave out the section that its heading names.
    """
    if values.get(runner.values, path, values.MISSING) is not values.MISSING:
        return False
    reads = {read for use in runner.analysis.uses if (read := placement_value(use.path))}
    if any(overlaps(read, path) and len(read) == len(path) for read in reads):
        return True
    is_ambiguous = any(
        read[-len(path) :] == path or (read[-1] == path[-1] and values.get(runner.values, read) is None)
        for read in reads
    )
    return not is_ambiguous and (len(path) == 1 or path[0] in runner.values)


def _given_in(runner: VariantRunner, layer: Layer) -> list[tuple[ValuePath, str, Any, bool]]:
    """The placement values of a layer. Those of the chart's defaults are the same for every variant."""
    found = _placement_values(layer.data, ())
    is_shared = layer.role is FileRole.DEFAULTS and layer.file
    return runner.memo.get(("given", layer.file, layer.scope), partial(list, found)) if is_shared else list(found)


def judged_layers(runner: VariantRunner) -> Iterator[Layer]:
    """The values that the source answers for: all that it sets, and its defaults if the chart is its own."""
    for layer in runner.templating.layers if runner.templating else ():
        if not layer.swallowed and (layer.role is not FileRole.DEFAULTS or _is_own(runner, layer.file, layer.scope)):
            yield layer


def _is_own(runner: VariantRunner, file: str | None, scope: ValuePath) -> bool:
    """Whether a file is of the source's own chart, or of a subchart in its folder, which is no source by itself."""
    return runner.source.owns_defaults() and (not scope or is_within(file or "", join(runner.source.name, "charts")))


def is_for_missing_chart(runner: VariantRunner, path: ValuePath) -> bool:
    """Whether a dependency that is out of reach may be what reads the value. Globals are for subcharts too."""
    missing = runner.templating.missing if runner.templating else ()
    return any(path[: len(scope)] == scope or path[0] == "global" for scope in missing)


def _at_line(location: Location, path: ValuePath) -> Location:
    return location


def _read_values(runner: VariantRunner) -> Iterator[tuple[ValuePath, str, Location]]:
    """The placement values that the chart's own templates print and that no values file sets, each with its line."""
    for pattern, field, at in runner.memo.get("read values", lambda: list(_read_patterns(runner))):
        if (path := _first_entry(runner.values, pattern)) and values.get(runner.values, path) is None:
            yield path, field, at


def _read_patterns(runner: VariantRunner) -> Iterator[tuple[ValuePath, str, Location]]:
    reads: dict[ValuePath, list[Use]] = {}
    for use in runner.analysis.uses:
        if (pattern := placement_value(use.path)) and use.place.template.file and "Values" not in pattern:
            reads.setdefault(pattern, []).append(use)
    wholes = {use.path for use in runner.analysis.uses if use.printed and use.path}
    for pattern, uses in reads.items():
        own = (use for use in uses if use.printed and _is_own(runner, use.place.top.file, use.place.top.scope))
        # What a helper prints and the template parses again may have any field. A path into that is only a guess.
        is_guess = any(pattern[:end] in wholes for end in range(len(pattern)))
        printed, field = next(own, None), field_of(pattern)
        if printed and field and not (is_guess or has_own_shape(runner, pattern, field)):
            yield pattern, field, Location(printed.place.template.file or "", printed.line)


def has_own_shape(runner: VariantRunner, path: ValuePath, field: str) -> bool:
    """Whether the templates read fields of the value that the pod spec's has not, such as `nodeSelector.key`."""
    usual = {ANY, *(inner[-1] for inner, _ in values.walk(marked_value(field, ""))), *_OPTIONAL_FIELDS}
    # `.Values` or its like inside the value is a slip in a `with`.
    return any(
        not set(rest) <= usual and rest[0] not in ("Values", "Release", "Chart", "Capabilities", "Template", "Files")
        for rest, _ in runner.analysis.reads_within(path)
    )


def _first_entry(given: Values, pattern: ValuePath) -> ValuePath:
    """The path with the first entry for each step that a loop chooses. Empty where a step is no section or list."""
    path: ValuePath = ()
    for step in pattern:
        holder = values.get(given, path)
        if not isinstance(holder, dict | list | None) or (step == ANY and not path):
            return ()
        if step == ANY and isinstance(holder, dict):
            step = next((key for key, each in holder.items() if isinstance(each, dict)), "" if holder else FILLER)
        path = (*path, 0 if step == ANY else step)
    return () if "" in path else path


def _placement_values(data: Any, path: ValuePath) -> Iterator[tuple[ValuePath, str, Any, bool]]:
    children: Any = data.items() if isinstance(data, dict) else enumerate(data)
    for step, value in children:
        here = (*path, step)
        field = field_of(here) if isinstance(step, str) else None
        if field and _has_shape(field, value):
            yield here, field, value, False
        elif field and isinstance(value, dict):
            # One entry for each component, such as `topologySpreadConstraints.operator`.
            yield from (
                ((*here, key), field, each, False)
                for key, each in value.items()
                if each in ([], {}) and _has_shape(field, each) and isinstance(each, list) == (field in LISTS)
            )
        elif isinstance(value, dict | list):
            guess = misspelt_field(step) if isinstance(step, str) and not field else None
            if guess and _has_shape(guess, value):
                yield here, guess, value, True
            elif not field:
                yield from _placement_values(value, here)


def _has_shape(field: str, value: Any) -> bool:
    """Whether the value could be the field itself, as opposed to a preset such as `podAntiAffinity: soft`."""
    if isinstance(value, bool | int | float):
        return False
    if field in CLASSES:
        return value is None or isinstance(value, str)
    if field in AFFINITIES:
        return isinstance(value, dict) and all("DuringScheduling" in key for key in value)
    if not value or isinstance(value, str):
        return not value or ":" in value or "{{" in value
    if field in LISTS:
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)
    if field == "affinity":
        return isinstance(value, dict) and all(
            key in AFFINITIES and not isinstance(each, str) for key, each in value.items()
        )
    return isinstance(value, dict) and not any(isinstance(each, dict | list) for each in value.values())
