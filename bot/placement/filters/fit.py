"""NodeResourcesFit: requests against what a node can give."""

from collections.abc import Iterator

from bot.placement.capacity import Capacity
from bot.placement.filters import Reason, Refusal
from bot.placement.resources import PODS
from bot.placement.running import RunningPods
from bot.placement.workloads import Workload


def refusals(workload: Workload, capacity: Capacity | RunningPods) -> Iterator[Refusal]:
    free = " free" if isinstance(capacity, RunningPods) else ""
    for resource, amount in workload.resources.requests.items():
        clause = "have no room for another pod" if resource == PODS else f"have too little `{resource}`{free}"
        yield Refusal(Reason.RESOURCE, capacity.short_of(resource, amount), clause, subject=resource)
