"""How much of each resource the nodes of a cluster have free."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from bot.placement.cluster.index import Index
from bot.placement.cluster.state import Pod
from bot.scheduling import Nodes

# Every kubelet reports these, so where an inventory leaves one out it is unknown. A device that is left out is absent.
_ALWAYS_REPORTED = ("cpu", "memory", "pods", "ephemeral-storage")


class Capacity:
    """The nodes' allocatable resources, less the requests of some pods."""

    def __init__(self, index: Index, pods: Iterable[Pod] = ()) -> None:
        self._index = index
        self._used: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._ranked: dict[str, tuple[list[int], list[Nodes]]] = {}
        for pod in pods:
            for resource, amount in pod.requests.items():
                self._used[resource][pod.node] += amount

    def free(self, at: int, resource: str) -> int | None:
        """What the node at this position has left of a resource, or None where that is unknown."""
        node = self._index.nodes[at]
        absent = 0 if node.allocatable and resource not in _ALWAYS_REPORTED else None
        amount = (node.allocatable or node.largest).get(resource, absent)
        return None if amount is None else amount - self._used[resource].get(node.name, 0)

    def short_of(self, resource: str, amount: int) -> Nodes:
        """The nodes that are known to have less than this free."""
        if resource not in self._ranked:
            by_amount: dict[int, Nodes] = defaultdict(int)
            for at in range(len(self._index.nodes)):
                if (free := self.free(at, resource)) is not None:
                    by_amount[free] |= 1 << at
            levels, below = sorted(by_amount), [0]
            for level in levels:
                below.append(below[-1] | by_amount[level])
            self._ranked[resource] = levels, below
        levels, below = self._ranked[resource]
        return below[bisect_left(levels, amount)]
