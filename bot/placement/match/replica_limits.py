"""The ways in which a workload's own pods use up nodes. Each limit tells where the next replica may go."""

import copy
from collections.abc import Hashable
from typing import Protocol

from bot.placement.cluster.references import claims_of
from bot.placement.cluster.running import RunningPods
from bot.placement.match.filters import Need, volumes
from bot.placement.match.filters.spread import Skew
from bot.placement.match.verdict import Verdict
from bot.placement.pod.constraints import HOSTNAME, Requirement
from bot.scheduling import Nodes


class ReplicaLimit(Protocol):
    need: Need  # the field is "ports", "resources" or "volumes" for the limits that are not about a label

    def allowed(self) -> Nodes: ...

    def after(self, at: int) -> "ReplicaLimit":
        """The limit once a replica is on the node at this position."""

    def signature(self, at: int) -> Hashable:
        """A value that is equal for two unused nodes which the limit cannot tell apart."""


class OnePerDomain:
    """Allows one pod for each value of a label, or for each node. A node without the label takes any number."""

    def __init__(self, need: Need, verdict: Verdict) -> None:
        self.need, self.index = need, verdict.index
        self.free = self.index.all
        self.used: frozenset[str] = frozenset()
        self.pods: dict[int, int] = {}  # on each pool

    def allowed(self) -> Nodes:
        return self.free

    def after(self, at: int) -> "OnePerDomain":
        new, node, key = copy.copy(self), self.index.nodes[at], self.need.requirement.key
        unknown = [each for each in node.unknown if each.key == key]
        if key in node.labels:
            new._use(key, node.labels[key])
        elif choices := [value for each in unknown if each.operator == "In" for value in each.values]:
            unused = [value for value in choices if value not in self.used]
            new._use(key, (unused or choices)[0])
            if len(unused) <= 1:
                new.free &= ~(1 << at)
        elif self.need.field == "ports" or (unknown and key == HOSTNAME):
            if node.is_pool:
                new.pods = {**self.pods, at: self.pods.get(at, 0) + 1}
            if new.pods.get(at, 1) == node.size:
                new.free &= ~(1 << at)
        return new

    def signature(self, at: int) -> Hashable:
        node, key = self.index.nodes[at], self.need.requirement.key
        if key not in node.labels:
            return at if node.unknown else None
        return self.index.domain(key, node.labels[key]).bit_count() == 1 or node.labels[key]

    def _use(self, key: str, value: str) -> None:
        self.free &= ~self.index.domain(key, value)
        if self.index.uncertain and key != HOSTNAME:
            self.used |= {value}
            self.free &= self.index.meeting(Requirement(key, "NotIn", tuple(sorted(self.used))))


class EvenSpread:
    def __init__(self, skew: Skew) -> None:
        self.skew = skew
        self.need = Need("topologySpreadConstraints", Requirement(skew.spread.topology_key, "Exists"))

    def allowed(self) -> Nodes:
        return self.skew.allowed()

    def after(self, at: int) -> "EvenSpread":
        new = copy.copy(self)
        new.skew = copy.copy(self.skew)
        new.skew.add(at, int(self.skew.counts_own))
        return new

    def signature(self, at: int) -> Hashable:
        domain = self.skew.domain_of(at)
        return self.skew.level_of(at), domain.bit_count() == 1 or domain


class FreeResource:
    """Allows as many pods on a node as its free amount of one resource holds."""

    def __init__(self, resource: str, verdict: Verdict, running: RunningPods) -> None:
        self.need, self.running = Need("resources", Requirement(resource, "Exists")), running
        self.amount, self.replicas = verdict.workload.resources.requests[resource], verdict.workload.replicas
        self.nodes, self.free = verdict.index.nodes, verdict.index.all
        self.pods: dict[int, int] = {}

    def allowed(self) -> Nodes:
        return self.free

    def after(self, at: int) -> "FreeResource":
        new = copy.copy(self)
        new.pods = {**self.pods, at: self.pods.get(at, 0) + 1}
        if new.pods[at] >= self.signature(at):
            new.free &= ~(1 << at)
        return new

    def signature(self, at: int) -> int:
        """How many replicas the node or pool holds."""
        free, size = self.running.free(at, self.need.requirement.key), self.nodes[at].size
        return self.replicas if free is None or size is None else min(free // self.amount * size, self.replicas)


class OwnVolumes:
    """Keeps each replica to the nodes of its own claims. A free volume serves one replica only."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self.replica = verdict, 0
        self.taken: frozenset[str] = frozenset()
        self._bind()

    def allowed(self) -> Nodes:
        return volumes.common_nodes(self.bindings, self.verdict.index)

    def after(self, at: int) -> "OwnVolumes":
        new = copy.copy(self)
        own = [each for each in self.bindings if each.claim.name not in self.verdict.workload.claims]
        new.taken |= {name for each in own for name, nodes in each.picks if nodes >> at & 1}
        new.replica += 1
        new._bind()
        return new

    def signature(self, at: int) -> Hashable:
        return at

    def _bind(self) -> None:
        state = self.verdict.cluster.state
        claims = claims_of(self.verdict.workload, state, self.replica)
        self.bindings = volumes.bind(claims, state, self.verdict.index, self.taken)
        narrowest = min(self.bindings, key=lambda each: each.nodes.bit_count())
        self.need = Need("volumes", Requirement(narrowest.claim.name or "volume", "Exists"))
