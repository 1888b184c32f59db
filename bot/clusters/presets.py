"""A fresh cluster of each platform, for when its real nodes are not at hand."""

from collections.abc import Mapping

from bot.clusters.inventory import Declaration, Inventory
from bot.clusters.platforms import label_in, unnamed_pool
from bot.clusters.pools import auto_mode, provisioned
from bot.placement.cluster.nodes import Taint
from bot.placement.pod.constraints import Requirement
from bot.placement.pod.labels import CONTROL_PLANE, INSTANCE_TYPE

_K3S = label_in(INSTANCE_TYPE, ["k3s"])
# Which of these a server has depends on its version and its datastore.
_K3S_ROLES = tuple(Requirement(f"node-role.kubernetes.io/{role}", "In", ("true",)) for role in ("master", "etcd"))


def _preset(*pools: Declaration) -> Inventory:
    return Inventory(declarations=pools, knows_taints=False)


def _managed(platform: str, *maybe: str) -> Inventory:
    """A managed cluster: the provider runs the control plane, so no node has that role."""
    return _preset(Declaration("workers", platform, implied=unnamed_pool(platform), maybe=maybe))


PRESETS: Mapping[str, Inventory] = {
    "eks": _managed("eks", "eks.amazonaws.com/*"),
    "eks-auto": _preset(*auto_mode(["general-purpose", "system"])),
    "gke": _managed("gke"),
    "gke-autopilot": _preset(provisioned("gke-autopilot")),
    "aks": _managed("aks"),
    "k3s": _preset(
        Declaration("servers", "k3s", {CONTROL_PLANE: "true"}, implied=(*_K3S, *_K3S_ROLES)),
        Declaration("agents", "k3s", implied=_K3S),
    ),
    "kind": _preset(Declaration("kind-control-plane", "kind", {CONTROL_PLANE: ""}, machine=True)),
    "talos": _preset(
        Declaration("controlplane", "talos", {CONTROL_PLANE: ""}, (Taint(CONTROL_PLANE),)),
        Declaration("workers", "talos"),
    ),
}
