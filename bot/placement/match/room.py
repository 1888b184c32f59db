"""Whether a workload's pods get a node beside the pods that already run."""

from collections.abc import Collection
from typing import NamedTuple

from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import own_pods, own_selector
from bot.placement.cluster.running import RunningPods, pod_index
from bot.placement.match.filters import Reason, Refusal
from bot.placement.match.replicas import Room, blocks_rollout, room_for_replicas, room_in_rollout
from bot.placement.match.verdict import Verdict, match_nodes
from bot.placement.pod.quantities import rounded
from bot.placement.pod.resources import PODS
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes

_ABOVE_ALL = 2**31
# What keeps a DaemonSet's pod Pending on a node that the controller picked for it.
_CROWDING = (Reason.RESOURCE, Reason.PORT, Reason.POD_ANTI_AFFINITY)


class Shortage(NamedTuple):
    verdict: Verdict  # beside the running pods
    placed: int
    wanted: int
    resource: str = ""  # the one that runs out, if one does
    refusal: Refusal | None = None  # what refuses the first pod, or a DaemonSet's pod
    nodes: Nodes = 0  # those on which a DaemonSet's pod stays Pending
    in_rollout: bool = False  # only a rolling update's extra pod lacks a node


def match_now(workload: Workload, cluster: Cluster, is_update: bool = True) -> tuple[Verdict, Room]:
    """The verdict beside the running pods and without preemption, and the replicas that get a node.

    In an update, the workload's old pods stay if its strategy cannot stop one first.
    """
    own = own_pods(workload, pod_index(cluster), strictly=is_update)
    replaced = match_nodes(workload, cluster, RunningPods(cluster, own))
    keeps_own = is_update and own and workload.must_surge
    first = match_nodes(workload, cluster, RunningPods(cluster)) if keeps_own else replaced
    return first, room_for_replicas(replaced if first.feasible else first)


def free_room(verdict: Verdict) -> dict[str, str]:
    """What each node has free of CPU, memory and all else that the workload requests, such as "2 cpu, 4Gi memory"."""
    capacity = verdict.running or verdict.empty_capacity
    names = dict.fromkeys(("cpu", "memory", *(name for name in verdict.workload.resources.requests if name != PODS)))
    found = {
        node.name: ", ".join(
            f"{rounded(name, free)} {name}" for name in names if (free := capacity.free(at, name)) is not None
        )
        for at, node in enumerate(verdict.index.nodes)
    }
    return {name: text for name, text in found.items() if text}


def shortage_of(workload: Workload, empty: Verdict) -> Shortage | None:
    """What the workload lacks beside the running pods, even with preemption. `empty` is its verdict without them."""
    cluster = empty.cluster
    if not (workload.is_daemon or workload.replicas):
        return None
    if cluster.state.pods and workload.kind != "Pod" and not own_selector(workload):
        return None  # its own old pods cannot be told from the others, and would count against it
    own = own_pods(workload, pod_index(cluster))
    found = _despite_preemption(workload, empty, own, in_rollout=False)
    if not found and own and workload.must_surge and not blocks_rollout(empty):
        found = _despite_preemption(workload, empty, (), in_rollout=True)
    return found


def _despite_preemption(workload: Workload, empty: Verdict, own: Collection[int], in_rollout: bool) -> Shortage | None:
    cluster, priority = empty.cluster, empty.cluster.state.priority_of(workload)
    found = _shortage(match_nodes(workload, cluster, RunningPods(cluster, own)), empty, in_rollout)
    if found and priority.preempts:
        stronger = RunningPods(cluster, own, _ABOVE_ALL if priority.value is None else priority.value)
        if stronger.evicts and not _shortage(match_nodes(workload, cluster, stronger), empty, in_rollout):
            return None
    return found


def _shortage(now: Verdict, empty: Verdict, in_rollout: bool) -> Shortage | None:
    workload = now.workload
    if workload.is_daemon:
        crowding = [each for each in now.refusals if each.reason in _CROWDING and each.nodes & now.eligible]
        short = now.eligible & ~now.despite(*(each for each in Reason if each not in _CROWDING))
        wanted = now.eligible.bit_count()
        return _refused(now, crowding[0], wanted - short.bit_count(), wanted, short, in_rollout) if short else None
    # A claim that only one pod may use is a conflict between pods, and no lack of room.
    if not now.despite(Reason.VOLUME_IN_USE):
        refusal = max(now.refusals, key=lambda each: (each.nodes & empty.nodes).bit_count())
        return _refused(now, refusal, 0, workload.replicas, 0, in_rollout)
    if in_rollout or workload.kind == "Job" or not now.feasible:
        return None
    return _for_replicas(now, empty) or _for_spare_device(now, empty)


def _for_spare_device(now: Verdict, empty: Verdict) -> Shortage | None:
    """The device that a rolling update's extra pod lacks, since the old pods keep theirs."""
    workload = now.workload
    limit = room_in_rollout(now).limit if workload.must_surge and workload.resources.devices else None
    if (
        limit
        and limit.field == "resources"
        and limit.requirement.key in workload.resources.devices
        and not blocks_rollout(empty)
    ):
        return Shortage(now, workload.replicas, workload.replicas, limit.requirement.key, in_rollout=True)
    return None


def _for_replicas(now: Verdict, empty: Verdict) -> Shortage | None:
    workload = now.workload
    if workload.replicas == 1:
        return None
    room = room_for_replicas(now)
    if room.limit is None or room.replicas >= room_for_replicas(empty).replicas:
        return None
    # The nodes that the running pods take from it may be why its replicas cannot keep apart.
    taken = next((each for each in now.refusals if each.nodes & empty.nodes and each.reason is not Reason.SPREAD), None)
    if room.limit.field == "resources":
        return Shortage(now, room.replicas, workload.replicas, room.limit.requirement.key)
    return Shortage(now, room.replicas, workload.replicas, _resource(taken), taken)


def _refused(now: Verdict, refusal: Refusal, placed: int, wanted: int, nodes: Nodes, in_rollout: bool) -> Shortage:
    return Shortage(now, placed, wanted, _resource(refusal), refusal, nodes, in_rollout)


def _resource(refusal: Refusal | None) -> str:
    return refusal.subject if refusal and refusal.reason is Reason.RESOURCE else ""
