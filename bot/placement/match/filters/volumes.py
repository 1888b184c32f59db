"""VolumeBinding, VolumeZone and VolumeRestrictions: the nodes on which a pod's claims can be mounted."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bot.placement.cluster.index import Index
from bot.placement.cluster.pods import OtherPods
from bot.placement.cluster.references import claims_of, distinct_replicas, needs_class
from bot.placement.cluster.state import ClusterState
from bot.placement.match.filters import Reason, Refusal
from bot.placement.pod.constraints import UNKNOWN, Requirement, is_made_up, selects
from bot.placement.pod.labels import COMPUTE_TYPE, DEPRECATED, VOLUME_ZONE_KEYS
from bot.placement.pod.storage import NO_PROVISIONER, ONE_POD, Claim, Volume
from bot.placement.pod.workloads import Workload
from bot.scheduling import Nodes

# The nodes that can mount a provisioner's volumes, by the EKS guide.
_EBS = (Requirement(COMPUTE_TYPE, "NotIn", ("auto", "fargate")),)
_PROVISIONERS = {
    "ebs.csi.aws.com": _EBS,
    "kubernetes.io/aws-ebs": _EBS,
    "ebs.csi.eks.amazonaws.com": (Requirement(COMPUTE_TYPE, "In", ("auto",)),),
}


class Binding(NamedTuple):
    """Where a claim can be mounted."""

    claim: Claim
    nodes: Nodes
    has_volume: bool = False  # otherwise it still waits for one
    picks: tuple[tuple[str, Nodes], ...] = ()  # the free volumes that it would take, each with the nodes where it would


def refusals(workload: Workload, state: ClusterState, index: Index) -> Iterator[Refusal]:
    """The nodes that no replica can use. The replicas of a StatefulSet have claims of their own."""
    each_replica = [bind(claims_of(workload, state, at), state, index) for at in distinct_replicas(workload, state)]
    usable = 0
    for bindings in each_replica:
        usable |= common_nodes(bindings, index)
    for claim, nodes, has_volume, _ in each_replica[0]:
        which = f"claim `{claim.name}`" if claim.name else "its own claim"
        clause = f"cannot reach the volume of {which}" if has_volume else f"cannot get a volume for {which}"
        yield Refusal(Reason.VOLUME, index.all & ~nodes & ~usable, clause, subject=claim.name or "volume")


def in_use(workload: Workload, state: ClusterState, index: Index, others: OtherPods) -> Iterator[Refusal]:
    for claim in claims_of(workload, state):
        users = others.lookup.by_claim.get(claim.name, ()) if ONE_POD in claim.access_modes else ()
        if any(pod.namespace == claim.namespace for pod, _ in others.among(users, bool)):
            clause = f"cannot mount the {ONE_POD} claim `{claim.name}`, which another pod uses"
            yield Refusal(Reason.VOLUME_IN_USE, index.all, clause, subject=claim.name)


def common_nodes(bindings: Sequence[Binding], index: Index) -> Nodes:
    nodes = index.all
    for each in bindings:
        nodes &= each.nodes
    return nodes


def bind(claims: Sequence[Claim], state: ClusterState, index: Index, taken: Collection[str] = ()) -> list[Binding]:
    """The bindings of one pod's claims. On each node, the smallest claim takes the smallest free volume first."""
    used: dict[str, Nodes] = defaultdict(int, dict.fromkeys(taken, index.all))
    bindings = []
    for claim in sorted(claims, key=lambda each: each.size):
        if volume := volume_of(claim, state):
            bindings.append(Binding(claim, _reach(volume, index) & _in_zone(volume, index), has_volume=True))
            continue
        nodes, picks = 0, []
        for volume in sorted((each for each in state.volumes.values() if _suits(each, claim, state)), key=_size):
            if here := _reach(volume, index) & ~used[volume.name] & ~nodes:
                picks.append((volume.name, here))
                used[volume.name] |= here
                nodes |= here
        bindings.append(Binding(claim, nodes | _new_volume(claim, state, index), picks=tuple(picks)))
    return bindings


def volume_of(claim: Claim, state: ClusterState) -> Volume | None:
    """The known volume that the claim is bound to, or that is reserved for it."""
    if claim.volume:
        return state.volumes.get(claim.volume)
    key = f"{claim.namespace}/{claim.name}"
    return next((each for each in state.volumes.values() if each.claim == key and each.phase != "Released"), None)


def _size(volume: Volume) -> int:
    return volume.size


def _reach(volume: Volume, index: Index) -> Nodes:
    return index.all if volume.node_terms is None else index.meeting_any(volume.node_terms)


def _in_zone(volume: Volume, index: Index) -> Nodes:
    """The nodes that the volume's zone and region labels allow. A node with no such label at all is allowed."""
    nodes = index.all
    for key in VOLUME_ZONE_KEYS:
        if key in volume.labels and UNKNOWN not in volume.labels[key]:
            values = tuple(volume.labels[key].split("__"))
            by_new_name = (Requirement(key, "DoesNotExist"), Requirement(DEPRECATED.get(key, key), "In", values))
            nodes &= index.meeting_any(((Requirement(key, "In", values),), by_new_name))
    return nodes | index.meeting_all(tuple(Requirement(key, "DoesNotExist") for key in VOLUME_ZONE_KEYS))


def _suits(volume: Volume, claim: Claim, state: ClusterState) -> bool:
    # Where the claim's real name is unknown, any bound volume may already be its own.
    may_be_own = not claim.name or not claim.namespace or is_made_up(claim.namespace + claim.name)
    if not may_be_own and (volume.claim or volume.phase not in ("", "Available")):
        return False
    storage_class = state.class_of(claim)
    return not volume.is_known or (
        volume.storage_class == (storage_class.name if storage_class else claim.storage_class or "")
        and (volume.size >= claim.size or not volume.size)
        and volume.is_block == claim.is_block
        and set(claim.access_modes) <= set(volume.access_modes)
        and (claim.selector is None or volume.phase == "Bound" or selects(claim.selector, volume.labels))
    )


def _new_volume(claim: Claim, state: ClusterState, index: Index) -> Nodes:
    """The nodes for which the claim's class can make a volume, or all if a volume that is not known may serve it."""
    storage_class = state.class_of(claim)
    if claim.is_bound or claim.volume or is_made_up(claim.storage_class or ""):
        return index.all
    if storage_class and storage_class.provisioner != NO_PROVISIONER:
        nodes = index.meeting_all(_PROVISIONERS.get(storage_class.provisioner, ()))
        return nodes & index.meeting_any(storage_class.topologies or [()], empty_holds=True)
    is_static = storage_class or claim.storage_class == ""
    has_no_class = claim.storage_class and state.lacks("storage_classes", claim.storage_class)
    # A missing class that no volume stands in for is a missing reference, which is reported as such.
    if is_static or (has_no_class and not needs_class(claim, state)):
        return 0 if "volumes" in state.listed else index.all
    return index.all
