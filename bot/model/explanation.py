"""Why a workload runs where it does."""

from typing import NamedTuple

from bot.model.review import Finding, Location


class ExplainedConstraint(NamedTuple):
    field: str
    text: str  # such as "example.com/pool=worker"
    location: Location | None = None
    values_path: str = ""  # the value that holds it; empty where it is written in a template or a manifest


class ExplainedNode(NamedTuple):
    name: str
    fits: bool | None  # None: unknown
    why: str  # every reason for which it refuses the workload, or why that is unknown
    free: str = ""


class ExplainedCluster(NamedTuple):
    name: str
    count_text: str  # such as "3 of 5 nodes"
    why: str
    nodes: tuple[ExplainedNode, ...]  # none for an inventory kept on the server
    not_in_inventory: tuple[str, ...] = ()  # such as "capacity"


class Explanation(NamedTuple):
    source: str
    workload: str
    variants: tuple[str, ...]  # those in which it is placed like this
    constraints: tuple[ExplainedConstraint, ...]
    clusters: tuple[ExplainedCluster, ...]
    findings: tuple[Finding, ...] = ()
