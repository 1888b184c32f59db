"""A cluster's nodes as bits, so that one filter over all of them is one operation on integers."""

from collections import defaultdict
from collections.abc import Iterable

from bot.placement.cluster.nodes import Cluster, Node, Taint
from bot.placement.pod.constraints import HOSTNAME, Requirement, Term
from bot.scheduling import Nodes, positions


class Index:
    """The nodes of a cluster by label. Each key is indexed, and each requirement answered, once on first use."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = sorted(nodes, key=lambda node: node.name)
        self.names = [node.name for node in self.nodes]
        self.positions = {node.name: at for at, node in enumerate(self.nodes)}
        self.all: Nodes = (1 << len(self.nodes)) - 1
        self.cordoned = self._set(at for at, node in enumerate(self.nodes) if node.cordoned)
        self.drained = self._set(at for at, node in enumerate(self.nodes) if node.drained)
        self.pools = self._set(at for at, node in enumerate(self.nodes) if node.is_pool)
        self.doubted = [at for at, node in enumerate(self.nodes) if node.doubt]
        self.hiding_taints = self._set(at for at, node in enumerate(self.nodes) if node.hides_taints)
        self.unsized = self._set(at for at, node in enumerate(self.nodes) if not node.allocatable)
        self.uncertain = self._set(at for at, node in enumerate(self.nodes) if node.unknown or node.optional)
        tainted = defaultdict(list)
        for at, node in enumerate(self.nodes):
            for taint in node.taints:
                tainted[taint].append(at)
        self.taints: dict[Taint, Nodes] = {taint: self._set(tainted[taint]) for taint in sorted(tainted)}
        self.nearest: dict[Requirement, str] = {}
        self.keys = sorted(set().union(*(node.labels for node in self.nodes)))
        self._values: dict[tuple[str, bool], dict[str, list[int]]] = {}
        self._known: dict[Requirement, Nodes] = {}
        self._meeting: dict[Requirement, Nodes] = {}
        self._in_doubt: dict[Requirement, Nodes] = {}

    def values(self, key: str, on_field: bool = False) -> dict[str, list[int]]:
        """The known values of a key, each with the positions of its nodes."""
        if (key, on_field) not in self._values:
            found: dict[str, list[int]] = {}
            if on_field or key in self.keys:
                for at, node in enumerate(self.nodes):
                    if (value := node.value(key, on_field)) is not None:
                        found.setdefault(value, []).append(at)
            self._values[key, on_field] = found
        return self._values[key, on_field]

    def known_to_meet(self, requirement: Requirement) -> Nodes:
        """The nodes whose known labels meet the requirement."""
        if requirement not in self._known:
            key, operator, on_field = requirement.key, requirement.operator, requirement.on_field
            if requirement.needs_label:
                values = self.values(key, on_field)
                wanted = requirement.values if operator == "In" else filter(requirement.matches, values)
                found = self._set(at for value in wanted for at in values.get(value, ()))
            else:
                opposite = Requirement(key, "In" if operator == "NotIn" else "Exists", requirement.values, on_field)
                found = self.all & ~self.known_to_meet(opposite)
            self._known[requirement] = found
        return self._known[requirement]

    def meeting(self, requirement: Requirement) -> Nodes:
        """The nodes that meet the requirement, or may meet it because a label of theirs is unknown."""
        if requirement not in self._meeting:
            maybe = self._set(at for at in positions(self.uncertain) if self.nodes[at].meets(requirement) is not False)
            self._meeting[requirement] = self.known_to_meet(requirement) & ~self.uncertain | maybe
        return self._meeting[requirement]

    def in_doubt(self, requirement: Requirement) -> Nodes:
        """The nodes of which it is unknown whether they meet the requirement."""
        if requirement not in self._in_doubt:
            unsure = (at for at in positions(self.uncertain) if self.nodes[at].meets(requirement) is None)
            self._in_doubt[requirement] = self._set(unsure)
        return self._in_doubt[requirement]

    def meeting_all(self, term: Term) -> Nodes:
        found = self.all
        for requirement in term:
            found &= self.meeting(requirement)
        return found

    def meeting_any(self, terms: Iterable[Term], empty_holds: bool = False) -> Nodes:
        """The nodes that meet one of the terms, or may. In a node affinity, an empty term holds for no node."""
        found = 0
        for term in terms:
            found |= self.meeting_all(term) if term or empty_holds else 0
        return found

    def domain(self, key: str, value: str) -> Nodes:
        return self.known_to_meet(Requirement(key, "In", (value,)))

    def domains_of(self, key: str, nodes: Nodes, hopeful: bool = False) -> Nodes:
        """The nodes that are known to share a value of `key` with one of these. With `hopeful`, also those that may."""
        has_key = Requirement(key, "Exists")
        known, unknown = self.known_to_meet(has_key), self.meeting(has_key) & ~self.known_to_meet(has_key)
        found = nodes & unknown if hopeful else nodes & unknown & ~self.pools
        if hopeful and key != HOSTNAME:
            found |= known | unknown if found else unknown if nodes & known else 0
        for value in {self.nodes[at].labels[key] for at in positions(nodes & known)}:
            found |= self.domain(key, value)
        return found

    def members(self, nodes: Nodes) -> list[Node]:
        return [self.nodes[at] for at in positions(nodes)]

    def _set(self, members: Iterable[int]) -> Nodes:
        bits = bytearray(len(self.nodes) // 8 + 1)
        for at in members:
            bits[at >> 3] |= 1 << (at & 7)
        return int.from_bytes(bits, "little")


def index_of(cluster: Cluster) -> Index:
    return cluster.derived("nodes", cluster.nodes, lambda: Index(cluster.nodes))


def settled_index_of(cluster: Cluster) -> Index:
    """The nodes with the labels that they may get once they run. A DaemonSet needs no node to be added for it."""

    def build() -> Index:
        if not any(each.later for each in cluster.nodes):
            return index_of(cluster)
        return Index(each._replace(optional=each.optional + each.later) for each in cluster.nodes)

    return cluster.derived("settled", cluster.nodes, build)
