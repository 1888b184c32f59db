"""The classes and claims that a workload names, and which of them a cluster is known to lack."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.placement.cluster.state import BUILT_IN_PRIORITIES, ClusterState
from bot.placement.pod.constraints import is_made_up
from bot.placement.pod.storage import Claim
from bot.placement.pod.workloads import Workload

_MAX_ORDINALS = 1000


class Reference(NamedTuple):
    kind: str
    section: str  # the attribute of ClusterState that holds this kind
    field: str  # the manifest field that names it
    name: str  # empty for the default StorageClass
    claim: str = ""  # the claim that names it, if the pod does not

    def __str__(self) -> str:
        return f"{self.kind} `{self.name}`" if self.name else f"a default {self.kind}"


def claims_of(workload: Workload, state: ClusterState, replica: int = 0) -> list[Claim]:
    """The known claims of one replica. A StatefulSet's pod keeps the claims that exist for its ordinal."""
    found = [named[0] for name in workload.claims if len(named := state.claims_named(workload.namespace, name)) == 1]
    for template in workload.claim_templates:
        name = template.name and f"{template.name}-{workload.name}-{workload.first_ordinal + replica}"
        existing = state.claims_named(workload.namespace, name) if name else []
        found.append(existing[0] if len(existing) == 1 else template._replace(name=name, namespace=workload.namespace))
    return found


def distinct_replicas(workload: Workload, state: ClusterState) -> range:
    """The replicas whose claims can differ from each other's."""
    by_ordinal = any(each.name for each in workload.claim_templates) and (state.claims or state.volumes)
    return range(min(max(workload.replicas, 1), _MAX_ORDINALS) if by_ordinal else 1)


def class_references(workload: Workload, state: ClusterState) -> list[Reference]:
    """The classes that must exist for the workload's pods to start. A claim that has its volume needs none."""
    found = []
    if workload.placement.runtime_class:
        found.append(Reference("RuntimeClass", "runtime_classes", "runtimeClassName", workload.placement.runtime_class))
    if workload.priority_class and workload.priority_class not in BUILT_IN_PRIORITIES:
        found.append(Reference("PriorityClass", "priority_classes", "priorityClassName", workload.priority_class))
    for replica in distinct_replicas(workload, state):
        for claim in claims_of(workload, state, replica):
            if needs_class(claim, state):
                name = claim.storage_class or ""
                found.append(Reference("StorageClass", "storage_classes", "storageClassName", name, claim.name))
    return [each for each in {each[:4]: each for each in reversed(found)}.values() if not is_made_up(each.name)][::-1]


def foreign_classes(workload: Workload, own: ClusterState) -> list[Reference]:
    """The classes that the workload names and that are not among the objects of its own render."""
    return [
        each for each in class_references(workload, own) if each.name and each.name not in getattr(own, each.section)
    ]


def needs_class(claim: Claim, state: ClusterState) -> bool:
    """Whether only a StorageClass can give the claim a volume. A class name may also just pair it with a static one."""
    if claim.is_bound or claim.volume or claim.storage_class == "":
        return False
    key, name = f"{claim.namespace}/{claim.name}", claim.storage_class or ""
    return not any(
        volume.claim == key or (volume.storage_class == name and volume.phase in ("", "Available"))
        for volume in state.volumes.values()
    )


def missing_references(workload: Workload, state: ClusterState) -> Iterator[Reference]:
    if not (state.listed or state.gone):
        return
    for each in class_references(workload, state):
        has_default = not each.name and any(one.is_default for one in state.storage_classes.values())
        if not has_default and state.lacks(each.section, each.name):
            yield each
    for name in workload.claims:
        lacking = state.lacks("claims", f"{workload.namespace}/{name}")
        if lacking and not state.claims_named(workload.namespace, name) and not _is_made_by_stateful_set(name, state):
            yield Reference("PersistentVolumeClaim", "claims", "claimName", name)


def _is_made_by_stateful_set(name: str, state: ClusterState) -> bool:
    return any(
        name.startswith(f"{claim.name}-{each.name}-") for each in state.deployed for claim in each.claim_templates
    )
