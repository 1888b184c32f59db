"""Find overrides that were meant to replace a default selector, and that Helm's merge leaves it in."""

from collections.abc import Iterator
from typing import Any

from bot.experiments.runner import VariantRunner
from bot.gotemplate.fields import field_of
from bot.model.facts import FileRole, KeptDefault, ValuePath
from bot.model.rendering import Layer
from bot.placement import parsing
from bot.placement.constraints import Requirement
from bot.support import values


def kept_defaults(runner: VariantRunner) -> Iterator[KeptDefault]:
    layers = runner.templating.layers if runner.templating else ()
    for index, layer in enumerate(layers):
        below = [each.data for each in layers[:index] if each.role is FileRole.DEFAULTS]
        if below and (layer.role is not FileRole.DEFAULTS or (layer.file and runner.source.owns_defaults())):
            defaults = values.merge(*below)
            for path, value in values.walk(dict(layer.data)):
                field = field_of(path)
                if field in ("nodeSelector", "affinity") and not any(isinstance(step, int) for step in path):
                    yield from _kept(runner, layer, path, field, value, values.get(defaults, path))


def _kept(
    runner: VariantRunner, layer: Layer, path: ValuePath, field: str, value: Any, default: Any
) -> Iterator[KeptDefault]:
    if not isinstance(default, dict) or not (value is None or isinstance(value, dict)):
        return
    nulls = [key for key in default if value is None or value.get(key, True) is None]
    if layer.swallowed or (layer.role is FileRole.DEFAULTS and nulls):
        how, keys = "swallowed" if layer.swallowed else "null", nulls
    elif value == {}:
        how, keys = "empty", list(default)
    elif value and field == "nodeSelector" and value.keys() - default.keys():
        how, keys = "merged", [key for key in default if key not in value]
    else:
        return
    wanted = {each for _, each in parsing.placement({field: {key: default[key] for key in keys}}).requirements()}
    for workload in runner.baseline.workloads:
        kept: list[Requirement] = [
            each for name, each in workload.placement.requirements() if name == field and each in wanted
        ]
        if kept:
            location = layer.locate(path)
            yield KeptDefault(
                path=values.dotted(path),
                kept=tuple(dict.fromkeys(kept)),
                how=how,
                location=location,
                workload=workload,
                in_parent=layer.role is FileRole.DEFAULTS,
            )
            return
