"""What a render deploys. Every command takes its workloads and its part of a cluster's state from here."""

from dataclasses import replace
from typing import NamedTuple

from bot.git import Tree
from bot.model.rendering import Rendering
from bot.placement.cluster.entries import entries_of
from bot.placement.cluster.state import ClusterState
from bot.placement.match.rollout import deployed_state
from bot.placement.match.runtime import with_runtime_class
from bot.placement.pod.workloads import Workload
from bot.placement.read.extraction import embedded_objects
from bot.sources.base import Source
from bot.sources.definitions import held_to_definitions


class Contents(NamedTuple):
    workloads: tuple[Workload, ...]  # as the API server stores them
    installed: tuple[Workload, ...]  # the same in their namespaces, and with the render's own RuntimeClasses applied
    state: ClusterState  # its classes, volumes, claims and limits, and the installed workloads that have pods


def contents_of(source: Source, rendering: Rendering, tree: Tree) -> Contents:
    # Longhorn's chart, for one, hands its StorageClass to its controller in a ConfigMap.
    objects = [each for raw, _ in rendering.objects for each in (raw, *(inner for _, inner in embedded_objects(raw)))]
    entries = {
        section: [{**each, "namespace": source.namespace_of(str(each.get("namespace", "")))} for each in listed]
        for section, listed in entries_of(objects).items()
    }
    state, workloads = deployed_state(entries), held_to_definitions(rendering, tree)
    installed = tuple(
        with_runtime_class(replace(each, namespace=source.namespace_of(each.namespace)), state.runtime_classes)
        for each in workloads
    )
    return Contents(workloads, installed, state.running(installed))
