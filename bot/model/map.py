"""Where everything at one revision can run. Texts are plain, with `code` in backticks."""

from enum import IntEnum
from typing import NamedTuple

from bot.model.review import Skip


class Standing(IntEnum):
    """How a workload fares on a cluster, the worst first."""

    LOSES_ALL = 0  # it had a node before the drain, and has none after it
    NO_NODE = 1
    MAY_LOSE_ALL = 2  # a drained node may be the only one that can run it
    SHORT = 3  # some of its pods get no node
    NOT_CHECKED = 4  # no node is known to take it, and some may
    PLACED = 5


class MapNode(NamedTuple):
    name: str
    room: str = ""  # such as "2 cpu, 4Gi memory free", where that is known
    is_pool: bool = False
    drained: bool = False


class Cell(NamedTuple):
    """One workload on the nodes of one column."""

    sure: int  # the nodes that are known to take it
    fitting: int  # those, and the ones that may
    why: str  # why the other nodes refuse it


class Row(NamedTuple):
    workload: str
    namespace: str
    source: str
    variants: tuple[str, ...]  # named only where the source has others in which it is placed differently
    standing: Standing
    sure: int
    fitting: int
    cells: tuple[Cell, ...]
    remark: str = ""
    fitting_before: int | None = None  # before the drain, where that was more


class ClusterMap(NamedTuple):
    name: str
    columns: tuple[tuple[MapNode, ...], ...]
    rows: tuple[Row, ...]  # those with the fewest nodes first
    not_in_inventory: tuple[str, ...]  # such as "capacity"

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))


class Map(NamedTuple):
    head: str
    clusters: tuple[ClusterMap, ...]
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
