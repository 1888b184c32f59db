"""Where everything at one revision can run. Texts are plain, with `code` in backticks."""

from collections.abc import Mapping
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from bot.model.review import Location, Skip


class Standing(IntEnum):
    """How a workload fares on a cluster, the worst first. All before PLACED are trouble."""

    LOSES_ALL = 0  # it had a node before the drain, and has none after it
    LOSES_REPLICA = 1  # the drain leaves one of its pods without a node
    MAY_LOSE_ALL = 2  # a drained node may be the only one that can run it
    NO_NODE = 3
    SHORT = 4  # some of its pods get no node
    ONE_NODE = 5  # it stops when that node does
    NOT_CHECKED = 6  # no node is known to take it, and some may
    PLACED = 7
    IDLE = 8  # it has no replica


class MapNode(NamedTuple):
    name: str
    room: str = ""  # such as "2 cpu, 4Gi memory free", where that is known
    is_pool: bool = False  # it stands for any node of a pool
    drained: bool = False
    pool: str = ""  # the name of the pool that it belongs to, if any
    most: int | None = 1  # how many nodes it can stand for; None: any number


class Cell(NamedTuple):
    """One workload on the nodes of one column."""

    sure: int  # the nodes that are known to take it
    fitting: int  # those, and the ones that may
    why: str  # every reason for which the other nodes refuse it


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
    location: Location | None = None  # the line that narrows it most, or else its own

    @property
    def is_trouble(self) -> bool:
        return self.standing < Standing.PLACED


class ClusterMap(NamedTuple):
    name: str
    columns: tuple[tuple[MapNode, ...], ...]
    rows: tuple[Row, ...]  # trouble first, and then those with the fewest nodes
    not_in_inventory: tuple[str, ...]  # such as "capacity"
    taken: date | None = None  # when its nodes were observed
    stranded_pods: int = 0  # the running pods that the repository does not deploy, and that a drain leaves no node

    @property
    def size(self) -> int:
        return sum(map(len, self.columns))


class Map(NamedTuple):
    head: str
    clusters: tuple[ClusterMap, ...]
    skipped: tuple[Skip, ...]
    notices: tuple[str, ...]
    remote: str = ""  # the repository's git address
    uncommitted: frozenset[str] = frozenset()  # the files that differ from `head`

    @property
    def not_checked(self) -> Mapping[str, list[str]]:
        """The reasons, by source."""
        reasons: dict[str, list[str]] = {}
        for skip in self.skipped:
            reasons.setdefault(skip.source, []).append(skip.reason)
        return reasons
