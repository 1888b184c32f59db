"""NodePorts: a host port that another pod holds."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from bot.placement.cluster.pods import OtherPods
from bot.placement.cluster.state import Pod
from bot.placement.match.filters import Reason, Refusal
from bot.placement.pod.workloads import HostPort, Workload
from bot.scheduling import Nodes


def refusals(workload: Workload, others: OtherPods) -> Iterator[Refusal]:
    for port in workload.host_ports:
        holders: dict[str, Nodes] = defaultdict(int)
        candidates = others.on_port(port.port) if others.on_port else others.lookup.by_port.get(port.port, ())
        for pod, nodes in others.among(candidates, partial(_holds, port)):
            holders[pod.name] |= nodes
        taken = f"have host port `{port.port}` taken"
        for name, nodes in holders.items():
            private = taken if others.are_running else ""
            yield Refusal(Reason.PORT, nodes, f"{taken} by `{name}`", private, subject=str(port.port))


def _holds(port: HostPort, pod: Pod) -> bool:
    return any(map(port.conflicts_with, pod.host_ports))
