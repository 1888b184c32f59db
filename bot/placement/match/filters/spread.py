"""PodTopologySpread: how many matching pods each topology domain holds, and which domains may take one more."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.placement.cluster.index import Index
from bot.placement.cluster.pods import OtherPods, label_key_requirements
from bot.placement.match.filters import Reason, Refusal
from bot.placement.match.filters.selectors import selected
from bot.placement.pod.constraints import Requirement, Spread, selects
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes, first


class Skew:
    """One hard spread constraint. `levels` holds the counted nodes by the number of matching pods in their domain."""

    def __init__(self, spread: Spread, workload: Workload, index: Index, earlier: Sequence[Refusal]) -> None:
        self.spread, self.index = spread, index
        placement = workload.placement
        keys = tuple(Requirement(each.topology_key, "Exists") for each in placement.spread if each.hard)
        self.counted = index.known_to_meet(Requirement(spread.topology_key, "Exists")) & index.meeting_all(keys)
        if spread.honors_affinity:
            self.counted &= selected(placement, index)
        for refusal in earlier if spread.honors_taints else ():
            # The policy looks at taints only, so a cordon without its taint still counts.
            if refusal.about in index.taints:
                self.counted &= ~refusal.nodes
        self.levels: dict[int, Nodes] = {0: self.counted}
        self.selector = (spread.selector or ()) + label_key_requirements(spread.match_label_keys, workload)
        # An empty selector counts no pod.
        self.counts_own = bool(self.selector) and selects(spread.selector, workload.pod_labels)
        self._has_too_few_domains = self._has_fewer_domains(spread.min_domains)

    def count(self, others: OtherPods, namespace: str) -> None:
        """Add the matching pods among these."""
        if not self.selector or self.spread.selector is None:
            return
        found = others.among(
            others.lookup.selected_by(self.selector),
            lambda pod: pod.namespace == (namespace or "default") and selects(self.selector, pod.labels),
        )
        for at, pods in Counter(first(nodes) for _, nodes in found if nodes & self.counted).items():
            self.add(at, pods)

    def allowed(self) -> Nodes:
        ceiling = (0 if self._has_too_few_domains else min(self.levels)) + self.spread.max_skew - self.counts_own
        return sum(nodes for pods, nodes in self.levels.items() if pods <= ceiling)

    def emptiest(self, nodes: Nodes) -> Nodes:
        return nodes & self.levels[min(pods for pods, level in self.levels.items() if level & nodes)]

    def level_of(self, at: int) -> int:
        return next(pods for pods, nodes in self.levels.items() if nodes >> at & 1)

    def add(self, at: int, pods: int = 1) -> None:
        level = self.level_of(at)
        domain = self.domain_of(at)
        levels = {**self.levels, level: self.levels[level] & ~domain}
        levels[level + pods] = levels.get(level + pods, 0) | domain
        self.levels = {count: nodes for count, nodes in levels.items() if nodes}

    def domain_of(self, at: int) -> Nodes:
        key = self.spread.topology_key
        return self.index.domain(key, self.index.nodes[at].labels[key]) & self.counted

    def _has_fewer_domains(self, wanted: int) -> bool:
        nodes = self.counted
        for _ in range(wanted):
            if not nodes:
                return True
            nodes &= ~self.domain_of(first(nodes))
        return False


def skews(workload: Workload, index: Index, earlier: Sequence[Refusal], others: OtherPods | None) -> list[Skew]:
    """The workload's hard spread constraints, but for those over nodes whose domain is unknown."""
    eligible = index.all
    for refusal in earlier:
        eligible &= ~refusal.nodes
    found = [
        Skew(each, workload, index, earlier)
        for each in (() if workload.placement.node_name else workload.placement.spread)
        if each.hard and not eligible & ~index.known_to_meet(Requirement(each.topology_key, "Exists"))
    ]
    if others:
        for each in found:
            each.count(others, workload.namespace)
    return found


def refusals(workload: Workload, index: Index, earlier: Sequence[Refusal], others: OtherPods) -> Iterator[Refusal]:
    for each in skews(workload, index, earlier, others):
        key = each.spread.topology_key
        yield Refusal(Reason.SPREAD, each.counted & ~each.allowed(), f"would skew the spread over `{key}`", subject=key)
