"""The classes and claims that a workload names, and which of them a cluster is known to lack."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.placement.cluster.pods import same_namespace
from bot.placement.cluster.state import BUILT_IN_PRIORITIES, ClusterState, keys_named
from bot.placement.pod.constraints import is_made_up
from bot.placement.pod.storage import Claim
from bot.placement.pod.workloads import Workload

_MAX_ORDINALS = 1000
_SHORTEST_NAME = 5  # of those that can be a near miss
_NAMESPACED = ("claims", "device_claims", "device_templates")


class Reference(NamedTuple):
    kind: str
    section: str  # the attribute of ClusterState that holds this kind
    field: str  # the manifest field that names it
    name: str  # empty for the default StorageClass
    claim: str = ""  # the claim that names it, if the pod does not

    def __str__(self) -> str:
        return f"{self.kind} `{self.name}`" if self.name else f"a default {self.kind}"

    def key(self, namespace: str) -> str:
        """The key of the object in the state, for a pod in that namespace."""
        return f"{namespace}/{self.name}" if self.section in _NAMESPACED else self.name

    def found_in(self, state: ClusterState, namespace: str) -> list[str]:
        """The keys of the objects that it may mean."""
        objects = getattr(state, self.section)
        if self.section in _NAMESPACED:
            return keys_named(objects, namespace, self.name)
        if not self.name:
            return [name for name, each in state.storage_classes.items() if each.is_default]
        return [self.name] if self.name in objects else []

    def others_in(self, state: ClusterState, namespace: str) -> list[str]:
        """The names that it could have had."""
        keys = list(getattr(state, self.section))
        if self.section in _NAMESPACED:
            return [name for scope, _, name in (key.partition("/") for key in keys) if scope == namespace]
        return [*keys, *BUILT_IN_PRIORITIES] if self.section == "priority_classes" else keys


class Suspicion(NamedTuple):
    """A reference that is probably missing, though the inventory does not list its kind."""

    reference: Reference
    meant: str = ""  # the repository's own object, which has nearly that name
    file: str = ""  # or the file that has the object, and that nothing deploys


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


def references(workload: Workload, state: ClusterState) -> list[Reference]:
    """All that must exist for the workload's pods to start."""
    resources = workload.resources
    claims = [
        *(Reference("PersistentVolumeClaim", "claims", "claimName", name) for name in workload.claims),
        *(
            Reference("ResourceClaimTemplate", "device_templates", "resourceClaimTemplateName", name)
            if name in resources.templates
            else Reference("ResourceClaim", "device_claims", "resourceClaimName", name)
            for name in resources.claims
        ),
    ]
    return class_references(workload, state) + claims


def _unresolved(workload: Workload, state: ClusterState) -> Iterator[Reference]:
    for each in references(workload, state):
        if not each.found_in(state, workload.namespace) and not stateful_set_of(each.name, workload.namespace, state):
            yield each


def missing_references(workload: Workload, state: ClusterState) -> Iterator[Reference]:
    if state.listed or state.gone:
        unresolved = _unresolved(workload, state)
        yield from (each for each in unresolved if state.lacks(each.section, each.key(workload.namespace)))


def suspicions(workload: Workload, state: ClusterState) -> Iterator[Suspicion]:
    """The references of unknown kinds that the repository itself shows to be slips."""
    namespace = workload.namespace
    for each in _unresolved(workload, state):
        if not each.name or is_made_up(each.key(namespace)) or state.lacks(each.section, each.key(namespace)):
            continue
        file = next(filter(None, (state.undeployed.get((each.section, each.key(at))) for at in (namespace, ""))), "")
        similar = (name for name in each.others_in(state, namespace) if _is_near_miss(each.name, name))
        # A claim that has its user belongs to another app, as `radarr` does beside `sonarr`.
        free = (name for name in similar if each.section != "claims" or not _is_mounted(name, workload, state))
        meant = "" if file else next(free, "") or _longer_or_shorter(each, workload, state)
        if (file or meant) and not _is_established(each, workload, state):
            yield Suspicion(each, meant, file)


def _longer_or_shorter(reference: Reference, workload: Workload, state: ClusterState) -> str:
    """For a claim that the change starts to mount, the repository's own whose name has some words more or fewer."""
    before = (each for each in state.former if each.identity == workload.identity)
    is_new = workload.identity in state.added and all(reference.name not in each.claims for each in before)
    names = reference.others_in(state, workload.namespace) if is_new and reference.section == "claims" else []
    related = (name for name in names if f"-{name}-" in f"-{reference.name}-" or f"-{reference.name}-" in f"-{name}-")
    # A second claim beside the app's own, such as its cache, may well be made by hand.
    return max((name for name in related if name not in workload.claims), key=len, default="")


def _is_near_miss(one: str, other: str) -> bool:
    """True if they differ in punctuation, or by one letter that is added, dropped, changed or swapped with the next."""
    first, second = (re.sub(r"[-_.]", "", each.lower()) for each in (one, other))
    start = _shared_start(first, second)
    end = _shared_start(first[start:][::-1], second[start:][::-1])
    ours, theirs = (each[start : len(each) - end] for each in (first, second))
    is_slip = max(len(ours), len(theirs)) <= 1 or (len(ours) == 2 and ours == theirs[::-1])
    # Siblings are told apart by a number or a last letter, as `pool-1` and `zone-b` are.
    is_sibling = re.search(r"[0-9]", ours + theirs) or (not end and re.search(r"-.$", f"{one}\n{other}", re.MULTILINE))
    return is_slip and not is_sibling and min(len(first), len(second)) >= _SHORTEST_NAME


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))


def _is_mounted(claim: str, workload: Workload, state: ClusterState) -> bool:
    return any(claim in each.claims and each.namespace == workload.namespace for each in state.deployed)


def _is_established(reference: Reference, workload: Workload, state: ClusterState) -> bool:
    """Whether another workload used the name before the change, so that something else must have made the object."""
    return any(
        (one.section, one.key(each.namespace)) == (reference.section, reference.key(workload.namespace))
        for each in state.at_base()
        if not each.is_same_as(workload)
        for one in references(each, state)
    )


def stateful_set_of(name: str, namespace: str, state: ClusterState) -> tuple[Workload, Claim] | None:
    """The deployed StatefulSet that makes a claim of this name, and that claim."""
    for each in state.deployed if name[-1:].isdigit() else ():
        for claim in each.claim_templates:
            if name.startswith(f"{claim.name}-{each.name}-") and same_namespace(namespace, each.namespace) is not False:
                return each, claim._replace(name=name, namespace=each.namespace)
    return None
