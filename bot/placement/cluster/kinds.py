"""For each built-in kind of the cluster's state: how an object is trimmed to its entry, and how that entry is read."""

from typing import Any

from bot.placement.cluster.state import (
    DEFAULT_TOLERATIONS,
    NODE_SELECTORS,
    Limit,
    Pod,
    PriorityClass,
    Quota,
    RuntimeClass,
)
from bot.placement.pod import parsing
from bot.placement.pod.constraints import UNKNOWN, Requirement, holds_unknown
from bot.placement.pod.labels import VOLUME_ZONE_KEYS
from bot.placement.pod.parsing import REQUIRED
from bot.placement.pod.quantities import ONE, amounts, exact, quantity
from bot.placement.pod.resources import PODS, resources_of
from bot.placement.pod.storage import Claim, StorageClass, Volume, claim_of
from bot.placement.pod.workloads import HostPort, Raw
from bot.placement.read.pod_specs import claim_names, host_ports_of
from bot.support.shapes import as_map, as_maps, as_text

_DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
_BETA_CLASS = "volume.beta.kubernetes.io/storage-class"


def trim_runtime_class(raw: Raw) -> Raw:
    return {**as_map(raw, "scheduling"), "overhead": as_map(raw, "overhead", "podFixed")}


def read_runtime_class(entry: Raw) -> RuntimeClass:
    placement = parsing.placement(entry)
    return RuntimeClass(placement.node_selector, placement.tolerations, amounts(entry.get("overhead")))


def read_priority_class(entry: Raw) -> PriorityClass:
    value = parsing.integer(entry.get("value"), None)
    return PriorityClass(value, entry.get("globalDefault") is True, entry.get("preemptionPolicy") != "Never")


def trim_storage_class(raw: Raw) -> Raw:
    marks = [as_text(as_map(raw, "metadata", "annotations").get(key)) for key in _DEFAULT_CLASS]
    return {**raw, "default": any(mark == "true" or UNKNOWN in mark for mark in marks)}


def read_storage_class(entry: Raw) -> StorageClass:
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


def trim_volume(raw: Raw) -> Raw:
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


def read_volume(entry: Raw) -> Volume:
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


def trim_claim(raw: Raw) -> Raw:
    spec = as_map(raw, "spec")
    return {
        **spec,
        "storageClassName": UNKNOWN if any(UNKNOWN in key for key in spec) else _class_name(raw),
        "size": as_map(spec, "resources", "requests").get("storage"),
        "volumeMode": "Block" if spec.get("volumeMode") == "Block" else None,
        "bound": as_map(raw, "status").get("phase") == "Bound",
    }


def read_claim(entry: Raw) -> Claim:
    spec = {**entry, "resources": {"requests": {"storage": entry.get("size")}}}
    return claim_of(as_text(entry.get("name")), as_text(entry.get("namespace")), spec, entry.get("bound") is True)


def read_limits(entry: Raw) -> tuple[Limit, ...]:
    """The items of a LimitRange, with the defaults that the API server derives from its minimum and maximum."""
    found = []
    for item in as_maps(entry.get("limits")):
        least, most, limits, requests, ratio = (
            amounts(item.get(name)) for name in ("min", "max", "default", "defaultRequest", "maxLimitRequestRatio")
        )
        kind = UNKNOWN if holds_unknown(item) else as_text(item.get("type"))
        found.append(Limit(kind, least, most, most | limits, least | most | limits | requests, ratio))
    return tuple(found)


def trim_quota(raw: Raw) -> Raw:
    spec = as_map(raw, "spec")
    scopes = as_maps(as_map(spec, "scopeSelector").get("matchExpressions"))
    named = (each for each in scopes if (each.get("scopeName"), each.get("operator")) == ("PriorityClass", "In"))
    return {
        "hard": spec.get("hard"),
        "scoped": bool(spec.get("scopes") or spec.get("scopeSelector")),
        "priorityClasses": next((each.get("values") for each in named), None),
    }


def read_quota(entry: Raw) -> Quota:
    classes = parsing.texts(entry.get("priorityClasses"))
    if entry.get("scoped"):
        return Quota({}, classes if classes and not holds_unknown(classes) else None)
    return Quota(amounts(entry.get("hard")))


def trim_namespace(raw: Raw) -> Raw:
    annotations = as_map(raw, "metadata", "annotations")
    kept = {key: annotations[key] for key in (DEFAULT_TOLERATIONS, *NODE_SELECTORS) if key in annotations}
    return {"labels": as_map(raw, "metadata").get("labels"), "annotations": kept}


def trim_pod(raw: Raw) -> Raw:
    metadata, spec = as_map(raw, "metadata"), as_map(raw, "spec")
    if as_map(raw, "status").get("phase") in ("Succeeded", "Failed") or metadata.get("deletionTimestamp"):
        return {}
    labels = parsing.labels(metadata.get("labels"))
    owner = next((each for each in as_maps(metadata.get("ownerReferences")) if each.get("kind") != "Node"), {})
    requests = resources_of(spec, is_whole_pod=True).requests
    return {
        "name": as_text(owner.get("name")).removesuffix(f"-{labels.get('pod-template-hash')}")
        or as_text(metadata.get("name")),
        "node": spec.get("nodeName"),
        "labels": labels,
        "requests": {name: exact(name, requests[name]) for name in sorted(requests) if name != PODS},
        "hostPorts": list(map(str, host_ports_of(spec))),
        "antiAffinity": as_map(spec, "affinity", "podAntiAffinity").get(REQUIRED),
        "claims": list(claim_names(spec)),
        "priority": spec.get("priority") or None,
        "controller": owner.get("kind"),
    }


def read_pod(entry: Raw) -> Pod:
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
        controller=as_text(entry.get("controller")),
    )


def with_spec(raw: Raw) -> Raw:
    return {"spec": as_map(raw, "spec")}
