"""Cluster API's MachineDeployments, MachinePools and control planes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bot.clusters import pools
from bot.clusters.inventory import Declaration, File, Inventory
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.labels import CONTROL_PLANE
from bot.placement.pod.parsing import integer, labels
from bot.placement.pod.workloads import Raw
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text

_WORKERS = ("MachineDeployment", "MachinePool")
KINDS = (*_WORKERS, "KubeadmControlPlane", "TalosControlPlane", "RKE2ControlPlane", "KThreesControlPlane")
# The labels of a Machine that reach its node.
_SYNCED = re.compile(r"node-role\.kubernetes\.io/|(.*\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io)/")
_FROM_ZERO = "capacity.cluster-autoscaler.kubernetes.io/"
_MOST = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"


def read(file: File) -> Inventory | None:
    own = [
        raw for raw in file.objects if raw["kind"] in KINDS and "cluster.x-k8s.io/" in as_text(raw.get("apiVersion"))
    ]
    return Inventory(declarations=tuple(_pool(raw, file) for raw in own)) if own else None


def _pool(raw: Raw, file: File) -> Declaration:
    name, annotations = as_text(as_map(raw, "metadata").get("name")), as_map(raw, "metadata", "annotations")
    spec, is_worker = as_map(raw, "spec"), raw["kind"] in _WORKERS
    template = as_map(spec, "template" if is_worker else "machineTemplate")
    config = _bootstrap(as_map(template, "spec", "bootstrap", "configRef"), file) or spec.get("kubeadmConfigSpec")
    node = as_map(config, "joinConfiguration", "nodeRegistration")
    arguments = node.get("kubeletExtraArgs")
    flags = {as_text(each.get("name")): each.get("value") for each in as_maps(arguments)} | labels(arguments)
    listed = _split(flags.get("node-labels"), annotations.get(f"{_FROM_ZERO}labels"))
    own = {
        key: value for key, value in labels(as_map(template, "metadata").get("labels")).items() if _SYNCED.match(key)
    }
    own |= dict(each.partition("=")[::2] for each in listed) | ({} if is_worker else {CONTROL_PLANE: ""})
    taints: list[Any] = [*as_maps(node.get("taints")), *as_maps(as_map(template, "spec").get("taints"))]
    taints += _split(flags.get("register-with-taints"), annotations.get(f"{_FROM_ZERO}taints"))
    if config is None:  # another provider's, or in another folder
        own, taints = own | {UNKNOWN: ""}, [*taints, UNKNOWN]
    elif not is_worker and node.get("taints") is None:
        taints.append(f"{CONTROL_PLANE}:NoSchedule")
    most = as_text(annotations.get(_MOST))
    return pools.pool(
        name,
        "cluster-api",
        pools.marked(own),
        pools.marked(taints),
        size=int(most) if re.fullmatch("[0-9]{1,9}", most) else None if most else integer(spec.get("replicas"), None),
        elastic=bool(most),
        line=file.line_of_name(name),
    )._replace(name=name or "unnamed")


def _split(*lists: Any) -> list[str]:
    return [each.strip() for one in lists for each in as_text(one).split(",") if each.strip()]


def _bootstrap(reference: Raw, file: File) -> Raw | None:
    """The kubeadm config that a MachineDeployment names, from its own file or one beside it."""
    for raw in _objects_near(file) if reference.get("kind") == "KubeadmConfigTemplate" else ():
        if (raw["kind"], as_map(raw, "metadata").get("name")) == (reference["kind"], reference.get("name")):
            return as_map(raw, "spec", "template", "spec")
    return None


def _objects_near(file: File) -> Iterator[Raw]:
    yield from file.objects
    for path in file.below(file.folder or "."):
        with suppress(FileError):
            yield from file.other(path).objects if path.endswith((".yaml", ".yml")) else ()
