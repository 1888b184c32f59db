"""NodeResourcesFit: requests against what a node can give."""

from collections.abc import Collection, Iterator

from bot.placement.cluster.capacity import Capacity
from bot.placement.cluster.index import Index
from bot.placement.cluster.running import RunningPods
from bot.placement.match.filters import Reason, Refusal
from bot.placement.pod.resources import PODS
from bot.placement.pod.workloads import Workload
from bot.scheduling import Doubt


def refusals(workload: Workload, capacity: Capacity | RunningPods, written: Collection[str]) -> Iterator[Refusal]:
    """`written` are the resources that the repository names. The cluster's defaults may have added others."""
    free = " free" if isinstance(capacity, RunningPods) else ""
    for resource, amount in workload.resources.requests.items():
        clause = "have no room for another pod" if resource == PODS else f"have too little `{resource}`{free}"
        private = "" if resource in written else "have too little of a resource that the cluster adds to it"
        yield Refusal(Reason.RESOURCE, capacity.short_of(resource, amount), clause, private, subject=resource)


def doubts(workload: Workload, index: Index) -> Iterator[Doubt]:
    """A node may well lack a device. That it has the CPU and memory is taken for granted, and said beside a count."""
    for device in workload.resources.devices:
        yield Doubt(index.unsized, f"the inventory does not tell which nodes have `{device}`")
