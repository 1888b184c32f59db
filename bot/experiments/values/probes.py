"""The placement values of a variant, each with a mark to set it to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bot.gotemplate.fields import LISTS, field_of, marked_text, marked_value, misspelt_field
from bot.model.facts import FileRole, ValuePath
from bot.model.rendering import Layer, Templating
from bot.model.review import Location
from bot.placement.parsing import AFFINITIES
from bot.support import values

MARK = "zzprobe"


@dataclass(frozen=True, eq=False)
class Probe:
    path: ValuePath
    field: str
    declared: Any
    layer: Layer
    mark: str
    misspelt: bool = False

    @property
    def name(self) -> str:
        return values.dotted(self.path)

    def shapes(self) -> list[Any]:
        """The values to try: of the declared type, or both data and YAML text where the declaration allows either."""
        value = marked_value(self.field, self.mark)
        if isinstance(value, str):
            return [value]
        if isinstance(self.declared, str):
            return (
                [marked_text(self.field, self.mark)] if self.declared else [marked_text(self.field, self.mark), value]
            )
        return [value] if type(self.declared) is type(value) else [value, marked_text(self.field, self.mark)]

    def parts(self) -> list[Any]:
        """Pieces of the field, which a chart may take under the field's name and complete itself."""
        whole = marked_value(self.field, self.mark)
        if self.field in AFFINITIES:
            return [
                value for _, value in values.walk(whole) if isinstance(value, dict | list) and self.mark in repr(value)
            ]
        if self.field == "tolerations":
            return [[each["key"] for each in whole]]
        return [self.mark + "a"] if self.declared in ("", None) and self.field == "nodeSelector" else []

    def setting(self) -> Any:
        return self.shapes()[0]


class Catalogue:
    """The probes of one source. A value has the same probe in every variant."""

    def __init__(self, with_defaults: bool) -> None:
        self._with_defaults = with_defaults
        self.setters: dict[ValuePath, dict[Location | None, Layer]] = {}  # every place that gives the value
        self.probes: dict[ValuePath, Probe] = {}

    def of(self, templating: Templating) -> list[Probe]:
        found: dict[ValuePath, Probe] = {}
        # Globals are for subcharts too, so one that is missing may be their reader.
        unknown = (*templating.missing, *([("global",)] if templating.missing else []))
        for layer in templating.layers:
            if layer.swallowed or (layer.role is FileRole.DEFAULTS and (layer.scope or not self._with_defaults)):
                continue
            for path, field, value, misspelt in _placement_values(layer.data, ()):
                # A null in a values file asks for nothing to be set.
                if not any(path[: len(scope)] == scope for scope in unknown) and (
                    layer.role is FileRole.DEFAULTS or value
                ):
                    mark = f"{MARK}{len(self.probes)}x"
                    self.setters.setdefault(path, {}).setdefault(layer.locate(path), layer)
                    found[path] = self.probes.setdefault(path, Probe(path, field, value, layer, mark, misspelt))
        return [probe for path, probe in found.items() if _is_settable(templating, path)]


def _is_settable(templating: Templating, path: ValuePath) -> bool:
    """Whether the map that holds the value still exists after all layers are merged."""
    return isinstance(values.get(templating.values, path[:-1]), dict)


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
    if field == "runtimeClassName":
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
