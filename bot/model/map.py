"""Where everything at one revision can run. Texts are plain, with `code` in backticks."""

from enum import IntEnum
from typing import NamedTuple

from bot.model.review import Skip


class Standing(IntEnum):
    """How a workload fares on a cluster, the worst first."""

    LOSES_ALL = 0  # it had a node before the drain, and has none after it
    NO_NODE = 1
    SHORT = 2  # some of its pods get no node
    NOT_CHECKED = 3  # the verdict rests on something that is unknown
    PLACED = 4


class MapNode(NamedTuple):
    name: str
    room: str = ""  # such as "2 cpu, 4Gi memory", where that is known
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
    knows_pods: bool  # the nodes' room is what is free, and not all that they have

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))


class Map(NamedTuple):
    head: str
    clusters: tuple[ClusterMap, ...]
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
