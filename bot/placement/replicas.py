"""How many replicas get a node, given the anti-affinity, spread and host ports among a workload's own pods."""

from collections import defaultdict
from typing import NamedTuple

from bot.placement.constraints import HOSTNAME, PodTerm, Requirement, Spread, selects
from bot.placement.filters import Need, selected
from bot.placement.index import Index, Nodes, first
from bot.placement.matching import Verdict
from bot.placement.workloads import Workload

# Once this many replicas got a node, the rest are taken to get one too.
_MAX_SIMULATED = 10_000
# Controllers give each revision's pods one of these labels.
_REVISION_KEYS = {"pod-template-hash", "controller-revision-hash"}


class Room(NamedTuple):
    replicas: int  # those that get a node
    limit: Need | None = None  # what keeps the next one out; the field is "ports" for a host port


def room_for_replicas(verdict: Verdict) -> Room:
    if verdict.workload.is_daemon:
        return Room(verdict.nodes.bit_count())
    return _place(verdict, verdict.workload.replicas, across_revisions=False)


def blocks_rollout(verdict: Verdict) -> Need | None:
    """The constraint that leaves no node for a rolling update's surge pod, if the update cannot go on without it."""
    workload = verdict.workload
    if not workload.must_surge or not workload.replicas:
        return None
    if workload.is_daemon:
        # Its extra pod has to run on the very node of the old one.
        limits = _exclusions(workload, across_revisions=True)
        return next((each for each in limits if each.field == "ports" or verdict.has_label(each.requirement)), None)
    return _place(verdict, workload.replicas + 1, across_revisions=True).limit


def _place(verdict: Verdict, wanted: int, across_revisions: bool) -> Room:
    workload, free = verdict.workload, verdict.nodes
    if not free:
        return Room(0)
    exclusive = [_OnePerDomain(need, verdict.index) for need in _exclusions(workload, across_revisions)]
    spreads = [_SpreadLimit(each, verdict) for each in _spreads(verdict, across_revisions)]
    limits: list[_OnePerDomain | _SpreadLimit] = [*exclusive, *spreads]
    for placed in range(min(wanted, _MAX_SIMULATED) if limits else 0):
        nodes = free
        for limit in limits:
            nodes &= limit.allowed()
            if not nodes:
                return Room(placed, limit.need)
        for spread in spreads:
            nodes = spread.emptiest(nodes)
        for limit in limits:
            limit.add(first(nodes))
    return Room(wanted)


def _exclusions(workload: Workload, across_revisions: bool) -> list[Need]:
    """The constraints that allow one pod of the workload for each topology domain, or for each node."""
    terms = () if workload.placement.node_name else workload.placement.pod_anti_affinity
    needs = [
        Need("affinity", Requirement(term.topology_key, "Exists"))
        for term in terms
        if term.hard and _repels_itself(term, workload) and not (across_revisions and _per_revision(term))
    ]
    return needs + [Need("ports", Requirement(str(port), "Exists")) for port in workload.host_ports[:1]]


def _repels_itself(term: PodTerm, workload: Workload) -> bool:
    namespace = workload.namespace or "default"
    in_scope = (
        (not term.namespaces and term.namespace_selector is None)
        or namespace in term.namespaces
        or selects(term.namespace_selector, {"kubernetes.io/metadata.name": namespace})
    )
    others_only = any(key in workload.pod_labels or key in _REVISION_KEYS for key in term.mismatch_label_keys)
    return in_scope and not others_only and selects(term.selector, workload.pod_labels)


def _per_revision(term: PodTerm | Spread) -> bool:
    return not _REVISION_KEYS.isdisjoint(term.match_label_keys)


def _spreads(verdict: Verdict, across_revisions: bool) -> list[Spread]:
    """The hard spread constraints that count the workload's own pods, on nodes whose domains are all known."""
    workload = verdict.workload
    return [
        each
        for each in (() if workload.placement.node_name else workload.placement.spread)
        if each.hard
        and selects(each.selector, workload.pod_labels)
        and (each.selector or _per_revision(each) or any(key in workload.pod_labels for key in each.match_label_keys))
        and not (across_revisions and _per_revision(each))
        and not verdict.nodes & ~verdict.index.known_to_meet(Requirement(each.topology_key, "Exists"))
    ]


def _domain(index: Index, key: str, value: str) -> Nodes:
    return index.known_to_meet(Requirement(key, "In", (value,)))


class _OnePerDomain:
    """Allows one pod for each value of a label, or for each node. A node without the label takes any number."""

    def __init__(self, need: Need, index: Index) -> None:
        self.need, self.index = need, index
        self.free = index.all
        self.used: set[str] = set()
        self.pods: defaultdict[int, int] = defaultdict(int)

    def allowed(self) -> Nodes:
        return self.free

    def add(self, at: int) -> None:
        node, key = self.index.nodes[at], self.need.requirement.key
        unknown = [each for each in node.unknown if each.key == key]
        self.pods[at] += 1
        if key in node.labels:
            self._use(key, node.labels[key])
        elif choices := [value for each in unknown if each.operator == "In" for value in each.values]:
            unused = [value for value in choices if value not in self.used]
            self._use(key, (unused or choices)[0])
            if len(unused) <= 1:
                self.free &= ~(1 << at)
        elif (self.need.field == "ports" or (unknown and key == HOSTNAME)) and self.pods[at] == node.size:
            self.free &= ~(1 << at)

    def _use(self, key: str, value: str) -> None:
        self.used.add(value)
        self.free &= ~_domain(self.index, key, value)
        if self.index.uncertain and key != HOSTNAME:
            self.free &= self.index.meeting(Requirement(key, "NotIn", tuple(sorted(self.used))))


class _SpreadLimit:
    """One spread constraint. `levels` holds the nodes by the number of pods in their domain."""

    def __init__(self, spread: Spread, verdict: Verdict) -> None:
        self.spread, self.index = spread, verdict.index
        self.need = Need("topologySpreadConstraints", Requirement(spread.topology_key, "Exists"))
        placement = verdict.workload.placement
        counted = self.index.known_to_meet(self.need.requirement)
        counted &= self.index.meeting_all(
            tuple(Requirement(each.topology_key, "Exists") for each in placement.spread if each.hard)
        )
        if spread.honors_affinity:
            counted &= selected(placement, self.index)
        for refusal in verdict.refusals if spread.honors_taints else ():
            # The policy looks at taints only, so a cordon without its taint still counts.
            if refusal.about in self.index.taints:
                counted &= ~refusal.nodes
        self.levels: dict[int, Nodes] = {0: counted}
        self.too_few = self._fewer_domains(counted, spread.min_domains)

    def allowed(self) -> Nodes:
        ceiling = (0 if self.too_few else min(self.levels)) + self.spread.max_skew
        return sum(nodes for pods, nodes in self.levels.items() if pods < ceiling)

    def emptiest(self, nodes: Nodes) -> Nodes:
        return nodes & self.levels[min(pods for pods, level in self.levels.items() if level & nodes)]

    def add(self, at: int) -> None:
        pods = next(pods for pods, nodes in self.levels.items() if nodes >> at & 1)
        domain = self._domain_of(at) & self.levels[pods]
        self.levels[pods + 1] = self.levels.get(pods + 1, 0) | domain
        self.levels[pods] &= ~domain
        if not self.levels[pods]:
            del self.levels[pods]

    def _domain_of(self, at: int) -> Nodes:
        key = self.spread.topology_key
        return _domain(self.index, key, self.index.nodes[at].labels[key])

    def _fewer_domains(self, nodes: Nodes, wanted: int) -> bool:
        for _ in range(wanted):
            if not nodes:
                return True
            nodes &= ~self._domain_of(first(nodes))
        return False
