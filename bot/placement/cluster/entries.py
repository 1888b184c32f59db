"""The objects of a cluster's state as the trimmed entries of the short inventory form, and those as a ClusterState.

Every object takes this one way, whether it comes from kubectl, a snapshot or a rendered source.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.placement.cluster import devices, policies
from bot.placement.cluster.state import (
    DEFAULT_TOLERATIONS,
    NODE_SELECTORS,
    ClusterState,
    Limit,
    Pod,
    PriorityClass,
    Quota,
    RuntimeClass,
)
from bot.placement.pod import parsing
from bot.placement.pod.budgets import autoscaler_of, budget_of
from bot.placement.pod.constraints import UNKNOWN, Requirement, holds_unknown
from bot.placement.pod.hooks import hook_of
from bot.placement.pod.labels import VOLUME_ZONE_KEYS
from bot.placement.pod.parsing import REQUIRED
from bot.placement.pod.quantities import ONE, amounts, exact, quantity
from bot.placement.pod.resources import PODS, resources_of
from bot.placement.pod.storage import Claim, StorageClass, Volume, claim_of
from bot.placement.pod.workloads import HostPort, Raw
from bot.placement.read.pod_specs import claim_names, host_ports_of
from bot.support.shapes import as_map, as_maps, as_text

Entries = Mapping[str, Sequence[Raw]]  # section → its entries. A section that is absent is unknown

_DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
_BETA_CLASS = "volume.beta.kubernetes.io/storage-class"


class Section(NamedTuple):
    """One kind of object, and the list of the short form that holds it."""

    kind: str
    api: str  # the group and version
    attribute: str  # of ClusterState
    keys: tuple[str, ...]  # of an entry, besides `name`
    trim: Callable[[Raw], Raw | None]  # the object → those keys, or None for an object that tells nothing
    read: Callable[[Raw], Any]  # an entry → the value in ClusterState
    others: Mapping[str, str] = {}  # further kinds of the same list, each with its group and version

    @property
    def kinds(self) -> Mapping[str, str]:
        return {self.kind: self.api, **self.others}


def entry_of(raw: Raw, is_deployed: bool = False) -> tuple[str, Raw] | None:
    """The section and entry for an object of an inventory or a render, or None if it is no part of the state."""
    name = _BY_KIND.get(as_text(raw.get("kind")))
    group = as_text(raw.get("apiVersion")).rpartition("/")[0]
    if name is None or not (is_deployed or name in SECTIONS):
        return None
    section, metadata = DEPLOYED_SECTIONS[name], as_map(raw, "metadata")
    if group not in ("", section.kinds[raw["kind"]].rpartition("/")[0]) or (trimmed := section.trim(raw)) is None:
        return None
    whole = {"name": as_text(metadata.get("name")), "namespace": metadata.get("namespace"), **trimmed}
    kept = ((key, whole.get(key)) for key in ("name", *section.keys))
    entry = {key: value for key, value in kept if value is not False and value not in (None, [], {})}
    hook = hook_of(as_map(metadata, "annotations")) if is_deployed else None
    return name, entry | {"hook": hook} if hook else entry


def entries_of(objects: Iterable[Raw]) -> dict[str, list[Raw]]:
    """The entries for the objects of a render."""
    found: dict[str, list[Raw]] = {}
    for section, entry in filter(None, (entry_of(each, is_deployed=True) for each in objects)):
        found.setdefault(section, []).append(entry)
    return found


def key_of(section: str, entry: Raw) -> str:
    name = as_text(entry.get("name"))
    return f"{as_text(entry.get('namespace'))}/{name}" if "namespace" in DEPLOYED_SECTIONS[section].keys else name


def state_of(entries: Entries, taken: str = "") -> ClusterState:
    """The state that an inventory with these entries describes."""
    objects: dict[str, Any] = {
        section.attribute: {key_of(name, entry): section.read(entry) for entry in entries.get(name, ())}
        for name, section in DEPLOYED_SECTIONS.items()
        if name != "pods"
    }
    pods = tuple(_pod(entry) for entry in entries.get("pods", ()) if entry.get("node"))
    fields = {name: DEPLOYED_SECTIONS[name].attribute for name in entries}
    hooks = {
        (fields[name], key_of(name, each)): each["hook"] for name in entries for each in entries[name] if "hook" in each
    }
    return ClusterState(**objects, pods=pods, hooks=hooks, listed=frozenset(fields.values()), taken=taken)


def _trim_runtime_class(raw: Raw) -> Raw:
    return {**as_map(raw, "scheduling"), "overhead": as_map(raw, "overhead", "podFixed")}


def _runtime_class(entry: Raw) -> RuntimeClass:
    placement = parsing.placement(entry)
    return RuntimeClass(placement.node_selector, placement.tolerations, amounts(entry.get("overhead")))


def _priority_class(entry: Raw) -> PriorityClass:
    value = parsing.integer(entry.get("value"), None)
    return PriorityClass(value, entry.get("globalDefault") is True, entry.get("preemptionPolicy") != "Never")


def _trim_storage_class(raw: Raw) -> Raw:
    marks = [as_text(as_map(raw, "metadata", "annotations").get(key)) for key in _DEFAULT_CLASS]
    return {**raw, "default": any(mark == "true" or UNKNOWN in mark for mark in marks)}


def _storage_class(entry: Raw) -> StorageClass:
    topologies = tuple(
        tuple(
            Requirement(as_text(each.get("key")), "In", parsing.texts(each.get("values")))
            for each in as_maps(term.get("matchLabelExpressions"))
            if not holds_unknown(each)
        )
        for term in as_maps(entry.get("allowedTopologies"))
    )
    waits = entry.get("volumeBindingMode") == "WaitForFirstConsumer"
    name, provisioner = as_text(entry.get("name")), as_text(entry.get("provisioner"))
    return StorageClass(name, provisioner, waits, topologies, entry.get("default") is True)


def _class_name(raw: Raw) -> Any:
    return as_map(raw, "metadata", "annotations").get(_BETA_CLASS, as_map(raw, "spec").get("storageClassName"))


def _trim_volume(raw: Raw) -> Raw:
    spec, labels = as_map(raw, "spec"), as_map(raw, "metadata", "labels")
    holder, phase = as_map(spec, "claimRef"), as_map(raw, "status").get("phase")
    return {
        "storageClassName": _class_name(raw),
        "accessModes": spec.get("accessModes"),
        "size": as_map(spec, "capacity").get("storage"),
        # Once it is bound, only its zone matters.
        "labels": {key: value for key, value in labels.items() if phase != "Bound" or key in VOLUME_ZONE_KEYS},
        "nodeSelectorTerms": as_map(spec, "nodeAffinity", "required").get("nodeSelectorTerms"),
        "claim": f"{as_text(holder.get('namespace'))}/{as_text(holder.get('name'))}" if holder else None,
        "phase": phase,
        "volumeMode": "Block" if spec.get("volumeMode") == "Block" else None,
        "driver": as_map(spec, "csi").get("driver")
        or next((k for k in ("nfs", "local", "hostPath") if k in spec), None),
    }


def _volume(entry: Raw) -> Volume:
    terms = entry.get("nodeSelectorTerms")
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}} if as_maps(terms) else {}
    return Volume(
        as_text(entry.get("name")),
        as_text(entry.get("storageClassName")),
        parsing.texts(entry.get("accessModes")),
        quantity(entry.get("size")) or 0,
        parsing.labels(entry.get("labels")),
        parsing.placement({"affinity": affinity}).required,
        as_text(entry.get("claim")),
        as_text(entry.get("phase")),
        entry.get("volumeMode") == "Block",
        as_text(entry.get("driver")),
        not holds_unknown(dict(entry)),
    )


def _trim_claim(raw: Raw) -> Raw:
    spec = as_map(raw, "spec")
    return {
        **spec,
        "storageClassName": UNKNOWN if any(UNKNOWN in key for key in spec) else _class_name(raw),
        "size": as_map(spec, "resources", "requests").get("storage"),
        "volumeMode": "Block" if spec.get("volumeMode") == "Block" else None,
        "bound": as_map(raw, "status").get("phase") == "Bound",
    }


def _claim(entry: Raw) -> Claim:
    spec = {**entry, "resources": {"requests": {"storage": entry.get("size")}}}
    return claim_of(as_text(entry.get("name")), as_text(entry.get("namespace")), spec, entry.get("bound") is True)


def _limits(entry: Raw) -> tuple[Limit, ...]:
    """The items of a LimitRange, with the defaults that the API server derives from its minimum and maximum."""
    found = []
    for item in as_maps(entry.get("limits")):
        least, most, limits, requests, ratio = (
            amounts(item.get(name)) for name in ("min", "max", "default", "defaultRequest", "maxLimitRequestRatio")
        )
        kind = UNKNOWN if holds_unknown(item) else as_text(item.get("type"))
        found.append(Limit(kind, least, most, most | limits, least | most | limits | requests, ratio))
    return tuple(found)


def _trim_quota(raw: Raw) -> Raw:
    spec = as_map(raw, "spec")
    scopes = as_maps(as_map(spec, "scopeSelector").get("matchExpressions"))
    named = (each for each in scopes if (each.get("scopeName"), each.get("operator")) == ("PriorityClass", "In"))
    return {
        "hard": spec.get("hard"),
        "scoped": bool(spec.get("scopes") or spec.get("scopeSelector")),
        "priorityClasses": next((each.get("values") for each in named), None),
    }


def _quota(entry: Raw) -> Quota:
    classes = parsing.texts(entry.get("priorityClasses"))
    if entry.get("scoped"):
        return Quota({}, classes if classes and not holds_unknown(classes) else None)
    return Quota(amounts(entry.get("hard")))


def _trim_namespace(raw: Raw) -> Raw:
    annotations = as_map(raw, "metadata", "annotations")
    kept = {key: annotations[key] for key in (DEFAULT_TOLERATIONS, *NODE_SELECTORS) if key in annotations}
    return {"labels": as_map(raw, "metadata").get("labels"), "annotations": kept}


def _trim_pod(raw: Raw) -> Raw:
    metadata, spec = as_map(raw, "metadata"), as_map(raw, "spec")
    if as_map(raw, "status").get("phase") in ("Succeeded", "Failed") or metadata.get("deletionTimestamp"):
        return {}
    labels = parsing.labels(metadata.get("labels"))
    owner = next(
        (as_text(each.get("name")) for each in as_maps(metadata.get("ownerReferences")) if each.get("kind") != "Node"),
        "",
    )
    requests = resources_of(spec, is_whole_pod=True).requests
    return {
        "name": owner.removesuffix(f"-{labels.get('pod-template-hash')}") or as_text(metadata.get("name")),
        "node": spec.get("nodeName"),
        "labels": labels,
        "requests": {name: exact(name, requests[name]) for name in sorted(requests) if name != PODS},
        "hostPorts": list(map(str, host_ports_of(spec))),
        "antiAffinity": as_map(spec, "affinity", "podAntiAffinity").get(REQUIRED),
        "claims": list(claim_names(spec)),
        "priority": spec.get("priority") or None,
    }


def _pod(entry: Raw) -> Pod:
    apart = {"affinity": {"podAntiAffinity": {REQUIRED: entry["antiAffinity"]}}} if "antiAffinity" in entry else None
    return Pod(
        as_text(entry.get("name")),
        as_text(entry.get("namespace")) or "default",
        parsing.labels(entry.get("labels")),
        as_text(entry.get("node")),
        amounts(entry.get("requests")) | {PODS: ONE},
        tuple(filter(None, map(HostPort.parse, parsing.texts(entry.get("hostPorts"))))),
        parsing.placement(apart).pod_anti_affinity if apart else (),
        parsing.texts(entry.get("claims")),
        parsing.integer(entry.get("priority"), 0),
    )


def _with_spec(raw: Raw) -> Raw:
    return {"spec": as_map(raw, "spec")}


_DEVICES = "resource.k8s.io/v1"
_STORED = ("storageClassName", "accessModes", "size", "volumeMode")
SECTIONS: Mapping[str, Section] = {
    "runtimeClasses": Section(
        "RuntimeClass",
        "node.k8s.io/v1",
        "runtime_classes",
        ("nodeSelector", "tolerations", "overhead"),
        _trim_runtime_class,
        _runtime_class,
    ),
    "priorityClasses": Section(
        "PriorityClass",
        "scheduling.k8s.io/v1",
        "priority_classes",
        ("value", "globalDefault", "preemptionPolicy"),
        dict,
        _priority_class,
    ),
    "storageClasses": Section(
        "StorageClass",
        "storage.k8s.io/v1",
        "storage_classes",
        ("provisioner", "default", "volumeBindingMode", "allowedTopologies"),
        _trim_storage_class,
        _storage_class,
    ),
    "volumes": Section(
        "PersistentVolume",
        "v1",
        "volumes",
        (*_STORED, "driver", "phase", "claim", "labels", "nodeSelectorTerms"),
        _trim_volume,
        _volume,
    ),
    "claims": Section(
        "PersistentVolumeClaim",
        "v1",
        "claims",
        ("namespace", *_STORED, "selector", "volumeName", "bound"),
        _trim_claim,
        _claim,
    ),
    "limitRanges": Section(
        "LimitRange", "v1", "limit_ranges", ("namespace", "limits"), lambda raw: as_map(raw, "spec"), _limits
    ),
    "quotas": Section(
        "ResourceQuota",
        "v1",
        "quotas",
        ("namespace", "hard", "scoped", "priorityClasses"),
        _trim_quota,
        _quota,
    ),
    "namespaces": Section(
        "Namespace",
        "v1",
        "namespaces",
        ("labels", "annotations"),
        _trim_namespace,
        lambda entry: parsing.labels(entry.get("labels")) | parsing.labels(entry.get("annotations")),
    ),
    "policies": Section(
        "ClusterPolicy",
        "kyverno.io/v1",
        "policies",
        ("mutations",),
        policies.trim_policy,
        policies.mutations,
        {
            "Policy": "kyverno.io/v1",
            "MutatingPolicy": "policies.kyverno.io/v1",
            **dict.fromkeys(("Assign", "ModifySet"), "mutations.gatekeeper.sh/v1"),
        },
    ),
    "deviceClasses": Section(
        "DeviceClass",
        _DEVICES,
        "device_classes",
        ("driver", "selective", "extendedResourceName"),
        devices.trim_class,
        devices.device_class,
    ),
    "resourceSlices": Section(
        "ResourceSlice",
        _DEVICES,
        "device_slices",
        ("driver", "nodeName", "count"),
        devices.trim_slice,
        devices.device_slice,
    ),
    "resourceClaims": Section(
        "ResourceClaim", _DEVICES, "device_claims", ("namespace", "devices"), devices.trim_claim, devices.requests
    ),
    "resourceClaimTemplates": Section(
        "ResourceClaimTemplate",
        _DEVICES,
        "device_templates",
        ("namespace", "devices"),
        lambda raw: devices.trim_claim(as_map(raw, "spec")),
        devices.requests,
    ),
    "pods": Section(
        "Pod",
        "v1",
        "pods",
        ("namespace", "node", "labels", "requests", "hostPorts", "antiAffinity", "claims", "priority"),
        _trim_pod,
        _pod,
    ),
}
_SPEC, _KUEUE = ("namespace", "spec"), "kueue.x-k8s.io/v1beta1"
# An inventory has none of the other kinds: its copy of a budget that was renamed since would count as a second one.
DEPLOYED_SECTIONS: Mapping[str, Section] = {
    **SECTIONS,
    "policies": SECTIONS["policies"]._replace(
        others={
            **SECTIONS["policies"].others,
            "NamespacedMutatingPolicy": "policies.kyverno.io/v1",
            "MutatingAdmissionPolicy": "admissionregistration.k8s.io/v1",
        }
    ),
    "budgets": Section(
        "PodDisruptionBudget",
        "policy/v1",
        "budgets",
        _SPEC,
        _with_spec,
        lambda entry: budget_of(as_text(entry.get("name")), as_map(entry, "spec")),
    ),
    "autoscalers": Section(
        "HorizontalPodAutoscaler", "autoscaling/v2", "autoscalers", _SPEC, _with_spec, autoscaler_of
    ),
    "scaledObjects": Section("ScaledObject", "keda.sh/v1alpha1", "scaled_objects", _SPEC, _with_spec, autoscaler_of),
    "flavors": Section("ResourceFlavor", _KUEUE, "flavors", ("spec",), _with_spec, policies.flavor),
    "clusterQueues": Section("ClusterQueue", _KUEUE, "cluster_queues", ("spec",), _with_spec, policies.resource_groups),
    "localQueues": Section(
        "LocalQueue",
        _KUEUE,
        "local_queues",
        _SPEC,
        _with_spec,
        lambda entry: as_text(as_map(entry, "spec").get("clusterQueue")),
    ),
    "nodePools": Section(
        "NodePool",
        "karpenter.sh/v1",
        "node_pools",
        ("kind", "spec"),
        lambda raw: {"kind": raw["kind"], **_with_spec(raw)},
        dict,
        {"ComputeClass": "cloud.google.com/v1"},
    ),
}
_BY_KIND = {kind: name for name, section in DEPLOYED_SECTIONS.items() for kind in section.kinds}
STATE_KINDS = frozenset(_BY_KIND)
