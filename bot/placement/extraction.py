"""Find the workloads in manifests by shape, so that an unknown custom resource works."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.placement import parsing
from bot.placement.constraints import HOSTNAME, UNKNOWN
from bot.placement.parsing import AFFINITIES, FIELDS, PREFERRED, REQUIRED, integer
from bot.placement.validation import problems_of
from bot.placement.workloads import Path, Raw, Workload
from bot.support.shapes import as_map, as_maps, as_text

_TEMPLATE = ("spec", "template", "spec")
_NATIVE: Mapping[str, tuple[str, ...]] = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"), _TEMPLATE
    ),
}
_NATIVE_GROUPS = ("", "apps", "batch", "extensions")
# Custom resources that run pods even when they name no placement field.
_PODS_AT_SPEC = ("Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler", "OpenTelemetryCollector", "Klusterlet")
# These place no pod, whatever their fields are called, or are read by a source of their own.
_NO_POD_KINDS = frozenset(
    "CustomResourceDefinition TargetGroupBinding RuntimeClass ConfigMap Secret Node PodTemplate HelmChartConfig "
    "Application ApplicationSet NodeFeatureRule SriovNetworkNodePolicy NodeNetworkConfigurationPolicy "
    "MachineConfigPool PerformanceProfile NodeHealthCheck ResourceFlavor HelmChart ResourceSet".split()
)
_NO_POD_GROUPS = re.compile(
    r"(^|\.)(k8s\.io|cilium\.io|kyverno\.io|metallb\.io|projectcalico\.org|gatekeeper\.sh|karpenter\.sh|fluxcd\.io"
    r"|chaos-mesh\.org|k8s\.aws|(?<!install\.)istio\.io)$"
)
_INSTANCE = {"cnpg.io/podRole": "instance"}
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
    if _is_helm_test(raw) or kind in _NO_POD_KINDS or _NO_POD_GROUPS.search(group):
        return
    if group in _NATIVE_GROUPS and kind in _NATIVE:
        yield workload_at(raw, _NATIVE[kind], as_map(raw, *_NATIVE[kind]), template, native=True)
    elif kind == "PersistentVolume":
        if required := as_map(raw, "spec", "nodeAffinity", "required"):
            yield workload_at(raw, ("spec",), {"affinity": {"nodeAffinity": {REQUIRED: required}}}, template)
    elif kind == "Cluster" and group == "postgresql.cnpg.io":
        yield replace(
            workload_at(raw, ("spec",), _cloud_native_pg(as_map(raw, "spec")), template), pod_labels=_INSTANCE
        )
    elif group:
        specs = dict(pod_specs(raw.get("spec"), ("spec",)))
        if kind in _PODS_AT_SPEC and not specs:
            specs[("spec",)] = {}
        yield from (workload_at(raw, path, spec, template) for path, spec in specs.items())


def _is_helm_test(raw: Raw) -> bool:
    hooks = as_text(as_map(raw, "metadata", "annotations").get("helm.sh/hook"))
    return bool(hooks) and all(hook.strip().startswith("test") for hook in hooks.split(","))


def pod_specs(value: Any, path: Path) -> Iterator[tuple[Path, Raw]]:
    """Every map at or below `value` that has containers or a placement field of the right shape."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from pod_specs(item, (*path, index))
    elif isinstance(value, dict):
        # Rook and others put the kinds of affinity beside the tolerations, with no `affinity` around them.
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


def _cloud_native_pg(spec: Raw) -> Raw:
    inner = as_map(spec, "affinity")
    apart = dict(as_map(inner, "additionalPodAntiAffinity"))
    if inner.get("podAntiAffinityType") == "required" and inner.get("enablePodAntiAffinity") is not False:
        own = {"topologyKey": inner.get("topologyKey") or HOSTNAME, "labelSelector": {"matchLabels": _INSTANCE}}
        apart[REQUIRED] = [*as_maps(apart.get(REQUIRED)), own]
    affinity = {
        "nodeAffinity": inner.get("nodeAffinity"),
        "podAffinity": inner.get("additionalPodAffinity"),
        "podAntiAffinity": apart,
    }
    return {
        "nodeSelector": inner.get("nodeSelector"),
        "tolerations": inner.get("tolerations"),
        "affinity": affinity,
        "topologySpreadConstraints": spec.get("topologySpreadConstraints"),
    }


def workload_at(raw: Raw, path: Path, spec: Raw, template: str = "", native: bool = False) -> Workload:
    """The workload that the pod spec `spec`, found at `path` in the object `raw`, stands for."""
    kind, metadata, top = as_text(raw.get("kind")), as_map(raw, "metadata"), as_map(raw, "spec")
    name = as_text(metadata.get("name")) or as_text(metadata.get("generateName"))
    containers = as_maps(spec.get("containers")) + as_maps(spec.get("initContainers"))
    resources = [as_map(each, "resources", part) for each in containers for part in ("limits", "requests")]
    replicas = _replicas(kind, top)
    part = "" if native else _key_suffix(raw, path)
    return Workload(
        kind=kind,
        name=name,
        key=f"{kind}/{_VERSION_OR_HASH.sub('*', name)}{part}",
        placement=parsing.placement(spec),
        namespace=as_text(metadata.get("namespace")),
        path=path,
        template=template,
        native=native,
        pod_labels=parsing.labels(as_map(_at(raw, path[:-1]), "metadata", "labels")) if path[-1:] == ("spec",) else {},
        pod_selector=parsing.label_selector(top.get("selector")),
        replicas=replicas,
        must_surge=native and _must_surge(kind, top, replicas),
        host_ports=_host_ports(spec),
        host_network=spec.get("hostNetwork") is True,
        privileged=any(as_map(each, "securityContext").get("privileged") is True for each in containers),
        extended_resources=tuple(sorted({name for each in resources for name in each if "/" in name})),
        problems=tuple(each for each in problems_of(raw, path, spec, native) if UNKNOWN not in repr(each)),
        unknown=tuple(name for name in FIELDS if name in spec and UNKNOWN in repr(spec[name])),
    )


def _at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step] if isinstance(step, int) else as_map(value).get(step)
    return value


def _key_suffix(raw: Raw, path: Path) -> str:
    """The end of the key that tells the pod specs of one object apart. List items go by name, so order is ignored."""
    steps = [
        (as_text(as_map(_at(raw, path[: index + 1])).get("name")) or str(step)) if isinstance(step, int) else step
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


def _host_ports(spec: Raw) -> tuple[int, ...]:
    """The host ports of the containers and sidecars. With `hostNetwork`, every container port is a host port."""
    sidecars = [each for each in as_maps(spec.get("initContainers")) if each.get("restartPolicy") == "Always"]
    found = []
    for container in as_maps(spec.get("containers")) + sidecars:
        for port in as_maps(container.get("ports")):
            implied = port.get("containerPort") if spec.get("hostNetwork") is True else None
            if number := integer(port.get("hostPort") or implied, 0):
                found.append(number)
    return tuple(dict.fromkeys(found))
