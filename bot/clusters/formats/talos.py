"""Talos machine configs."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any

from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.taints import BadEntry, taint
from bot.clusters.templates import DECIDED_LATER
from bot.placement.cluster.nodes import Taint
from bot.placement.cluster.state import PodSecurity
from bot.placement.pod.constraints import HOSTNAME, Requirement
from bot.placement.pod.labels import ARCH, CONTROL_PLANE, DEPRECATED, INSTANCE_TYPE, OS, REGION, ZONE
from bot.placement.pod.parsing import labels
from bot.placement.pod.workloads import Raw
from bot.render.manifests.patches import pointer
from bot.support import limits
from bot.support.shapes import as_map, as_maps, as_text, as_texts

# The documents beside the main one that are read.
KINDS = ("HostnameConfig", "KubeNodeConfig", "KubeletConfig", "KubeAdmissionControlConfig")
CONTROL_PLANE_TYPES = ("controlplane", "init")
ANY_LABEL = {"machine": {"nodeLabels": {DECIDED_LATER: DECIDED_LATER}}}  # stands for a patch that cannot be read
_BASELINE = {"defaults": {"enforce": "baseline"}, "exemptions": {"namespaces": ["kube-system"]}}
# What Talos generates under `cluster`, for the tools that patch its config. A whole config states its own.
GENERATED = {"apiServer": {"admissionControl": [{"name": "PodSecurity", "configuration": _BASELINE}]}}

_UNRESOLVED = ("$", "{{", "ENC[", "op://", "ref+")
# Of the labels in Kubernetes's own domains, NodeRestriction lets a kubelet set only these.
_RESERVED = re.compile(r"(.*\.)?(kubernetes|k8s)\.io/.*")
_KUBELET_DOMAINS = re.compile(r"(.*\.)?(kubelet|node)\.kubernetes\.io/.*")
_KUBELET_LABELS = {HOSTNAME, OS, ARCH, ZONE, REGION, INSTANCE_TYPE, *(each for each in DEPRECATED if "beta." in each)}


def read(file: File) -> Inventory | None:
    if not any("machine" in as_map(document) for document in file.documents):
        return None
    config = whole_config({}, file.documents)
    if not as_map(config, "machine").get("type"):
        raise BadEntry("it has no `machine.type`; for a Talos patch, give the talconfig.yaml that names it")
    stem = posixpath.splitext(posixpath.basename(file.path))[0]
    return Inventory(declarations=(declaration(config, stem),))


def whole_config(base: Raw, documents: Sequence[Any]) -> Raw:
    # Where the node has a document of its own, that names the control plane's taint too.
    if any(as_map(each).get("kind") == "KubeNodeConfig" for each in documents):
        base = {**base, "cluster": {**as_map(base, "cluster"), "allowSchedulingOnControlPlanes": True}}
    return patched(base, documents)


def declaration(config: Raw, pool_name: str) -> Declaration:
    """A single machine if the config has a host name, else a pool of all machines that use the config."""
    machine, cluster = as_map(config, "machine"), as_map(config, "cluster")
    kubelet = as_map(machine, "kubelet")
    flags = labels(kubelet.get("extraArgs"))
    pairs = [each.strip().partition("=") for each in flags.get("node-labels", "").split(",") if each.strip()]
    own = machine.get("nodeLabels")
    declared = {key: value for key, _, value in pairs} | ({own: own} if isinstance(own, str) else labels(own))
    registered = as_map(kubelet, "extraConfig").get("registerWithTaints")
    if not isinstance(registered or [], list) and is_resolved(str(registered)):
        raise BadEntry("its taints must be a list")
    at_first = [
        *(registered if isinstance(registered, list) else ()),
        *flags.get("register-with-taints", "").split(","),
    ]
    later = [
        f"{key}={value}" if ":" in value else f"{key}:{value or 'NoSchedule'}"
        for key, value in labels(machine.get("nodeTaints")).items()
    ]
    found, added = ({taint(each) for each in some if each and is_resolved(str(each))} for some in (at_first, later))
    # A worker writes `nodeLabels` and `nodeTaints` with its kubelet's rights, and a kubelet may not change taints.
    is_worker = machine.get("type") not in CONTROL_PLANE_TYPES
    refused = added - found if is_worker and not machine.get("registersWithTaints") else set()
    found |= added - refused
    if not is_worker:
        declared[CONTROL_PLANE] = ""
        allowed = [as_text(cluster.get(f"allowSchedulingOn{each}")) for each in ("ControlPlanes", "Masters")]
        if not any(is_true(each) or not is_resolved(each) for each in allowed):
            found.add(Taint(CONTROL_PLANE))
    hostname = as_text(as_map(machine, "network").get("hostname"))
    named = bool(hostname) and is_resolved(hostname)
    name = hostname if is_true(kubelet.get("registerWithFQDN")) else hostname.partition(".")[0]
    return Declaration(
        name.lower() if named else pool_name,
        "talos",
        {key: value for key, value in declared.items() if is_resolved(key + value)},
        tuple(sorted(found)),
        tuple(
            Requirement(key, "Exists") for key, value in declared.items() if is_resolved(key) and not is_resolved(value)
        ),
        machine=named,
        maybe=tuple(re.sub(r"(\$|ENC\[).*", "*", key) for key in declared if not is_resolved(key)),
        hides_taints=bool(refused) or not is_resolved(str([registered, at_first, later])),
        refused_labels=tuple(filter(_is_reserved, labels(own))) if is_worker else (),
        refused_taints=tuple(sorted(refused)),
        pod_security=None if is_worker or DECIDED_LATER in labels(own) else _pod_security(as_map(cluster, "apiServer")),
    )


def _pod_security(server: Raw) -> PodSecurity | None:
    """The setting of the admission plugin. None where it is off, unknown, or spares some users or runtimes."""
    plugin: Raw = {}
    for each in as_maps(server.get("admissionControl")):
        if each.get("name") == "PodSecurity":
            plugin = {} if _deletes(each) else _merged(plugin, each)
    flags, exempt = labels(server.get("extraArgs")), as_map(plugin, "configuration", "exemptions")
    is_replaced = (
        "PodSecurity" in flags.get("disable-admission-plugins", "") or "admission-control-config-file" in flags
    )
    if (
        not plugin
        or is_replaced
        or not is_resolved(str(plugin))
        or exempt.get("usernames")
        or exempt.get("runtimeClasses")
    ):
        return None
    level = as_text(as_map(plugin, "configuration", "defaults").get("enforce"))
    return PodSecurity(level, frozenset(as_texts(exempt.get("namespaces"))))


def patched(config: Raw, documents: Iterable[Any]) -> Raw:
    """The config with strategic merge patches and JSON patches applied, as far as labels and taints need it."""
    for document in documents:
        if isinstance(document, list):
            for operation in map(as_map, document):
                steps = list(pointer(as_text(operation.get("path"))))
                if operation.get("op") in ("add", "replace", "remove") and 0 < len(steps) < limits.YAML_DEPTH:
                    config = _set(config, steps, operation)
        else:
            config = _merged(config, _as_v1alpha1(as_map(document)))
            if not as_map(document, "cluster", "apiServer").get("admissionControl", True):
                config = _merged(config, {"cluster": {"apiServer": {"admissionControl": {"$patch": "delete"}}}})
    return config


def _is_reserved(key: str) -> bool:
    return bool(_RESERVED.fullmatch(key)) and not (_KUBELET_DOMAINS.fullmatch(key) or key in _KUBELET_LABELS)


def is_resolved(value: str) -> bool:
    """Whether a value is neither a variable, a template, a reference to a secret nor encrypted."""
    return not any(mark in value for mark in _UNRESOLVED)


def _as_v1alpha1(document: Raw) -> Raw:
    """A document of a newer Talos release, as a patch to the single document of older ones."""
    match document.get("kind"):
        case None:
            return dict(document)
        case "HostnameConfig" if document.get("hostname"):
            return {"machine": {"network": {"hostname": document["hostname"]}}}
        case "KubeletConfig":
            return {
                "machine": {"kubelet": {"extraConfig": document.get("config"), "extraArgs": document.get("extraArgs")}}
            }
        case "KubeAdmissionControlConfig":
            return {"cluster": {"apiServer": {"admissionControl": [dict(document)]}}}
        case "KubeAPIServerConfig":
            return {"cluster": {"apiServer": {"extraArgs": document.get("extraArgs")}}}
        case "KubeNodeConfig":
            machine = {"nodeLabels": document.get("labels"), "nodeTaints": as_map(document, "taints")}
            machine["kubelet"] = {"registerWithFQDN": document.get("registerWithFQDN")}
            machine["registersWithTaints"] = True  # no field of Talos: from 1.14, a new worker does so
            lifted = _deletes(as_map(document, "taints").get(CONTROL_PLANE))
            return {"machine": machine, "cluster": {"allowSchedulingOnControlPlanes": True} if lifted else {}}
    return {}


def _deletes(value: Any) -> bool:
    # talhelper substitutes variables first, so its users double the dollar.
    return "delete" in (as_map(value).get("$patch"), as_map(value).get("$$patch"))


def _merged(base: Any, patch: Any) -> Any:
    if isinstance(base, list) and isinstance(patch, list):
        return base + patch
    if not isinstance(patch, dict):
        return base if patch is None and base is not None else patch
    result = dict(as_map(base))
    for key, value in patch.items():
        result[key] = _merged(result.get(key), value)
        if _deletes(value):
            del result[key]
    return result


def _set(base: Any, steps: list[str], operation: Raw) -> Any:
    step, rest = steps[0], steps[1:]
    if step == "-" or isinstance(base, list):
        items = list(base) if isinstance(base, list) else []
        at = int(step) if step.isdecimal() and len(step) < 9 else len(items)
        if not rest:
            items[at : at + (operation["op"] != "add")] = (
                [] if operation["op"] == "remove" else [operation.get("value")]
            )
        elif at < len(items):
            items[at] = _set(items[at], rest, operation)
        return items
    result = dict(as_map(base))
    result[step] = _set(result.get(step), rest, operation) if rest else operation.get("value")
    if not rest and operation["op"] == "remove":
        del result[step]
    return result
