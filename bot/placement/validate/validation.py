"""What the API server would reject in a placement field or selector, or drop."""

from collections.abc import Iterator
from typing import Any

from bot.placement.pod import parsing
from bot.placement.pod.constraints import holds_unknown
from bot.placement.pod.workloads import CONTROLLERS, Path, Problem, Raw
from bot.placement.validate.fields import LABEL_SELECTOR, SHAPES
from bot.placement.validate.misplaced import misplaced
from bot.placement.validate.schema import Flaw, flaws
from bot.placement.validate.syntax import is_subdomain
from bot.support.shapes import as_map, as_maps

# These kinds hold the values of a chart that was not rendered. Its templates may reshape them, so none is validated.
RELEASE_KINDS = ("HelmRelease", "Application")
# Fields that an operator copies to its pods unchanged, provided that they have the usual type.
_PASSED_ON = {"nodeSelector": dict, "affinity": dict, "tolerations": list}
_POD_TEMPLATES = (("podTemplate", "spec"), ("podTemplateSpec", "spec"))


def problems_of(raw: Raw, path: Path, spec: Raw, native: bool, is_embedded: bool = False) -> Iterator[Problem]:
    """The problems of `spec`, found at `path` in the object `raw`. With `is_embedded`, it is known to be a pod spec."""
    if raw.get("kind") in RELEASE_KINDS:
        return
    is_template = path[-2:] == ("template", "spec") and bool(as_maps(spec.get("containers")))
    is_pod_spec = native or is_embedded or is_template or path[-2:] in _POD_TEMPLATES
    for name, shape in SHAPES.items():
        value = spec.get(name)
        if is_pod_spec:
            yield from map(_problem, flaws(value, shape, (name,), closed=True))
        elif name in _PASSED_ON and isinstance(value, _PASSED_ON[name]):
            yield from map(_problem, flaws(_standard_part(name, value), shape, (name,), closed=False))
    if is_pod_spec:
        yield from _invalid_names(spec)
        yield from misplaced(raw, (), path) if native else misplaced(spec, path, path)
    if native and raw.get("kind") in CONTROLLERS:
        yield from _pod_selector(as_map(raw, "spec"))


def _problem(flaw: Flaw) -> Problem:
    return Problem(flaw.path[0], flaw.label or ".".join(flaw.path), flaw.detail, flaw.text, is_layout=flaw.is_layout)


def _standard_part(name: str, value: Any) -> Any:
    """The part of a custom resource's field that is sure to follow the pod spec's schema."""
    if name == "affinity":
        return {"nodeAffinity": as_map(value, "nodeAffinity")}
    if name == "tolerations":
        return as_maps(value)
    return {key: each for key, each in value.items() if not isinstance(each, dict | list)}


def _invalid_names(spec: Raw) -> Iterator[Problem]:
    for name in ("nodeName", "runtimeClassName"):
        value = spec.get(name)
        if isinstance(value, str) and (value or name == "runtimeClassName") and not is_subdomain(value):
            yield Problem(name, name, f"`{value}` is not a valid `{name}`" if value else f"`{name}` is empty", name)


def _pod_selector(spec: Raw) -> Iterator[Problem]:
    """The problems of a controller's pod selector. An empty or missing selector has a rule of its own."""
    selector = parsing.label_selector(spec.get("selector"))
    if not selector:
        return
    found = [_problem(flaw) for flaw in flaws(spec["selector"], LABEL_SELECTOR, ("selector",), closed=True)]
    yield from found
    labels = parsing.labels(as_map(spec, "template", "metadata", "labels"))
    for each in () if found or holds_unknown(labels) else selector:
        if not each.matches(labels.get(each.key)):
            detail = f"the selector needs `{each}`, which the pod template's labels do not meet"
            yield Problem("selector", each.key, detail, each.key)
