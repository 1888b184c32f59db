"""Where everything at one revision can run. Texts are plain, with `code` in backticks."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from bot.model.review import Skip
from bot.placement.index import Nodes
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload


class Standing(IntEnum):
    """How a workload fares on a cluster, the worst first."""

    LOSES_ALL = 0  # it had a node before the drain, and has none after it
    NO_NODE = 1
    SHORT = 2  # some of its pods get no node
    NOT_CHECKED = 3  # the verdict rests on something that is unknown
    PLACED = 4


class MapNode(NamedTuple):
    name: str
    room: str = ""  # such as "2 cpu, 4Gi memory free", where that is known
    is_pool: bool = False
    drained: bool = False


class Cell(NamedTuple):
    """One workload on the nodes of one column."""

    fitting: int
    why: str  # why the other nodes refuse it


class Row(NamedTuple):
    workload: str
    namespace: str
    source: str
    variants: tuple[str, ...]  # named only where the source has others in which it is placed differently
    standing: Standing
    fitting: int
    cells: tuple[Cell, ...]
    remark: str = ""
    fitting_before: int | None = None  # before the drain, where that was more


class ClusterMap(NamedTuple):
    name: str
    columns: tuple[tuple[MapNode, ...], ...]
    rows: tuple[Row, ...]  # those with the fewest nodes first
    untold: tuple[str, ...]  # what the inventory does not tell, such as "capacity"

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))


class Map(NamedTuple):
    head: str
    clusters: tuple[ClusterMap, ...]
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]


class Survey(NamedTuple):
    """One workload on one cluster, before the columns are known. Bit i of a set stands for the i-th `MapNode`."""

    nodes: Nodes  # those that take it
    refused: tuple[tuple[str, Nodes], ...]  # each reason, in the plural, with the nodes for which it is the first
    lasting: tuple[Nodes, ...]  # the same sets for empty nodes. They decide the columns
    standing: Standing
    remark: str = ""
    fitting_before: int | None = None


class Surveyor(Protocol):
    """What the map and `--without` ask of a scheduler."""

    def nodes(self, cluster: Cluster) -> Sequence[MapNode]: ...

    def survey(self, workload: Workload, cluster: Cluster) -> Survey:
        """The verdict of each node, on the cluster as it stands."""

    def drain(self, cluster: Cluster, names: Collection[str]) -> tuple[Cluster, str]:
        """The cluster in which those nodes take nothing, and a clause on what becomes of all that ran on them."""

    def at_risk(self, workload: Workload, cluster: Cluster) -> str:
        """A clause on the workload's data that may be lost with a drained node, or nothing."""
