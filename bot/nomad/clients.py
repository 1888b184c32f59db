"""Client nodes and their cluster, reduced to what the scheduler looks at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from bot.placement.pod.constraints import UNKNOWN
from bot.scheduling import BaseCluster

NOMAD = "nomad"
READY = "ready"
DRAINED = "drained"  # taken away by `--without`
NODE_KEYS = ("node.unique.id", "node.unique.name", "node.datacenter", "node.class", "node.pool")


class Device(NamedTuple):
    vendor: str
    type: str
    model: str
    healthy: int  # the number of its instances that are


@dataclass(frozen=True)
class Client:
    """One client node, as observed or as its agent file declares it. None stands for what is not known."""

    name: str
    values: Mapping[str, str] = field(hash=False)  # by keys such as `meta.rack`. UNKNOWN: set, to an unknown value
    maybe: tuple[str, ...] = ()  # the prefixes of the keys that it may or may not have besides
    state: str = READY  # or "ineligible", "draining", "down" or another status
    drivers: frozenset[str] | None = None  # those that are detected and healthy
    volumes: Mapping[str, bool] | None = field(default=None, hash=False)  # whether each host volume is read-only
    networks: Mapping[str, str] | None = field(default=None, hash=False)  # each host network's reserved ports
    modes: frozenset[str] | None = None  # the network modes that it offers
    reserved_ports: str = ""  # such as "22,8000-8100"
    capacity: Mapping[str, int] = field(default_factory=dict, hash=False)  # less what is reserved; only the known
    core_mhz: int = 0
    devices: tuple[Device, ...] | None = None
    declared: bool = False
    is_template: bool = False  # it is declared by a template, which may be only a part of its settings

    @property
    def is_pool(self) -> bool:
        """Whether it is an agent file that names no node, and so may serve any number of them."""
        return self.declared and self.values["node.unique.name"] == UNKNOWN

    def may_have(self, key: str) -> bool:
        """Whether it is unknown if the key is set."""
        return key not in self.values and key.startswith(self.maybe)

    def reserves(self, port: int, network: str) -> bool:
        ranges = f"{self.reserved_ports},{(self.networks or {}).get(network, '')}".replace(" ", "").split(",")
        bounds = ([int(end) for end in each.split("-") if end.isdecimal() and len(end) < 6] for each in ranges)
        return any(each[0] <= port <= each[-1] for each in bounds if each)


@dataclass(frozen=True, eq=False)
class NomadCluster(BaseCluster):
    scheduler: ClassVar[str] = NOMAD

    clients: tuple[Client, ...] = ()  # sorted by name

    @property
    def size(self) -> int:
        return len(self.clients)
