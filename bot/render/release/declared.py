"""The placement that a release declares, for when its chart is out of reach.

Which pods a value reaches is up to the chart, so two declarations are joined only where they must meet.
A post-renderer for every Deployment or StatefulSet is applied on top of the top-level values. One that may be for
other pods is judged alone.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.model.rendering import Rendering, Templating, ValuePath
from bot.model.review import Values
from bot.placement.pod.constraints import UNKNOWN, Placement
from bot.placement.pod.parsing import FIELDS
from bot.placement.pod.workloads import Workload
from bot.placement.read.extraction import distinct, pod_specs, workload_at
from bot.render.manifests.patches import matches, pointer
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text

Spec = dict[str, Any]

_POD = ("spec", "template", "spec")
_FOR_ALL = ((), ("global",), ("defaultPodOptions",))
_POD_SECTIONS = ("pod", "podSpec", "defaultPodOptions")  # where a lone `nodeName` is a pod's
_OTHER_KINDS = re.compile(r"(?i)daemon_?set|cron_?job|job")


def declared_workloads(
    kind: str, name: str, given: Values, patches: Sequence[Mapping[str, Any]]
) -> tuple[Workload, ...]:
    places = dict(_places(given))
    patched: dict[ValuePath, Spec] = {}
    for target, steps in map(_read_patch, patches):
        if not steps:
            continue
        only = as_text(target.get("name")) or as_text(target.get("labelSelector"))
        main = _main_place(places, given) if _is_for_main(target, name) else None
        if main is not None:
            places[main] = _applied(places.get(main, {}), steps)
            continue
        where = ("postRenderers", *filter(None, [as_text(target.get("kind")), only]))
        patched[where] = _applied(patched.get(where, {}), steps)
        # Whichever pods it is for, what it replaces may no longer hold.
        gone = {path[0] for path, _, replaces in steps if replaces and path[0] != "tolerations"}
        tolerated = [
            each for path, value, _ in steps if path[0] == "tolerations" for each in as_maps(value) or as_maps([value])
        ]
        for spec in places.values():
            for field in gone & spec.keys() if only or len(places) == 1 else ():
                del spec[field]
            if tolerated:
                spec["tolerations"] = as_maps(spec.get("tolerations")) + tolerated
    everywhere = [each for spec in places.values() for each in as_maps(spec.get("tolerations"))]
    common = [each for path in _FOR_ALL for each in as_maps(places.get(path, {}).get("tolerations"))]
    specs = {
        path: {"tolerations": everywhere if path in _FOR_ALL[1:] else common} | spec for path, spec in places.items()
    }
    specs |= {path: {"tolerations": everywhere} | spec for path, spec in patched.items()}
    raw = {"kind": kind, "metadata": {"name": name}}
    found = (
        # The chart may yet complete what the API server would reject.
        replace(
            workload_at(raw, ("spec",), spec),
            key=f"{kind}/{name}:{values.dotted(path)}".rstrip(":"),
            problems=(),
            runs_as=_stated_kind(given, path),
        )
        for path, spec in specs.items()
    )
    return distinct(each for each in found if each.placement != Placement() or each.unknown)


def with_missing_dependencies(
    rendering: Rendering, templating: Templating, overrides: Values, kind: str, name: str
) -> Rendering:
    """The rendering with the placement that a wrapper chart's values declare for dependencies out of reach."""
    if rendering.failure or not templating.missing:
        return rendering
    given = values.merge(templating.values, overrides)
    switched_off = {scope for scope, switch in templating.switches.items() if values.get(given, switch) is False}
    inner = (values.nest(scope, values.get(given, scope)) for scope in templating.missing if scope not in switched_off)
    declared = declared_workloads(kind, name, values.merge(*inner), ())
    return rendering._replace(workloads=distinct([*rendering.workloads, *declared]))


def _places(given: Values) -> Iterator[tuple[ValuePath, Spec]]:
    named = (
        (path[:-1], values.get(given, path[:-1]))
        for path, node in values.walk(dict(given))
        if path[-1] == "nodeName" and node
    )
    pinned = {path: spec for path, spec in named if path in _FOR_ALL or path[-1] in _POD_SECTIONS}
    for path, spec in (pinned | dict(pod_specs(dict(given), ()))).items():
        above = [as_map(values.get(given, path[:depth])) for depth in range(len(path) + 1)]
        # A whole object among the values may be a policy, whose selector places nothing.
        if not any(each.get("enabled") is False or ("apiVersion" in each and each is not above[0]) for each in above):
            found = {field: _literal(spec[field]) for field in FIELDS if spec.get(field) is not None}
            # Few charts read a `nodeAffinity` without `affinity` around it. Rook's do, under `placement`.
            is_guess = "affinity" in found and "affinity" not in above[-1] and "placement" not in path
            yield path, found | {"affinity": UNKNOWN} if is_guess else found


def _stated_kind(given: Values, path: ValuePath) -> str:
    around = (as_map(values.get(given, path[:depth])) for depth in range(max(len(path) - 1, 0), len(path) + 1))
    stated = {as_text(each.get(key)).lower() for each in around for key in ("kind", "type", "mode")}
    return "DaemonSet" if "daemonset" in stated else ""


def _literal(value: Any) -> Any:
    """The value without nulls, which Helm drops, and with text that a chart may pass to `tpl` as unknown."""
    if isinstance(value, dict):
        return {_literal(key): _literal(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_literal(each) for each in value]
    return UNKNOWN if isinstance(value, str) and "{{" in value else value


def _is_for_main(target: Mapping[str, Any], release: str) -> bool:
    is_usual = any(matches(target.get("kind"), kind) for kind in ("Deployment", "StatefulSet"))
    return is_usual and matches(target.get("name"), release) and not target.get("labelSelector")


def _main_place(places: Mapping[ValuePath, Spec], given: Values) -> ValuePath | None:
    """The path of the values for the chart's Deployment or StatefulSet. None if it runs as another kind."""
    for path, value in values.walk(dict(given)):
        if path[-1] in ("kind", "type", "mode") and _OTHER_KINDS.fullmatch(as_text(value)):
            return None
        if path[-1] == "enabled" and value is True and len(path) == 2 and _OTHER_KINDS.fullmatch(str(path[0])):
            return None
    # The controllers of bjw-s' app-template are Deployments unless they say otherwise.
    own = [path for path in places if path[:1] == ("controllers",) and path[2:] == ("pod",)]
    return next((path for path in (*_FOR_ALL, *own) if path in places), ())


Step = tuple[tuple[str, ...], Any, bool]  # a path in the pod spec, its value, and whether that replaces or merges


def _read_patch(patch: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[Step]]:
    try:
        body = next(iter(yamlio.load_all(as_text(patch.get("patch")), "")), None)
    except FileError:
        body = None
    own = {"kind": as_map(body).get("kind"), "name": as_map(body, "metadata").get("name")}
    steps: list[Step] = [((field,), value, value is None) for field, value in as_map(body, *_POD).items()]
    for operation in as_maps(body):
        path = pointer(as_text(operation.get("path")))
        if path[:3] == _POD and path[3:] and operation.get("op") in ("add", "replace", "remove"):
            steps.append((path[3:], operation.get("value"), True))
    return as_map(patch, "target") or own, [step for step in steps if step[0][0] in FIELDS]


def _applied(spec: Spec, steps: Sequence[Step]) -> Spec:
    for path, value, replaces in steps:
        if path[-1] == "-":
            path, value = path[:-1], [*as_maps(values.get(spec, path[:-1])), value]
        elif any(step.isdigit() for step in path):
            path, value = path[:1], UNKNOWN  # an item of a list that the chart may have written
        cleared = values.merge(spec, values.nest(path, None)) if replaces else spec
        spec = _literal(values.merge(cleared, values.nest(path, value)))
    return spec
