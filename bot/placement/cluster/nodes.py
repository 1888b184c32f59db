"""Nodes, pools and clusters, reduced to what the scheduler looks at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, TypeVar

from bot.placement import KUBERNETES
from bot.placement.cluster.state import ClusterState
from bot.placement.pod.constraints import NODE_NAME, Requirement, Term, Toleration
from bot.placement.pod.quantities import Amounts
from bot.scheduling import BaseCluster

T = TypeVar("T")

_NONE: Mapping[str, Any] = MappingProxyType({})
ANY_NAME = Requirement(NODE_NAME, "Exists", on_field=True)


class Taint(NamedTuple):
    key: str
    value: str = ""
    effect: str = "NoSchedule"

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"

    def tolerated_by(self, toleration: Toleration) -> bool:
        return (
            toleration.effect in ("", self.effect)
            and toleration.key in ("", self.key)
            and (toleration.operator == "Exists" or (toleration.operator == "Equal" and toleration.value == self.value))
        )


CORDON = Taint("node.kubernetes.io/unschedulable")
NOT_READY = Taint("node.kubernetes.io/not-ready")
UNREACHABLE = Taint("node.kubernetes.io/unreachable")


class Node(NamedTuple):
    """One node, or any node of a pool."""

    name: str
    labels: Mapping[str, str] = _NONE
    taints: tuple[Taint, ...] = ()
    cordoned: bool = False
    unknown: Term = ()  # all that is known of a label or name that has no known value
    optional: tuple[str, ...] = ()  # patterns of the keys that it may or may not have
    is_pool: bool = False
    size: int | None = 1  # how many nodes it can stand for; None: any number
    allocatable: Amounts = _NONE  # empty: unknown
    drained: bool = False  # taken to be out of service. Unlike a cordon, nothing tolerates that
    largest: Amounts = _NONE  # without `allocatable`: the most that a node of the pool can give, where that is known
    later: tuple[str, ...] = ()  # patterns of the keys that its nodes may get, and that no node is added for
    doubt: str = ""  # why it is unknown whether it takes any pod
    hides_taints: bool = False  # the pool is declared with taints that are no literals

    def __hash__(self) -> int:
        return hash(self.name)

    def value(self, key: str, on_field: bool = False) -> str | None:
        """The value of a label or field, where it is known."""
        if on_field:
            return self.name if key == NODE_NAME and ANY_NAME not in self.unknown else None
        return self.labels.get(key)

    def meets(self, requirement: Requirement) -> bool | None:
        """Whether the node meets the requirement, or None if that is unknown. For a pool, one such node is enough."""
        key = requirement.key
        if (value := self.value(key, requirement.on_field)) is not None:
            return requirement.matches(value)
        known = [each for each in self.unknown if each.key == key]
        if not known:
            return None if any(fnmatchcase(key, pattern) for pattern in self.optional) else requirement.matches(None)
        if any(each.operator == "DoesNotExist" for each in known):
            return requirement.matches(None)
        if requirement.operator in ("Exists", "DoesNotExist"):
            return requirement.operator == "Exists"
        choices = next((each.values for each in (*known, requirement) if each.operator == "In"), None)
        if choices is None:
            return None
        answers = {requirement.matches(value) for value in choices if all(each.matches(value) for each in known)}
        if True not in answers:
            return False
        has_choices = any(each.operator == "In" for each in known)
        return True if has_choices and (self.is_pool or False not in answers) else None


# Stands for the nodes that a partial inventory leaves out. No real node can have this name.
UNLISTED = Node("other nodes", unknown=(ANY_NAME,), optional=("*",), is_pool=True, size=None)._replace(
    doubt="the inventory lists only some of the nodes"
)


class Pool(NamedTuple):
    """Nodes as a file declares them. A single declared machine is a pool of one."""

    node: Node  # what its nodes look like, with all that the platform adds
    labels: Mapping[str, str] = _NONE  # as declared
    taints: tuple[Taint, ...] = ()  # as declared
    members: Term = ()  # selects its nodes among the observed ones; empty when they cannot be told apart
    elastic: bool = False  # an autoscaler adds nodes to it
    path: str = ""
    line: int = 1
    refused: tuple[str | Taint, ...] = ()  # the declared label keys and taints that its nodes may not give themselves
    platform: str = ""
    startup_taints: tuple[Taint, ...] = ()  # an agent removes them, so only it must tolerate them


@dataclass(frozen=True, eq=False)
class Cluster(BaseCluster):
    scheduler: ClassVar[str] = KUBERNETES

    nodes: tuple[Node, ...]  # all that can take pods: observed nodes, and the pools that add to them
    keep_off: Mapping[str, str] = field(default_factory=dict)
    pools: tuple[tuple[Pool, tuple[Node, ...]], ...] = ()  # each declared pool with its observed nodes
    state: ClusterState = field(default_factory=ClusterState)
    knows_taints: bool = True  # False: it may have taints that its inventory does not show
    observed: tuple[Node, ...] = ()  # these two are what the inventory says, whatever the repository deploys
    declared: tuple[Pool, ...] = ()
    deployed_pools: object = None  # what `nodes` and `pools` hold of the repository's NodePools and autoscalers
    _derived: dict[str, tuple[object, object, Any]] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def may_grow(self) -> bool:
        """Whether it is a cloud's, and its inventory shows neither its pools nor that it has no autoscaler."""
        return self.state.knows_plugins and not self.pools

    def derived(self, name: str, source: object, build: Callable[[], T]) -> T:
        """A value built from the nodes and `source`. Copies of the cluster share it while both stay the same."""
        kept = self._derived.get(name)
        if kept is None or kept[0] is not self.nodes or kept[1] is not source:
            kept = self._derived[name] = self.nodes, source, build()
        value: T = kept[2]
        return value

    def with_state(self, state: ClusterState) -> "Cluster":
        if state is self.state:
            return self
        return replace(
            self, state=state, _derived=self._derived if state.pods is self.state.pods else dict(self._derived)
        )
