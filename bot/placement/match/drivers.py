"""Pods whose nodes lack the DaemonSet that mounts their volumes."""

from typing import NamedTuple

from bot.placement.cluster.nodes import Cluster
from bot.placement.cluster.references import claims_of
from bot.placement.cluster.state import ClusterState
from bot.placement.match.filters.volumes import volume_of
from bot.placement.match.verdict import possible_nodes
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes


class Uncovered(NamedTuple):
    driver: str
    user: str  # the key of the workload that has a volume of the driver
    name: str  # that workload, as `Kind/name`
    nodes: Nodes  # all that it can be on


def uncovered(daemon: Workload, cluster: Cluster) -> list[Uncovered]:
    """The users of the DaemonSet's drivers that fit only nodes where no DaemonSet runs the driver."""
    state, found = cluster.state, []
    for driver in daemon.volume_drivers:
        served = [possible_nodes(each, cluster) for each in state.deployed if driver in each.volume_drivers]
        # A DaemonSet without any node is for another system, or has a finding of its own.
        users = (each for each in state.deployed if each.replicas and driver in _drivers_used(each, state))
        for user in users if possible_nodes(daemon, cluster) else ():
            if (nodes := possible_nodes(user, cluster)) and not any(nodes & each for each in served):
                found.append(Uncovered(driver, "/".join(user.identity), str(user), nodes))
    return found


def _drivers_used(workload: Workload, state: ClusterState) -> set[str]:
    sources = ((volume_of(claim, state), state.class_of(claim)) for claim in claims_of(workload, state))
    return {volume.driver if volume else made_by.provisioner if made_by else "" for volume, made_by in sources}
