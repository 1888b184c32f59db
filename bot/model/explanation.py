"""Why a workload runs where it does."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from bot.model.review import Finding, Location


class ExplainedConstraint(NamedTuple):
    field: str
    text: str  # such as "example.com/pool=worker"
    location: Location | None = None
    values_path: str = ""  # the value that holds it; empty where it is written in a template or a manifest


class ExplainedCluster(NamedTuple):
    name: str
    count_text: str  # such as "3 of 5 nodes"
    why: str
    nodes: tuple[tuple[str, str], ...]  # each node and why it refuses, or ""; none for an inventory kept on the server


class ClusterWithRoom(ExplainedCluster):
    """An ExplainedCluster with more to show. Callers unpack its fields, so the rest are attributes."""

    room: Mapping[str, str]  # what each node has free, by its name, where that is known
    untold: tuple[str, ...]  # what the inventory does not tell, such as "capacity"

    def _replace(self, **fields: Any) -> Self:
        copy = super()._replace(**fields)
        vars(copy).update(vars(self))
        return copy


class Explanation(NamedTuple):
    source: str
    workload: str
    variants: tuple[str, ...]  # those in which it is placed like this
    constraints: tuple[ExplainedConstraint, ...]
    clusters: tuple[ExplainedCluster, ...]
    findings: tuple[Finding, ...] = ()
