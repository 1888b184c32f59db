"""What Kubernetes and Nomad have in common. Each node takes a workload, refuses it, or is not known to do either."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, TypeVar

from bot.support.words import conjugated, counted

Nodes = int  # a set of nodes: bit i stands for the i-th by name

_REASONS = 6


@dataclass(frozen=True)
class BaseWorkload:
    """Something that a scheduler places."""

    kind: str
    name: str
    key: str  # identifies the workload across renders: unique in a render, without versions and hashes
    _: KW_ONLY
    namespace: str = ""
    template: str = ""  # the file that the renderer says it came from; a hint, since a chart can forge it
    replicas: int = 1
    unknown: tuple[str, ...] = ()  # placement fields that hold something which cannot be known

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def part(self) -> str:
        """What tells it from the other workloads of the same object, or nothing."""
        return ""


@dataclass(frozen=True, eq=False)
class BaseCluster(ABC):
    scheduler: ClassVar[str]

    name: str
    _: KW_ONLY
    private: bool = False  # kept on the server: no node name, label or taint of it may be shown
    files: tuple[str, ...] = ()  # the repository files that it was read from
    notes: tuple[str, ...] = ()  # sentences on what its inventory leaves out

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of its nodes and pools."""


W = TypeVar("W", bound=BaseWorkload)


class Difference(NamedTuple):
    """A placement field of a workload whose meaning differs between two renders."""

    field: str
    before: Any
    after: Any
    effect: str


class Doubt(NamedTuple):
    """Something unknown that decides whether these nodes take a workload."""

    nodes: Nodes
    clause: str  # such as "the inventory does not tell the label `disk`"
    is_told: bool = False  # the review says so in another place, as it does of a chart that was not rendered


class BaseVerdict(ABC):
    """The answer of each node of one cluster for one workload. Its texts hide a private cluster's names and labels."""

    node_names: Sequence[str]
    pools: Nodes  # those that stand for any number of nodes
    pool_noun = "pool"
    nodes: Nodes  # those that are not known to refuse it

    @property
    @abstractmethod
    def reasons(self) -> Sequence[tuple[str, Nodes]]:
        """Each reason for a refusal, as a clause in the plural, with all its nodes, in the scheduler's order."""

    @property
    @abstractmethod
    def doubts(self) -> Sequence[Doubt]: ...

    @property
    @abstractmethod
    def why(self) -> str:
        """The count of reasons, and what the cluster has in place of something that no node has."""

    @property
    def feasible(self) -> bool:
        """False only if every node is known to refuse the workload."""
        return bool(self.nodes)

    @property
    def sure(self) -> Nodes:
        """The nodes that are known to take the workload."""
        nodes = self.nodes
        for doubt in self.doubts:
            nodes &= ~doubt.nodes
        return nodes

    @property
    def fits(self) -> list[str]:
        return [self.node_names[at] for at in positions(self.sure)]

    @property
    def may_fit(self) -> list[str]:
        return [self.node_names[at] for at in positions(self.nodes & ~self.sure)]

    @property
    def count(self) -> str:
        """Such as "3 of 5 nodes", "up to 3 of 5 nodes" or "0 of 2 nodes and 1 of 1 pool"."""
        groups = {"node": (1 << len(self.node_names)) - 1 & ~self.pools, self.pool_noun: self.pools}
        return " and ".join(
            f"{between((self.sure & group).bit_count(), (self.nodes & group).bit_count())} "
            f"of {counted(group.bit_count(), noun)}"
            for noun, group in groups.items()
            if group
        )

    def doubt_about(self, nodes: Nodes) -> str:
        """Why it is unknown whether some of these nodes take the workload. Empty if it is known of all."""
        return "; ".join(dict.fromkeys(each.clause for each in self.doubts if each.nodes & self.nodes & nodes))

    @property
    def doubt(self) -> str:
        return self.doubt_about(self.nodes)

    @property
    def first_reasons(self) -> Mapping[str, Nodes]:
        """Each reason with the nodes that no earlier one refuses, which is how a scheduler counts them."""
        refused, found = 0, dict[str, Nodes]()
        for clause, nodes in self.reasons:
            if nodes & ~refused:
                found[clause] = found.get(clause, 0) | nodes & ~refused
            refused |= nodes
        return found

    @property
    def counted_reasons(self) -> str:
        """Such as "2 lack `disk=ssd`, 1 is cordoned". Empty when no node refuses."""
        counts = Counter({clause: nodes.bit_count() for clause, nodes in self.first_reasons.items()}).most_common()
        if rest := sum(number for _, number in counts[_REASONS:]):
            counts[_REASONS:] = [("fail for other reasons", rest)]
        return ", ".join(f"{number} {conjugated(clause, number)}" for clause, number in counts)


def pair_by(
    before: Sequence[W], after: Sequence[W], *identities: Callable[[W], object]
) -> list[tuple[W | None, W | None]]:
    """Pairs of (old, new) workloads. Each identity matches what the earlier ones have left."""
    old, paired = {each.key: each for each in before}, dict[str, W]()
    for identity in identities:
        left: dict[object, list[W]] = {}
        for each in old.values():
            left.setdefault(identity(each), []).append(each)
        for each in after:
            if old and each.key not in paired and (matches := left.get(identity(each))):
                paired[each.key] = old.pop(matches.pop(0).key)
    return [*((paired.get(each.key), each) for each in after), *((each, None) for each in old.values())]


def between(least: int, most: int) -> str:
    """A number of nodes, of which only `least` are certain."""
    return str(most) if least == most else f"{least} to {most}" if least else f"up to {most}"


def positions(nodes: Nodes) -> Iterator[int]:
    bits = f"{nodes:b}"[::-1]
    at = -1
    while (at := bits.find("1", at + 1)) >= 0:
        yield at


def first(nodes: Nodes) -> int:
    return (nodes & -nodes).bit_length() - 1
