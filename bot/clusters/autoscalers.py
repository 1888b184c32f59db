"""The pools that autoscalers tell of: Karpenter's NodePools, GKE's ComputeClasses, the cluster autoscaler's status."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from bot.clusters import pools
from bot.clusters.documents import parse
from bot.clusters.inventory import Declaration
from bot.clusters.platforms import PLATFORMS, label_in, unnamed_pool
from bot.clusters.taints import BadEntry, taints
from bot.placement.cluster.nodes import Node, Taint
from bot.placement.pod.constraints import HOSTNAME, Requirement, Term, holds_unknown
from bot.placement.pod.labels import COMPUTE_CLASS, DEPRECATED, INSTANCE_TYPE
from bot.placement.pod.parsing import integer, label_selector, labels
from bot.placement.pod.quantities import ONE, amounts
from bot.placement.pod.workloads import Raw
from bot.placement.validate.fields import NODE_OPERATORS
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text

KINDS = {"NodePool": "karpenter.sh/v1", "ComputeClass": "cloud.google.com/v1"}
STATUS = "cluster-autoscaler-status"  # the name of a ConfigMap

_CAPACITY_TYPE = "karpenter.sh/capacity-type"
_BOUNDS = {"Gte": ("Gt", -1), "Lte": ("Lt", 1)}
# How the name of a label ends → the resource that it counts, and its unit.
_SIZES = {
    **dict.fromkeys(("/instance-cpu", "/sku-cpu"), ("cpu", ONE)),
    **dict.fromkeys(("/instance-memory", "/sku-memory"), ("memory", 2**20 * ONE)),
}
_EC2_SIZE = re.compile(r"(?:\w+\.)?(?:nano|micro|small|medium|large|(\d*)xlarge)")
_POOL_KEYS = [key for each in PLATFORMS.values() if not each.is_strict for key in each.pool_keys[:1]]


def declarations(objects: Iterable[Raw], nodes: Sequence[Node] = ()) -> Iterator[Declaration]:
    for raw in objects:
        kind, name = as_text(raw.get("kind")), as_text(as_map(raw, "metadata").get("name"))
        if kind in KINDS and as_text(raw.get("apiVersion")).partition("/")[0] == KINDS[kind].partition("/")[0]:
            yield from declared(kind, name, as_map(raw, "spec"))
        elif (kind, name) == ("ConfigMap", STATUS):
            yield from _node_groups(as_text(as_map(raw, "data").get("status")), nodes)


def declared(kind: str, name: str, spec: Raw) -> Iterator[Declaration]:
    """The pool of a NodePool or a ComputeClass. Raises BadEntry."""
    spec = pools.marked(dict(spec))
    if kind == "NodePool":
        yield _node_pool(name, spec)
    elif as_map(spec, "nodePoolAutoCreation").get("enabled") or as_map(spec, "autopilot").get("enabled"):
        config, own = as_map(spec, "nodePoolConfig"), {COMPUTE_CLASS: name}
        listed = [*as_maps(config.get("taints")), str(Taint(COMPUTE_CLASS, name))]
        made = {**labels(config.get("nodeLabels")), **own}
        yield pools.pool(name, "gke", made, listed, unnamed_pool("gke"), elastic=True, match=own)


def _node_pool(name: str, whole: Raw) -> Declaration:
    template, limits = as_map(whole, "template"), amounts(whole.get("limits"))
    if not name or not template:
        raise BadEntry("a NodePool has no name or no template; is the file cut short?")
    spec, replicas = as_map(template, "spec"), integer(whole.get("replicas"), None)
    implied = tuple(map(_implied, label_selector({"matchExpressions": spec.get("requirements")}) or ()))
    if all(each.key != _CAPACITY_TYPE for each in implied):
        implied += label_in(_CAPACITY_TYPE, ("on-demand", "spot", "reserved"))
    is_auto_mode = as_map(spec, "nodeClassRef").get("group") == "eks.amazonaws.com"
    is_off = 0 in (limits.get("cpu"), limits.get("memory"), limits.get("nodes"))
    startup = [each for each in as_maps(spec.get("startupTaints")) if not holds_unknown(each)]
    found = pools.pool(
        pools.marked(name),
        "eks-auto" if is_auto_mode else "karpenter",
        as_map(template, "metadata").get("labels"),
        spec.get("taints"),
        implied,
        size=0 if is_off else replicas if replicas is not None else limits.get("nodes", 0) // ONE or None,
        elastic=replicas is None and not is_off,
        largest=_largest(implied, limits),
        startup_taints=taints(startup),
    )
    return pools.named(found, name)


def _implied(requirement: Requirement) -> Requirement:
    key, operator, values = DEPRECATED.get(requirement.key, requirement.key), requirement.operator, requirement.values
    if operator in _BOUNDS and len(values) == 1 and re.fullmatch("[0-9]{1,18}", values[0]):
        return Requirement(key, _BOUNDS[operator][0], (str(int(values[0]) + _BOUNDS[operator][1]),))
    return Requirement(key, operator, values) if operator in NODE_OPERATORS else Requirement(key, "Exists")


def _largest(requirements: Term, limits: dict[str, int]) -> dict[str, int]:
    """The most that a node can give. The system keeps some of its CPU and memory, so a pod never gets all."""
    found = {name: amount for name, amount in limits.items() if name != "nodes"}
    for key, operator, values, _ in requirements:
        resource, unit = _SIZES.get("/" + key.rpartition("/")[2], ("", 0))
        numbers = [int(each) - (operator == "Lt") for each in values if resource and re.fullmatch("[0-9]{1,18}", each)]
        if key == INSTANCE_TYPE or key.endswith("/instance-size"):
            sizes = filter(None, map(_EC2_SIZE.fullmatch, values))
            resource, unit, numbers = "cpu", ONE, [2 if each[1] is None else 4 * int(each[1] or 1) for each in sizes]
        if operator in ("In", "Lt") and numbers and len(numbers) == len(values):
            most = max(numbers) * unit - (1 if resource == "cpu" else unit)
            found[resource] = min(most, found.get(resource, most))
    return found


def _node_groups(status: str, nodes: Sequence[Node]) -> Iterator[Declaration]:
    """A pool like the observed nodes of each group. A group's name holds its pool's, and nothing else tells of it."""
    groups: list[Raw] = []
    with suppress(FileError):
        groups = [group for each in parse(status, STATUS) for group in as_maps(as_map(each).get("nodeGroups"))]
    members: dict[tuple[str, str], list[Node]] = {}
    for node in nodes:
        if key := next((each for each in _POOL_KEYS if each in node.labels), None):
            members.setdefault((key, node.labels[key]), []).append(node)
    spare: dict[tuple[str, str] | None, int] = {} if groups else {None: 1}
    for group in groups:
        health, name = as_map(group, "health"), f"-{as_text(group.get('name')).rpartition('/')[2]}-"
        own = max((each for each in members if f"-{each[1]}-" in name), key=lambda each: len(each[1]), default=None)
        room = integer(health.get("maxSize"), 0) - integer(health.get("cloudProviderTarget"), 0)
        spare[own] = spare.get(own, 0) + max(room, 0)
    if spare.pop(None, 0):
        yield pools.unseen("autoscaler")
    yield from (_like(members[each], each, room) for each, room in spare.items() if each)


def _like(nodes: Sequence[Node], identity: tuple[str, str], spare: int) -> Declaration:
    """The pool that adds up to `spare` nodes like these."""
    first, hosts = nodes[0], (HOSTNAME, "alpha.eksctl.io/instance-id")
    shared = [key for key in first.labels if key not in hosts and all(key in each.labels for each in nodes)]
    lasting = (each for each in first.taints if not each.key.startswith("node.kubernetes.io/"))
    return Declaration(
        identity[1],
        "autoscaler",
        taints=tuple(taint for taint in lasting if all(taint in each.taints for each in nodes)),
        implied=tuple(fact for key in shared for fact in label_in(key, (each.labels[key] for each in nodes))),
        size=spare,
        elastic=bool(spare),
        match=dict([identity]),
        allocatable={name: max(each.allocatable.get(name, 0) for each in nodes) for name in first.allocatable},
    )
