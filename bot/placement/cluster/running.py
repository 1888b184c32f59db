"""The running pods of a cluster that one workload has to share the nodes with."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection

from bot.placement.cluster.capacity import Capacity
from bot.placement.cluster.index import index_of
from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.pods import OtherPods, PodIndex
from bot.scheduling import Nodes


def pod_index(cluster: Cluster) -> PodIndex:
    return cluster.derived("pods", cluster.state.pods, lambda: PodIndex(cluster.state.pods))


def empty_capacity(cluster: Cluster) -> Capacity:
    return cluster.derived("empty", cluster.nodes, lambda: Capacity(index_of(cluster)))


class RunningPods:
    """All running pods but those at the positions `without` and, for preemption, those below a priority."""

    def __init__(self, cluster: Cluster, without: Collection[int] = (), from_priority: int | None = None) -> None:
        index, pods = index_of(cluster), cluster.state.pods
        priorities = cluster.derived("priorities", pods, lambda: sorted({pod.priority for pod in pods}))
        evicted = frozenset(priorities[: bisect_left(priorities, from_priority)] if from_priority is not None else ())
        self.evicts = bool(evicted)
        self._capacity = cluster.derived(
            f"free above {len(evicted)}", pods, lambda: Capacity(index, (p for p in pods if p.priority not in evicted))
        )
        self._freed: dict[int, Counter[str]] = defaultdict(Counter)
        for pod in (pods[at] for at in without):
            if pod.priority not in evicted and pod.node in index.positions:
                self._freed[index.positions[pod.node]].update(pod.requests)

        def nodes_of(at: int) -> Nodes:
            position = index.positions.get(pods[at].node)
            return 0 if position is None or at in without or pods[at].priority in evicted else 1 << position

        self.others = OtherPods(pod_index(cluster), nodes_of, are_running=True)

    def free(self, at: int, resource: str) -> int | None:
        free = self._capacity.free(at, resource)
        return free + self._freed[at][resource] if free is not None and at in self._freed else free

    def short_of(self, resource: str, amount: int) -> Nodes:
        nodes = self._capacity.short_of(resource, amount)
        for at in self._freed:
            if (self.free(at, resource) or 0) >= amount:
                nodes &= ~(1 << at)
        return nodes
