"""The objects of a cluster's state as the trimmed entries of the short inventory form, and those as a ClusterState.

Every object takes this one way, whether it comes from kubectl, a snapshot or a rendered source.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.placement.cluster import devices, kinds, policies
from bot.placement.cluster.state import (
    ClusterState,
)
from bot.placement.pod import parsing
from bot.placement.pod.budgets import autoscaler_of, budget_of
from bot.placement.pod.hooks import hook_of
from bot.placement.pod.workloads import Raw
from bot.support.shapes import as_map, as_text

Entries = Mapping[str, Sequence[Raw]]  # section → its entries. A section that is absent is unknown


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
    pods = tuple(kinds.read_pod(entry) for entry in entries.get("pods", ()) if entry.get("node"))
    fields = {name: DEPLOYED_SECTIONS[name].attribute for name in entries}
    hooks = {
        (fields[name], key_of(name, each)): each["hook"] for name in entries for each in entries[name] if "hook" in each
    }
    return ClusterState(**objects, pods=pods, hooks=hooks, listed=frozenset(fields.values()), taken=taken)


_DEVICES = "resource.k8s.io/v1"
_STORED = ("storageClassName", "accessModes", "size", "volumeMode")
SECTIONS: Mapping[str, Section] = {
    "runtimeClasses": Section(
        "RuntimeClass",
        "node.k8s.io/v1",
        "runtime_classes",
        ("nodeSelector", "tolerations", "overhead"),
        kinds.trim_runtime_class,
        kinds.read_runtime_class,
    ),
    "priorityClasses": Section(
        "PriorityClass",
        "scheduling.k8s.io/v1",
        "priority_classes",
        ("value", "globalDefault", "preemptionPolicy"),
        dict,
        kinds.read_priority_class,
    ),
    "storageClasses": Section(
        "StorageClass",
        "storage.k8s.io/v1",
        "storage_classes",
        ("provisioner", "default", "volumeBindingMode", "allowedTopologies"),
        kinds.trim_storage_class,
        kinds.read_storage_class,
    ),
    "volumes": Section(
        "PersistentVolume",
        "v1",
        "volumes",
        (*_STORED, "driver", "phase", "claim", "labels", "nodeSelectorTerms"),
        kinds.trim_volume,
        kinds.read_volume,
    ),
    "claims": Section(
        "PersistentVolumeClaim",
        "v1",
        "claims",
        ("namespace", *_STORED, "selector", "volumeName", "bound"),
        kinds.trim_claim,
        kinds.read_claim,
    ),
    "limitRanges": Section(
        "LimitRange", "v1", "limit_ranges", ("namespace", "limits"), lambda raw: as_map(raw, "spec"), kinds.read_limits
    ),
    "quotas": Section(
        "ResourceQuota",
        "v1",
        "quotas",
        ("namespace", "hard", "scoped", "priorityClasses"),
        kinds.trim_quota,
        kinds.read_quota,
    ),
    "namespaces": Section(
        "Namespace",
        "v1",
        "namespaces",
        ("labels", "annotations"),
        kinds.trim_namespace,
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
        ("namespace", "node", "labels", "requests", "hostPorts", "antiAffinity", "claims", "priority", "controller"),
        kinds.trim_pod,
        kinds.read_pod,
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
        kinds.with_spec,
        lambda entry: budget_of(as_text(entry.get("name")), as_map(entry, "spec")),
    ),
    "autoscalers": Section(
        "HorizontalPodAutoscaler", "autoscaling/v2", "autoscalers", _SPEC, kinds.with_spec, autoscaler_of
    ),
    "scaledObjects": Section(
        "ScaledObject", "keda.sh/v1alpha1", "scaled_objects", _SPEC, kinds.with_spec, autoscaler_of
    ),
    "flavors": Section("ResourceFlavor", _KUEUE, "flavors", ("spec",), kinds.with_spec, policies.flavor),
    "clusterQueues": Section(
        "ClusterQueue", _KUEUE, "cluster_queues", ("spec",), kinds.with_spec, policies.resource_groups
    ),
    "localQueues": Section(
        "LocalQueue",
        _KUEUE,
        "local_queues",
        _SPEC,
        kinds.with_spec,
        lambda entry: as_text(as_map(entry, "spec").get("clusterQueue")),
    ),
    "nodePools": Section(
        "NodePool",
        "karpenter.sh/v1",
        "node_pools",
        ("kind", "spec"),
        lambda raw: {"kind": raw["kind"], **kinds.with_spec(raw)},
        dict,
        {"ComputeClass": "cloud.google.com/v1"},
    ),
}
_BY_KIND = {kind: name for name, section in DEPLOYED_SECTIONS.items() for kind in section.kinds}
STATE_KINDS = frozenset(_BY_KIND)
