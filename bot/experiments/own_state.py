"""The part of a cluster's state that one render creates."""

from collections.abc import Iterable
from dataclasses import replace

from bot.placement.deployment import deployed_state
from bot.placement.entries import entries_of
from bot.placement.extraction import embedded_objects
from bot.placement.state import ClusterState
from bot.placement.workloads import Raw, Workload
from bot.sources.base import Source


def own_state(source: Source, objects: Iterable[Raw], workloads: Iterable[Workload]) -> ClusterState:
    """The objects and workloads of a render, each in the namespace that the source installs it in."""
    # Longhorn's chart, for one, hands its StorageClass to its controller in a ConfigMap.
    found = [each for raw in objects for each in (raw, *(inner for _, inner in embedded_objects(raw)))]
    entries = {
        section: [{**each, "namespace": source.namespace_of(str(each.get("namespace", "")))} for each in listed]
        for section, listed in entries_of(found).items()
    }
    return deployed_state(entries, in_namespace(source, workloads))


def in_namespace(source: Source, workloads: Iterable[Workload]) -> tuple[Workload, ...]:
    return tuple(
        each
        if (namespace := source.namespace_of(each.namespace)) == each.namespace
        else replace(each, namespace=namespace)
        for each in workloads
    )
