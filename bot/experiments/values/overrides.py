"""Find overrides that were meant to replace a default selector or affinity, and that Helm's merge leaves it in."""

from collections.abc import Iterator
from typing import Any

from bot.experiments.runner import VariantRunner
from bot.gotemplate.fields import field_of, placement_value, spec_field
from bot.model.facts import KeptDefault
from bot.model.rendering import FileRole, Layer, ValuePath
from bot.placement.pod import parsing
from bot.support import values


def kept_defaults(runner: VariantRunner) -> Iterator[KeptDefault]:
    layers = runner.templating.layers if runner.templating else ()
    for index, layer in enumerate(layers):
        below = [each.data for each in layers[:index] if each.role is FileRole.DEFAULTS]
        if below and (layer.role is not FileRole.DEFAULTS or (layer.file and runner.source.owns_defaults())):
            defaults = values.merge(*below)
            for path, value in values.walk(dict(layer.data)):
                if (start := placement_value(path)) and not any(isinstance(step, int) for step in path):
                    yield from _kept(runner, layer, path, start, value, values.get(defaults, path))


def _kept(
    runner: VariantRunner, layer: Layer, path: ValuePath, start: ValuePath, value: Any, default: Any
) -> Iterator[KeptDefault]:
    """`start` is the placement value that the path is, or leads into."""
    if not isinstance(default, dict) or not (value is None or isinstance(value, dict)):
        return
    field = field_of(start) or ""
    nulls = [key for key in default if value is None or value.get(key, True) is None]
    if path == start and (layer.swallowed or (layer.role is FileRole.DEFAULTS and nulls)):
        how, keys = "swallowed" if layer.swallowed else "null", nulls
    elif value == {} and not layer.swallowed:
        how, keys = "empty", list(default)
    elif value and field == "nodeSelector" and value.keys() - default.keys():
        how, keys = "merged", [key for key in default if key not in value]
    else:
        return
    inside = (*dict.fromkeys((spec_field(field), field)), *path[len(start) :])
    meant = parsing.placement(values.nest(inside, {key: default[key] for key in keys}))
    wanted = set(meant.requirements())
    for workload in runner.baseline.workloads:
        has = workload.placement
        kept = [each for name, each in has.requirements() if (name, each) in wanted]
        terms = [each for each in has.pod_affinity if each in meant.pod_affinity]
        terms += [each for each in has.pod_anti_affinity if each in meant.pod_anti_affinity]
        if kept or terms:
            yield KeptDefault(
                path=values.dotted(path),
                kept=tuple(dict.fromkeys(kept)),
                how=how,
                location=layer.locate(path),
                workload=workload,
                in_parent=layer.role is FileRole.DEFAULTS,
                terms=tuple(terms),
            )
            return
