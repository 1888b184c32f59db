"""A task group, reduced to what decides where its allocations run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.nomad.constraints import Constraint
from bot.scheduling import BaseWorkload


class GroupVolume(NamedTuple):
    type: str  # "host" or "csi"
    source: str
    read_only: bool = False
    per_alloc: bool = False  # each allocation has a volume of its own, `source[0]` and so on
    has_one_writer: bool = False  # its `access_mode` is `single-node-writer`


class Port(NamedTuple):
    network: str  # a host network, or a reference to its name
    static: int = 0
    shared: bool = False  # `ignore_collision`


class DeviceRequest(NamedTuple):
    name: str  # "type", "vendor/type" or "vendor/type/model"
    instances: int = 1
    constraints: tuple[Constraint, ...] = ()


class Implied(NamedTuple):
    """A constraint that the server adds to the job."""

    constraint: Constraint
    cause: str  # the block or attribute that brings it, such as "service"


class Objection(NamedTuple):
    """Why the server would refuse the job outright."""

    reason: str
    field: str
    text: str  # what stands on the offending line


@dataclass(frozen=True)
class TaskGroup(BaseWorkload):
    """A workload named `Group/JOB.GROUP`. `replicas` is its count."""

    label: str = ""  # the group's own name
    job_type: str = "service"
    datacenters: tuple[str, ...] = ("*",)
    pool: str = "default"
    constraints: tuple[Constraint, ...] = ()  # of the job, the group and its tasks
    implied: tuple[Implied, ...] = ()
    distinct_hosts: str = ""  # whose allocations keep apart: the "group"'s, or those of all the "job"'s groups
    affinities: tuple[str, ...] = ()
    spreads: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    volumes: tuple[GroupVolume, ...] = ()
    mode: str = "host"
    ports: tuple[Port, ...] = ()
    requests: Mapping[str, int] = field(default_factory=dict, hash=False)  # cpu, cores, memory and disk
    devices: tuple[DeviceRequest, ...] = ()
    canaries: int = 0  # the allocations that an update starts before it stops any
    allocation: str = ""  # a digest of all that cannot change without a new allocation
    objections: tuple[Objection, ...] = ()

    @property
    def is_daemon(self) -> bool:
        return self.job_type in ("system", "sysbatch")
