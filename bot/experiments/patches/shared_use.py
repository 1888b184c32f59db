"""Let pods share a volume or a device: by `Recreate`, or by a pod affinity. Written as a value, or in the object."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from bot.experiments.objects import parts_of
from bot.experiments.patches.editing import ValuesFile, applied, indent_of
from bot.experiments.patches.templates import end_of_entry
from bot.experiments.runner import VariantRunner
from bot.model.patches import Entry, KeepTogether, LineEdit, Proposal, Recreate
from bot.model.rendering import FileRole, Layer, Rendering, ValuePath
from bot.placement.pod import parsing
from bot.placement.pod.constraints import HOSTNAME
from bot.placement.pod.workloads import Workload
from bot.support import values, yamlio
from bot.support.shapes import as_map

_RENDERS = 4
_STRATEGIES = ("strategy", "updateStrategy", "deploymentStrategy")
# Where a document holds a chart's values: at its top, or as a HelmRelease or an Application does.
_VALUES = (("spec", "values"), ("spec", "source", "helm", "valuesObject"), ())


class _Setting(NamedTuple):
    file: str
    path: ValuePath  # in the file's last document
    value: Any


def shared_use(runner: VariantRunner, workload: Workload, mend: Recreate | KeepTogether) -> Iterator[Proposal]:
    """The first proposal that changes this workload as it is meant to, and no other."""
    settings = _in_values(runner, workload, mend) if runner.templating else _in_manifest(runner, workload, mend)
    proposals = (_proposal(runner, each) for each in islice(settings, _RENDERS))
    for proposal in chain(_in_template(runner, workload) if isinstance(mend, Recreate) else (), proposals):
        patch = applied(runner.tree, [proposal])
        if patch and _is_as_meant(runner.baseline, runner.render(patch=patch), workload, mend):
            yield proposal
            return


def _affinity(mend: KeepTogether) -> dict[str, Any]:
    return {parsing.REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": dict(mend.labels)}}]}


def _last_document(runner: VariantRunner, file: str) -> Any:
    documents = yamlio.load_all(ValuesFile(runner.tree, file).text, file)
    return documents[-1] if documents else {}


def _in_manifest(runner: VariantRunner, workload: Workload, mend: Recreate | KeepTogether) -> Iterator[_Setting]:
    file = workload.template
    if runner.tree.exists(file) and as_map(_last_document(runner, file)).get("kind") == workload.kind:
        if isinstance(mend, Recreate):
            yield _Setting(file, ("spec", "strategy", "type"), "Recreate")
        else:
            yield _Setting(file, (*workload.path, "affinity", "podAffinity"), _affinity(mend))


def _in_template(runner: VariantRunner, workload: Workload) -> Iterator[Proposal]:
    """The strategy as a constant in the chart's own template, unless a value has a say in it."""
    if not runner.source.owns_defaults() or "/charts/" in workload.template:
        return
    spans, uses, own = parts_of(runner, workload)
    if not (spans and (file := spans[0].place.top.file)) or any(set(use.path) & set(_STRATEGIES) for use in uses):
        return
    lines = ValuesFile(runner.tree, file).lines
    for spec in [at for at in range(own.start - 1, own.stop - 1) if lines[at].rstrip() == "spec:"][:1]:
        keys = [at for at in range(spec + 1, own.stop - 1) if lines[at].lstrip()[:1].isalpha()]
        margin = " " * indent_of(lines[keys[0]]) if keys else "  "
        old = next((at for at in keys if lines[at].startswith(f"{margin}strategy:")), None)
        first, end = (spec + 1, spec + 1) if old is None else (old, end_of_entry(lines, old))
        if old is not None or not any("strategy:" in span.text for span in spans):
            yield Proposal((LineEdit(file, first, end, (f"{margin}strategy:", f"{margin * 2}type: Recreate")),))


def _in_values(runner: VariantRunner, workload: Workload, mend: Recreate | KeepTogether) -> Iterator[_Setting]:
    """A setting for each section that has the field. Those that the workload is named after come first."""
    layers = runner.templating.layers if runner.templating else ()
    own = (each for each in reversed(layers) if each.role is not FileRole.TEST and not each.scope)
    if not (place := next(filter(None, (_place_of(runner, each) for each in own)), None)):
        return
    # bjw-s' app-template declares no value of a controller.
    controllers = [("controllers", name) for name in as_map(runner.values, "controllers")]
    declared = list(values.walk(dict(runner.values)))
    found: list[tuple[ValuePath, Any]]
    if isinstance(mend, Recreate):
        found = [((*each, "strategy"), "Recreate") for each in controllers]
        strategies = ((path, now) for path, now in declared if path[-1] in _STRATEGIES and path[0] != "controllers")
        found += [(path if isinstance(now, str) else (*path, "type"), "Recreate") for path, now in strategies]
    else:
        paths: list[ValuePath] = [(*each, "pod", "affinity") for each in controllers]
        paths += [path for path, _ in declared if path[-1] == "affinity"] or [("affinity",)]
        found = [((*path, "podAffinity"), _affinity(mend)) for path in paths]
    found.sort(key=lambda each: not any(workload.name.endswith(str(step)) for step in each[0]))
    yield from (_Setting(place[0], (*place[1], *path), value) for path, value in found)


def _place_of(runner: VariantRunner, layer: Layer) -> tuple[str, ValuePath] | None:
    """The repository file that holds a layer of values, and where in its last document they start."""
    key = next(iter(layer.data), None)
    location = layer.locate((key,)) if key else None
    if (
        location is None
        or not runner.tree.exists(location.path)
        or (runner.variant.bound and layer.role is FileRole.DEFAULTS)
    ):
        return None
    document = _last_document(runner, location.path)
    return next(((location.path, each) for each in _VALUES if key in as_map(document, *each)), None)


def _proposal(runner: VariantRunner, setting: _Setting) -> Proposal:
    document = ValuesFile(runner.tree, setting.file)
    found = yamlio.find(yamlio.compose_all(document.text, setting.file)[-1], setting.path)
    if found and found[1].value == "RollingUpdate":
        at = found[1].start_mark.line
        return Proposal(
            (LineEdit(setting.file, at, at + 1, (document.lines[at].replace("RollingUpdate", "Recreate"),)),)
        )
    return Proposal(entries=(Entry(*setting),))


def _is_as_meant(before: Rendering, after: Rendering, workload: Workload, mend: Recreate | KeepTogether) -> bool:
    def meant(each: Workload) -> Workload:
        if isinstance(mend, Recreate):
            return replace(each, must_surge=False)
        terms = parsing.placement({"affinity": {"podAffinity": _affinity(mend)}}).pod_affinity
        return replace(each, placement=each.placement._replace(pod_affinity=terms))

    # The API server refuses `Recreate` beside the settings of a rolling update.
    strategies = (as_map(raw, "spec", "strategy") for raw, _ in after.objects)
    if any(each.get("type") == "Recreate" and each.get("rollingUpdate") for each in strategies):
        return False
    # A template that makes several Deployments gives them one strategy, which suits those with a claim.
    alike = (each for each in before.workloads if each.template == workload.template and each.claims)
    may_change = {each.key for each in alike if isinstance(mend, Recreate)} - {workload.key}
    return len(before.workloads) == len(after.workloads) and all(
        new == (meant(old) if old.key == workload.key else old) or (old.key in may_change and new == meant(old))
        for old, new in zip(before.workloads, after.workloads, strict=True)
    )
