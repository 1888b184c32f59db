"""Talos machine configs."""

import posixpath
from collections.abc import Iterable
from typing import Any

from bot.clusters.inventory import Declaration, File, Inventory, is_true
from bot.clusters.taints import BadEntry, taint, taints
from bot.placement.constraints import Requirement
from bot.placement.labels import CONTROL_PLANE
from bot.placement.nodes import Taint
from bot.placement.parsing import labels
from bot.placement.workloads import Raw
from bot.render.manifests.patches import pointer
from bot.support import limits
from bot.support.shapes import as_map, as_text

_UNRESOLVED = ("$", "{{", "ENC[")


def read(file: File) -> Inventory | None:
    if not any("machine" in as_map(document) for document in file.documents):
        return None
    # Where the node has a document of its own, that names the control plane's taint too.
    own_document = any(as_map(each).get("kind") == "KubeNodeConfig" for each in file.documents)
    config = patched({"cluster": {"allowSchedulingOnControlPlanes": True}} if own_document else {}, file.documents)
    if not as_map(config, "machine").get("type"):
        raise BadEntry("it has no `machine.type`; for a Talos patch, give the talconfig.yaml that names it")
    stem = posixpath.splitext(posixpath.basename(file.path))[0]
    return Inventory(declarations=(declaration(config, stem),))


def declaration(config: Raw, pool_name: str) -> Declaration:
    """A single machine if the config has a host name, else a pool of all machines that use the config."""
    machine, cluster = as_map(config, "machine"), as_map(config, "cluster")
    kubelet = as_map(machine, "kubelet")
    flags = labels(kubelet.get("extraArgs"))
    pairs = [each.strip().partition("=") for each in flags.get("node-labels", "").split(",") if each.strip()]
    declared = {key: value for key, _, value in pairs} | labels(machine.get("nodeLabels"))
    found = {
        *taints(as_map(kubelet, "extraConfig").get("registerWithTaints")),
        *taints([each for each in flags.get("register-with-taints", "").split(",") if each.strip()]),
        *(
            taint(f"{key}={value}" if ":" in value else f"{key}:{value or 'NoSchedule'}")
            for key, value in labels(machine.get("nodeTaints")).items()
            if _is_resolved(value)
        ),
    }
    if machine.get("type") in ("controlplane", "init"):
        declared[CONTROL_PLANE] = ""
        if not any(is_true(cluster.get(f"allowSchedulingOn{each}")) for each in ("ControlPlanes", "Masters")):
            found.add(Taint(CONTROL_PLANE))
    hostname = as_text(as_map(machine, "network").get("hostname"))
    named = bool(hostname) and _is_resolved(hostname)
    name = hostname if is_true(kubelet.get("registerWithFQDN")) else hostname.partition(".")[0]
    return Declaration(
        name.lower() if named else pool_name,
        "talos",
        {key: value for key, value in declared.items() if _is_resolved(value)},
        tuple(sorted(found)),
        tuple(Requirement(key, "Exists") for key, value in declared.items() if not _is_resolved(value)),
        machine=named,
    )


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
    return config


def _is_resolved(value: str) -> bool:
    return not any(mark in value for mark in _UNRESOLVED)


def _as_v1alpha1(document: Raw) -> Raw:
    """A document of a newer Talos release, as a patch to the single document of older ones."""
    match document.get("kind"):
        case None:
            return dict(document)
        case "HostnameConfig" if document.get("hostname"):
            return {"machine": {"network": {"hostname": document["hostname"]}}}
        case "KubeNodeConfig":
            machine = {"nodeLabels": as_map(document, "labels"), "nodeTaints": as_map(document, "taints")}
            lifted = _deletes(machine["nodeTaints"].get(CONTROL_PLANE))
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
