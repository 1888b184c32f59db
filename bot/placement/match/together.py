"""Workloads that each have room, and cannot all have it. No order of placing them is tried: only proofs count."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.placement.cluster.index import index_of
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import own_pods
from bot.placement.cluster.running import RunningPods, pod_index
from bot.placement.match.verdict import Verdict, match_nodes
from bot.placement.pod.resources import PODS
from bot.placement.pod.workloads import Workload
from bot.scheduling import positions
from bot.support.memo import memoized

_ABOVE_ALL = 2**31


class Crowd(NamedTuple):
    workloads: tuple[Workload, ...]
    resource: str
    needed: int
    free: int  # on all their nodes


def grows(before: Workload | None, after: Workload) -> bool:
    if before is None or after.replicas > before.replicas:
        return True
    return any(amount > before.resources.requests.get(name, 0) for name, amount in after.resources.requests.items())


def crowd_around(workload: Workload, arriving: Sequence[Workload], cluster: Cluster) -> Crowd | None:
    """The arriving workloads that have only this one's nodes, if those nodes cannot hold them all."""
    index = index_of(cluster)
    if len(arriving) < 2 or index.unsized == index.all or workload.is_daemon:
        return None
    verdicts = _beside_running(cluster, tuple(arriving))
    own = next((each for each in verdicts if each.workload.identity == workload.identity), None)
    if own is None or own.running is None:
        return None
    rivals = [each for each in verdicts if not each.workload.is_daemon and not each.nodes & ~own.nodes]
    daemons = [each for each in verdicts if each.workload.is_daemon and each.sure & own.nodes]
    for resource, amount in own.workload.resources.requests.items():
        left = [(own.running.free(at, resource), index.nodes[at].size, at) for at in positions(own.nodes)]
        known = [(free, size, at) for free, size, at in left if free is not None and size is not None]
        if resource == PODS or len(known) < len(left):
            continue
        room = [
            (max(free - sum(_asked(each, resource) for each in daemons if each.sure >> at & 1), 0), size)
            for free, size, at in known
        ]
        needed = sum(_asked(each, resource) * each.workload.replicas for each in rivals)
        total = sum(free * size for free, size in room)
        as_large = sum(each.workload.replicas for each in rivals if _asked(each, resource) >= amount)
        crowd = tuple(each.workload for each in (*rivals, *daemons) if _asked(each, resource))
        if len(crowd) > 1 and (needed > total or as_large > sum(free // amount * size for free, size in room)):
            return Crowd(crowd, resource, needed, total)
    return None


def _asked(verdict: Verdict, resource: str) -> int:
    return verdict.workload.resources.requests.get(resource, 0)


@memoized
def _beside_running(cluster: Cluster, arriving: tuple[Workload, ...]) -> list[Verdict]:
    """The verdict of each that fits alone, once their own old pods and all that any of them may preempt are gone."""
    own = {at for each in arriving for at in own_pods(each, pod_index(cluster))}
    classes = [found for each in arriving if (found := cluster.state.priority_of(each)).preempts]
    highest = max((_ABOVE_ALL if each.value is None else each.value for each in classes), default=None)
    running = RunningPods(cluster, own, highest)
    return [verdict for each in arriving if (verdict := match_nodes(each, cluster, running)).feasible]
