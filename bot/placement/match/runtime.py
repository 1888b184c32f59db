"""What Kubernetes adds to a pod's placement before the scheduler sees it."""

from collections.abc import Mapping
from dataclasses import replace

from bot.placement.cluster.nodes import CORDON, NOT_READY, UNREACHABLE
from bot.placement.cluster.state import ClusterState, RuntimeClass
from bot.placement.pod import parsing
from bot.placement.pod.constraints import Toleration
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
