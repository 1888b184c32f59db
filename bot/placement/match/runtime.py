"""What Kubernetes adds to a pod's placement before the scheduler sees it."""

from collections.abc import Mapping
from dataclasses import replace

from bot.placement.cluster.nodes import CORDON, NOT_READY, UNREACHABLE
from bot.placement.cluster.state import ClusterState, RuntimeClass
from bot.placement.pod import parsing
from bot.placement.pod.constraints import Toleration
from bot.placement.pod.labels import ARCH
from bot.placement.pod.workloads import Workload

_EVICTIONS = tuple(Toleration(taint.key, "Exists", effect="NoExecute") for taint in (NOT_READY, UNREACHABLE))
_DAEMON = tuple(
    Toleration(key, "Exists", effect="NoSchedule")
    for key in (CORDON.key, *(f"node.kubernetes.io/{each}-pressure" for each in ("disk", "memory", "pid")))
)
_HOST_NETWORK = Toleration("node.kubernetes.io/network-unavailable", "Exists", effect="NoSchedule")


def tolerations_of(workload: Workload) -> tuple[Toleration, ...]:
    """The workload's own tolerations, and those that admission or the DaemonSet controller adds."""
    own = workload.placement.tolerations
    if workload.is_volume:
        return (Toleration(operator="Exists"),)
    if workload.is_daemon:
        return (*own, *_EVICTIONS, *_DAEMON, *([_HOST_NETWORK] if workload.host_network else []))
    # A toleration of the same key and effect suppresses the default, even when its value tolerates nothing.
    taken = {each.key for each in own if each.effect in ("", "NoExecute")}
    return (*own, *(each for each in _EVICTIONS if not taken & {"", each.key}))


def with_resource_tolerations(workload: Workload) -> Workload:
    """The workload tolerating a taint named after each extended resource that it requests, unless a DaemonSet."""
    extended = [name for each in workload.resources.containers for name in each.requests if "/" in name]
    if workload.is_daemon or not extended:
        return workload
    added = (Toleration(name, "Exists", effect="NoSchedule") for name in extended)
    return _tolerating(workload, *added)


def with_arm_toleration(workload: Workload) -> Workload:
    """The workload tolerating the taint of GKE's Arm nodes, which GKE arranges for a pod that asks for Arm."""
    if not any(each.key == ARCH and "arm64" in each.values for _, each in workload.placement.requirements()):
        return workload
    return _tolerating(workload, Toleration(ARCH, "Equal", "arm64", "NoSchedule"))


def _tolerating(workload: Workload, *added: Toleration) -> Workload:
    tolerations = parsing.sorted_set(workload.placement.tolerations + added)
    return replace(workload, placement=workload.placement._replace(tolerations=tolerations))


def with_parent(workload: Workload, state: ClusterState) -> Workload:
    """The workload with the placement and labels that its operator takes from another object, where that is known."""
    for each in state.deployed if workload.parent else ():
        if (each.kind, each.name, each.path) == workload.parent and each.namespace == workload.namespace:
            labels = {**each.pod_labels, **workload.pod_labels}
            return replace(workload, placement=each.placement, pod_labels=labels, alternatives=(), parent=None)
    return workload


def with_runtime_class(workload: Workload, classes: Mapping[str, RuntimeClass]) -> Workload:
    """The workload with its RuntimeClass merged in and the name cleared, so that no second class applies."""
    own = workload.placement
    if not own.runtime_class or own.runtime_class not in classes:
        return workload
    found = classes[own.runtime_class]
    # The DaemonSet controller picks its nodes before admission adds the class's tolerations.
    added = () if workload.is_daemon else found.tolerations
    placement = own._replace(
        node_selector=parsing.sorted_set(own.node_selector + found.node_selector),
        tolerations=parsing.sorted_set(own.tolerations + added),
        runtime_class="",
    )
    return replace(workload, placement=placement, resources=replace(workload.resources, overhead=found.overhead))
