"""Find the workloads in manifests: by kind, by the table of operators, or by shape in any other custom resource."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.placement.pod import parsing
from bot.placement.pod.constraints import FILLER, UNKNOWN, holds_unknown
from bot.placement.pod.hooks import hook_of
from bot.placement.pod.parsing import AFFINITIES, FIELDS, PREFERRED, REQUIRED, integer
from bot.placement.pod.resources import resources_of
from bot.placement.pod.security import violations_of
from bot.placement.pod.storage import claim_of
from bot.placement.pod.workloads import Path, Problem, Raw, Workload
from bot.placement.read.operator_table import entry_for
from bot.placement.read.operators import TOLERATES_ALL, Part, absent_field, absent_fields, parts_of, value_at
from bot.placement.read.pod_specs import claim_names, ephemeral_claims, host_ports_of, volume_drivers
from bot.placement.validate.validation import problems_of
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_TEMPLATE = ("spec", "template", "spec")
_NATIVE: Mapping[str, tuple[str, ...]] = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"), _TEMPLATE
    ),
}
_NATIVE_GROUPS = ("", "apps", "batch", "extensions")
# These place no pod, whatever their fields are called, or are read by a source of their own.
_NO_POD_KINDS = frozenset(
    "CustomResourceDefinition TargetGroupBinding RuntimeClass Secret Node PodTemplate HelmChartConfig "
    "Application ApplicationSet NodeFeatureRule SriovNetworkNodePolicy NodeNetworkConfigurationPolicy "
    "MachineConfigPool PerformanceProfile NodeHealthCheck ResourceFlavor HelmChart ResourceSet".split()
)
_NO_POD_GROUPS = re.compile(
    r"(^|\.)(k8s\.io|cilium\.io|kyverno\.io|metallb\.io|projectcalico\.org|gatekeeper\.sh|karpenter\.sh|fluxcd\.io"
    r"|chaos-mesh\.org|k8s\.aws|(?<!install\.)istio\.io)$"
)
# In a custom resource, a section with one of these names may hold the defaults of the sections beside it.
_DEFAULT_SECTIONS = ("all", "global", "default", "defaults", "common")
# The operator fills these in before it makes a pod: `{{workflow.parameters.pool}}`, `$(params.pool)`.
_PLACEHOLDER = re.compile(r"\{\{|\$\(")
EMBEDDED_KIND = re.compile(r"""kind\\?"?: *\\?["']?(Pod|Job|CronJob|Deployment|StatefulSet|DaemonSet|StorageClass)\b""")
_MAX_RELATED = 200
_VERSION_OR_HASH = re.compile(r"v?\d+[-.]\d+[-.]\d+([-.](rc|alpha|beta)[-.]?\d*)?|(?<=-)(?=[a-f]*\d)[0-9a-f]{7,}\b")


def objects_in(document: Any) -> Iterator[Raw]:
    """The Kubernetes objects of one document, with lists unpacked."""
    if isinstance(document, list):
        for item in document:
            yield from objects_in(item)
    elif isinstance(document, dict):
        if as_text(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
            yield from objects_in(document["items"])
        elif as_text(document.get("kind")):
            yield document


def distinct(workloads: Iterable[Workload]) -> tuple[Workload, ...]:
    """The workloads with unique keys. A repeated key, as of one name in two namespaces, gets `#2`, `#3` and so on."""
    seen: Counter[str] = Counter()
    result = []
    for workload in workloads:
        seen[workload.key] += 1
        count = seen[workload.key]
        result.append(workload if count == 1 else replace(workload, key=f"{workload.key}#{count}"))
    return tuple(result)


def workloads_of(raw: Raw, template: str = "") -> Iterator[Workload]:
    kind, group = as_text(raw.get("kind")), as_text(raw.get("apiVersion")).rpartition("/")[0]
    if _is_helm_test(raw) or kind in _NO_POD_KINDS:
        return
    if group in _NATIVE_GROUPS and kind in _NATIVE:
        yield workload_at(raw, _NATIVE[kind], as_map(raw, *_NATIVE[kind]), template, native=True)
    elif kind == "PersistentVolume":
        if required := as_map(raw, "spec", "nodeAffinity", "required"):
            yield workload_at(raw, ("spec",), {"affinity": {"nodeAffinity": {REQUIRED: required}}}, template)
    elif kind == "ConfigMap":
        for key, inner in embedded_objects(raw):
            path = _NATIVE.get(inner["kind"], ())
            # A controller without containers is a patch, or a rule about such controllers.
            if path and (inner["kind"] == "Pod" or as_map(inner, *path).get("containers")):
                traits = {"pod_labels": parsing.labels(as_map(inner, *path[:-1], "metadata", "labels"))}
                yield _workload_of(raw, Part(("data", key, *path), as_map(inner, *path), traits=traits), template)
    elif rule := entry_for(group, kind):
        yield from _custom(raw, list(parts_of(raw, rule)), tuple(absent_fields(raw, rule)), template)
    elif group and not _NO_POD_GROUPS.search(group):
        beside_spec = [name for name in FIELDS if raw.get(name) and as_map(raw, "spec")]
        yield from _custom(
            raw, _parts_by_shape(raw), tuple(absent_field(raw, (name,), []) for name in beside_spec), template
        )


def embedded_objects(config_map: Raw) -> Iterator[tuple[str, Raw]]:
    """The workloads and StorageClasses that a ConfigMap holds for some controller to create, each with its key."""
    for key, text in as_map(config_map, "data").items():
        if isinstance(text, str) and EMBEDDED_KIND.search(text):
            with suppress(FileError):
                found = objects_in(yamlio.load_all(text, key))
                yield from ((key, raw) for raw in found if raw["kind"] in (*_NATIVE, "StorageClass"))


def _custom(raw: Raw, parts: list[Part], absent: tuple[Problem, ...], template: str) -> list[Workload]:
    """The workloads of a custom resource. The first that is written out carries the problems of the whole object."""
    parts = sorted(parts, key=lambda each: not each.is_written)
    if absent and not any(each.is_written for each in parts):
        parts = [Part(("spec",), {}, (TOLERATES_ALL,)), *parts]
    found = [_workload_of(raw, part, template) for part in parts]
    return [replace(each, problems=each.problems + absent) for each in found[:1]] + found[1:]


def _workload_of(raw: Raw, part: Part, template: str) -> Workload:
    spec = _without_placeholders(part.spec)
    found, is_whole = (
        workload_at(raw, part.path, spec, template, is_embedded=bool(part.pod_spec)),
        part.pod_spec == "whole",
    )
    traits = {
        "resources": resources_of(spec, is_whole),
        "violations": violations_of(spec, is_whole) if part.pod_spec else (),
        "alternatives": tuple(parsing.placement(_without_placeholders(each)) for each in part.alternatives),
        **part.traits,
    }
    found = replace(found, **traits)
    return replace(found, labels_known=False) if holds_unknown(found.pod_labels) else found


def _without_placeholders(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_placeholders(key): _without_placeholders(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_placeholders(each) for each in value]
    return UNKNOWN if isinstance(value, str) and _PLACEHOLDER.search(value) else value


def _parts_by_shape(raw: Raw) -> list[Part]:
    """The pod specs of a kind that is not in the table. Its operator may lay each over those that enclose it."""
    specs = dict(pod_specs(raw.get("spec"), ("spec",)))

    def encloses(outer: Path, inner: Path) -> bool:
        scope = outer[:-1] if outer[-1] in _DEFAULT_SECTIONS else outer
        return outer != inner and inner[: len(scope)] == scope

    def laid_over(path: Path) -> Raw:
        layers = [specs[each] for each in sorted(specs, key=len) if encloses(each, path)] + [specs[path]]
        fields = {name: layer[name] for layer in layers for name in FIELDS if layer.get(name)}
        return fields | {"tolerations": [each for layer in layers for each in as_maps(layer.get("tolerations"))]}

    related = specs if 1 < len(specs) <= _MAX_RELATED else {}
    merged = {path: laid_over(path) for path in related}
    return [
        Part(path, spec, tuple(merged[each] for each in related if each == path or encloses(path, each)))
        for path, spec in specs.items()
    ]


def _is_helm_test(raw: Raw) -> bool:
    hook = hook_of(as_map(raw, "metadata", "annotations"))
    return hook is not None and all(each.startswith("test") for each in hook.events)


def pod_specs(value: Any, path: Path) -> Iterator[tuple[Path, Raw]]:
    """Every map at or below `value` that has containers or a placement field of the right shape, unless disabled."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from pod_specs(item, (*path, index))
    elif isinstance(value, dict) and value.get("enabled") is not False:
        # Some operators put the kinds of affinity beside the tolerations, with no `affinity` around them.
        unwrapped = {name: value[name] for name in AFFINITIES if as_map(value, name).keys() & {REQUIRED, PREFERRED}}
        if as_maps(value.get("containers")) or _has_placement_field(value):
            yield path, {"affinity": unwrapped, **value} if unwrapped and "containers" not in value else value
        elif unwrapped:
            yield path, {"affinity": unwrapped}
        for key, item in value.items():
            if key not in FIELDS and key not in ("containers", "initContainers", "metadata"):
                yield from pod_specs(item, (*path, key))


def _has_placement_field(spec: Raw) -> bool:
    selector = spec.get("nodeSelector")
    return (
        (isinstance(selector, dict) and not any(isinstance(each, dict | list) for each in selector.values()))
        or any(name in as_map(spec, "affinity") for name in AFFINITIES)
        or bool(as_maps(spec.get("tolerations")) or as_maps(spec.get("topologySpreadConstraints")))
    )


def workload_at(
    raw: Raw, path: Path, spec: Raw, template: str = "", native: bool = False, is_embedded: bool = False
) -> Workload:
    """The workload that the pod spec `spec`, found at `path` in the object `raw`, stands for."""
    kind, metadata, top = as_text(raw.get("kind")), as_map(raw, "metadata"), as_map(raw, "spec")
    name = (as_text(metadata.get("name")) or as_text(metadata.get("generateName"))).replace(FILLER, "example")
    if any(UNKNOWN in as_map(value_at(raw, path[:depth])) for depth in range(1, len(path) + 1)):
        # Entries that are not known stand in the pod spec or around it, and may be any that it lacks.
        spec = {"tolerations": UNKNOWN, **spec}
        top = {"selector": UNKNOWN, **top} if UNKNOWN in top else top
    containers = as_maps(spec.get("containers")) + as_maps(spec.get("initContainers"))
    replicas = _replicas(kind, top)
    part = "" if native else _key_suffix(raw, path)
    pod_metadata = as_map(value_at(raw, path[:-1]), "metadata") if path[-1:] == ("spec",) else {}
    labels = pod_metadata.get("labels")
    queue = as_text({**as_map(labels), **as_map(metadata, "labels")}.get("kueue.x-k8s.io/queue-name"))
    templates = as_maps(top.get("volumeClaimTemplates")) if native and kind == "StatefulSet" else []
    own_claims = {as_text(as_map(each, "metadata").get("name")): as_map(each, "spec") for each in templates}
    # A claim template takes the place of a volume with the same name.
    mounted = {
        "volumes": [each for each in as_maps(spec.get("volumes")) if as_text(each.get("name")) not in own_claims]
    }
    return Workload(
        kind=kind,
        name=name,
        key=f"{kind}/{_VERSION_OR_HASH.sub('*', name)}{part}",
        placement=parsing.placement(spec),
        namespace=as_text(metadata.get("namespace")),
        path=path,
        template=template,
        native=native,
        pod_labels=parsing.labels(labels),
        labels_known=native and not holds_unknown(labels) and UNKNOWN not in pod_metadata,
        pod_selector=parsing.label_selector(top.get("selector")),
        replicas=replicas,
        must_surge=native and _must_surge(kind, top, replicas),
        host_ports=host_ports_of(spec),
        host_network=spec.get("hostNetwork") is True,
        privileged=any(as_map(each, "securityContext").get("privileged") is True for each in containers),
        resources=resources_of(spec, is_whole_pod=native),
        priority_class=as_text(spec.get("priorityClassName")),
        claims=claim_names(mounted),
        claim_templates=(*(claim_of(name, "", each) for name, each in own_claims.items()), *ephemeral_claims(mounted)),
        first_ordinal=integer(as_map(top, "ordinals").get("start"), 0),
        is_suspended=top.get("suspend") is True and not queue,  # Kueue starts it
        queue=queue,
        hook=hook_of(as_map(metadata, "annotations")),
        violations=violations_of(spec, is_whole_pod=True) if native else (),
        volume_drivers=volume_drivers(name, spec) if kind == "DaemonSet" else (),
        images=tuple(dict.fromkeys(image for each in containers for image in as_texts(each.get("image")))),
        problems=tuple(each for each in problems_of(raw, path, spec, native, is_embedded) if not holds_unknown(each)),
        unknown=tuple(name for name in FIELDS if name in spec and holds_unknown(spec[name])),
        unknown_traits=_unknown_traits(top, spec, containers),
    )


def _unknown_traits(top: Raw, spec: Raw, containers: list[Raw]) -> tuple[str, ...]:
    traits = {
        "replicas": top.get("replicas"),
        "strategy": top.get("strategy"),
        "priorityClassName": spec.get("priorityClassName"),
        "claimName": [as_map(each, "persistentVolumeClaim").get("claimName") for each in as_maps(spec.get("volumes"))],
        "hostPort": [port.get("hostPort") for each in containers for port in as_maps(each.get("ports"))],
        "resources": [each.get("resources") for each in containers],
    }
    return tuple(name for name, value in traits.items() if holds_unknown(value))


def _key_suffix(raw: Raw, path: Path) -> str:
    """The end of the key that tells the pod specs of one object apart. List items go by name, so order is ignored."""
    steps = [
        (as_text(as_map(value_at(raw, path[: index + 1])).get("name")) or str(step)) if isinstance(step, int) else step
        for index, step in enumerate(path)
    ]
    return "" if steps == ["spec"] else ":" + ".".join(steps)


def _replicas(kind: str, spec: Raw) -> int:
    return max(0, integer(spec.get("parallelism" if kind == "Job" else "replicas", spec.get("instances")), 1))


def _must_surge(kind: str, spec: Raw, replicas: int) -> bool:
    strategy = as_map(spec, "updateStrategy" if kind == "DaemonSet" else "strategy")
    if kind not in ("Deployment", "DaemonSet") or strategy.get("type") in ("Recreate", "OnDelete"):
        return False
    rolling = as_map(strategy, "rollingUpdate")
    defaults = (0, 1) if kind == "DaemonSet" else ("25%", "25%")
    surge, unavailable = (
        _pod_count(default if rolling.get(name) is None else rolling[name], replicas)
        for name, default in zip(("maxSurge", "maxUnavailable"), defaults, strict=True)
    )
    # The Deployment controller rounds the surge up and the rest down, and lets one pod go when both come to zero.
    whole = math.ceil(unavailable) if kind == "DaemonSet" else math.floor(unavailable)
    return not whole and surge > 0


def _pod_count(amount: Any, replicas: int) -> float:
    if percent := re.fullmatch(r"([0-9]{1,9})%", as_text(amount)):
        return int(percent[1]) * min(replicas, 2**31) / 100
    return integer(amount, 0)
