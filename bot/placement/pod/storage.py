"""Claims, volumes and storage classes, reduced to what decides which nodes can mount them."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.placement.pod import parsing
from bot.placement.pod.constraints import UNKNOWN, Term, holds_unknown
from bot.placement.pod.quantities import quantity
from bot.support.shapes import as_map, as_text

ONE_NODE, ONE_POD = "ReadWriteOnce", "ReadWriteOncePod"
NO_PROVISIONER = "kubernetes.io/no-provisioner"
# Drivers, and the classes usually named after them, that are not attached to a node, so that any node can mount them.
SHARED_DRIVER = re.compile(
    r"(?i)nfs|smb|cifs|ceph-?(fs|filesystem)|\befs|azure-?file|file\.csi|filestore|juicefs|gluster|s3"
)
# Those whose volumes stay on the node where they were made.
LOCAL_DRIVER = re.compile(r"(?i)local|host-?path|lvm|openebs-zfs|zfs\.csi|directpv|no-provisioner")


class Claim(NamedTuple):
    name: str
    namespace: str = ""
    storage_class: str | None = None  # None: the cluster's default. Empty: only a volume without a class
    access_modes: tuple[str, ...] = ()
    size: int = 0
    volume: str = ""  # the volume that it is bound to, or asks for by name
    selector: Term | None = None
    is_block: bool = False
    is_bound: bool = False
    modes_known: bool = True


class Volume(NamedTuple):
    name: str
    storage_class: str = ""
    access_modes: tuple[str, ...] = ()
    size: int = 0
    labels: Mapping[str, str] = MappingProxyType({})
    node_terms: tuple[Term, ...] | None = None  # its node affinity: one term must hold
    claim: str = ""  # `namespace/name` of the claim that holds or reserves it
    phase: str = ""
    is_block: bool = False
    driver: str = ""
    is_known: bool = True  # False: a part of it is unknown, so it may suit any claim


class StorageClass(NamedTuple):
    name: str
    provisioner: str = ""
    waits: bool = False  # WaitForFirstConsumer
    topologies: tuple[Term, ...] = ()  # where it can make volumes: one term must hold, or anywhere if there is none
    is_default: bool = False


def claim_of(name: str, namespace: str, spec: Mapping[str, Any], is_bound: bool = False) -> Claim:
    """The claim with this PersistentVolumeClaim spec. If part of the spec is unknown, so is its class."""
    named = spec.get("storageClassName")
    unknown = any(UNKNOWN in key for key in spec) or holds_unknown([spec.get("selector"), spec.get("volumeName")])
    return Claim(
        name,
        namespace,
        UNKNOWN if unknown else None if named is None else as_text(named),
        tuple(mode for mode in parsing.texts(spec.get("accessModes")) if UNKNOWN not in mode),
        quantity(as_map(spec, "resources", "requests").get("storage")) or 0,
        as_text(spec.get("volumeName")),
        parsing.label_selector(spec.get("selector")),
        spec.get("volumeMode") == "Block",
        is_bound,
        not holds_unknown(spec.get("accessModes")),
    )
