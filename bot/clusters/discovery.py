"""Find the inventories of a repository, and guess which of them describe one cluster."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

from bot.clusters import autoscalers
from bot.clusters.ansible import Hosts, project_of
from bot.clusters.assembly import assemble
from bot.clusters.formats import read_inventories, read_inventory
from bot.clusters.formats.talos import is_resolved
from bot.clusters.formats.talos_layers import TalosLayer, is_layer
from bot.clusters.inventory import File, Inventory, files_below, merged
from bot.clusters.nomad.discovery import find_inventories
from bot.clusters.terraform.code import is_code, read_code
from bot.clusters.terraform.discovery import clusters_in
from bot.git import Tree
from bot.git.tree import is_within
from bot.placement.cluster.nodes import Cluster
from bot.placement.pod.constraints import HOSTNAME, Requirement
from bot.placement.pod.labels import CONTROL_PLANE
from bot.render.manifests.files import text_of
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text

_CANDIDATE = re.compile(
    r"\.(ya?ml|json|tfstate|tf|tofu|txt|ini|j2|tf?t?m?pl)$|(^|/)(hosts|inventory|inventor\w+/[^./]+)$"
)
_EXCLUDED = re.compile(
    r"(?i)(^|/)([._]?(tests?|testdata|fixtures|examples?|samples?|docs?|archived?|old)|node_modules|vendor|molecule"
    r"|roles|\.\w+)/|values|[-_.](example|sample)\b"
)
_MARKS = re.compile(
    r"""kind"?: *"?(Node|\w*ControlPlane|MachineDeployment)|eksctl\.io/"""
    r"""|(?m:^(nodes|pools|machine|\s+hosts):|^NAME +STATUS|^\[[-\w]+\])"""
    r"""|"(format|terraform)_version\""""
)
# The settings that make a Talos patch matter for placement.
_PLACES_NODE = re.compile(
    r"nodeLabels|nodeTaints|node-labels|(?i:register-?with)|allowSchedulingOn|KubeNodeConfig|\bhostname:"
    r"""|\btype: *["']?(controlplane|worker|init)\b|(?m:^version: *v1alpha1)"""
)
_LAYER_FOLDERS = re.compile(
    r"(?i)(^|/)(nodes?(/[^/]+)?|patch(es)?(/[^/]+)?|control[-_]?planes?|workers?|all|global|common|base|templates)$"
)
_GENERIC = re.compile(
    r"(?i)(node|pool|inventor|snapshot|terraform|tofu|state|talconfig|talos|topf|omni|template|cluster|infra|karpenter"
    r"|ansible|hosts|metal|provision|bootstrap|machine|config|k3s$)[-\w]*"
)


@dataclass
class Found:
    name: str
    nodes: list[str] = field(default_factory=list)  # the paths of observed nodes
    pools: list[str] = field(default_factory=list)
    inventories: list[Inventory] = field(default_factory=list)
    is_partial: bool = True  # it is only NodePools. Karpenter itself runs on nodes that none of them declares
    paths: list[str] = field(default_factory=list)  # the folders of what it runs, where its kind tells that
    is_layered: bool = False  # it is put together from Talos files, and no file lists its machines
    is_shared: bool = False  # it is Terraform code from which each environment may be made

    @property
    def has_gaps(self) -> bool:
        """Whether it may have more nodes. A patch, to a Talos config or to a Node, exists only where one is needed."""
        if any(each.platform == "cluster-api" for one in self.inventories for each in one.declarations):
            return True  # the repository may be that of the cluster which manages this one
        if not (self.is_layered or self.nodes) or not self.inventories:
            return False
        cluster = assemble(self.name, self.inventories)
        nodes = cluster.nodes if isinstance(cluster, Cluster) else ()
        if self.nodes:
            return any(each.meets(Requirement(HOSTNAME, "Exists")) is False for each in nodes)
        return len(nodes) < 2 or all(each.meets(Requirement(CONTROL_PLANE, "Exists")) is False for each in nodes)

    def has_nodes_of(self, pools: Inventory) -> bool:
        cluster = assemble(self.name, [*self.inventories, pools])
        return isinstance(cluster, Cluster) and any(members for _, members in cluster.pools)


class _Candidate(NamedTuple):
    name: str
    files: Sequence[File]
    inventory: Inventory
    is_partial: bool = False
    is_layered: bool = False
    is_shared: bool = False

    @property
    def is_talos(self) -> bool:
        return any(each.platform == "talos" for each in self.inventory.declarations)


def find_clusters(tree: Tree) -> list[Found]:
    clusters: dict[str, Found] = {}
    for name, files, inventory, is_partial, is_layered, is_shared in sorted(
        _candidates(tree), key=lambda each: not each.inventory.nodes
    ):
        if not inventory.nodes:
            name = next((each.name for each in clusters.values() if each.nodes and each.has_nodes_of(inventory)), name)
        found = clusters.setdefault(name, Found(name))
        (found.nodes if inventory.nodes else found.pools).extend(file.path for file in files)
        found.inventories.append(inventory)
        found.is_partial &= is_partial
        found.is_layered |= is_layered
        found.is_shared |= is_shared
    return list(clusters.values())


def find_nomad_clusters(tree: Tree, taken: Collection[str]) -> list[Found]:
    """A cluster for each name that files of node objects suggest. Agent files are all taken to be of one."""
    observed, agents = find_inventories(tree)
    clusters: dict[str, Found] = {}

    def named(name: str) -> Found:
        name = f"{name}-nomad" if name in taken else name
        return clusters.setdefault(name, Found(name, is_partial=False))

    for path in observed:
        named(_name(path.partition("nodes/")[0])).nodes.append(path)
    if agents and len(clusters) < 2:
        (next(iter(clusters.values()), None) or named("home")).pools.extend(agents)
    return list(clusters.values())


def _candidates(tree: Tree) -> list[_Candidate]:
    """The inventories that can be read. Of those that describe the same machines, only the most telling."""
    whole: list[_Candidate] = []
    hosts: list[_Candidate] = []
    layers: dict[str, list[File]] = {}
    files = list(_files(tree))
    for file in (each for each in files if not is_code(each)):
        with suppress(FileError):
            if is_layer(file):
                if _PLACES_NODE.search(file.text) or TalosLayer(file).stem_is_role:
                    layers.setdefault(_root_of_layers(file.folder), []).append(file)
            elif _MARKS.search(file.text) and not re.search(r"(^|/)(templates|patches)/", file.path):
                found = read_inventory(file)
                if is_ansible := bool(Hosts(file).own):
                    hosts += [_Candidate(_name(file.path), [file], found)] * _runs_kubernetes(tree, file)
                if not is_ansible and (found.nodes or found.declarations):
                    whole.append(_single(file, found))
    # Talos files beside a talconfig.yaml or the like are its patches, or were generated from it.
    named = [each.files[0].folder for each in whole if each.is_talos and _stated_name(each.files[0])]
    whole = [each for each in whole if not (named and each.is_talos) or _stated_name(each.files[0])]
    for root, own in layers.items():
        if any(is_within(root, each) or is_within(each, root) for each in named):
            continue
        with suppress(FileError):
            whole.append(_Candidate(_name(f"{root}/"), own, merged(read_inventories(own)), is_layered=True))
    # A state or a snapshot of the same cloud says more than its code.
    platforms = {one.platform for each in whole if not each.is_partial for one in each.inventory.declarations}
    for name, own, is_shared in clusters_in(filter(is_code, files)):
        code = read_code(own)
        if platforms.isdisjoint(each.platform for each in code.declarations):
            whole.append(_Candidate(name, own, code, is_shared=is_shared))
    # Ansible also installs Talos, or keeps the inventory of a cluster that has moved to it.
    taken = {each.name for each in whole if not each.inventory.nodes and not each.is_partial}
    machines = {one.name for each in whole for one in each.inventory.declarations}
    return whole + [
        each
        for each in hosts
        if not (each.name in taken or (taken and each.name == "home"))
        and machines.isdisjoint(one.name for one in each.inventory.declarations)
    ]


def _files(tree: Tree) -> Iterator[File]:
    for path in sorted(tree.files):
        if _CANDIDATE.search(path) and not _EXCLUDED.search(re.sub(r"\b(clusters|environments|envs)/test/", "", path)):
            with suppress(FileError):
                yield File(path, tree.read, partial(files_below, tree))


def _single(file: File, inventory: Inventory) -> _Candidate:
    is_partial = not inventory.nodes and any(raw["kind"] in autoscalers.KINDS for raw in file.objects)
    name = (_own_folder(file.path) or _slug(_stated_name(file))) if not inventory.nodes else ""
    return _Candidate(name or _name(f"{file.folder}/" if is_partial else file.path), [file], inventory, is_partial)


def _stated_name(file: File) -> str:
    """The cluster's name in a talconfig.yaml, a topf.yaml, an Omni template, or a file of eksctl or Cluster API."""
    omni = (each.get("name") for each in as_maps(file.documents) if each.get("kind") == "Cluster")
    eksctl = (as_map(raw, "metadata").get("name") for raw in file.objects if raw["kind"] == "ClusterConfig")
    machines = (as_map(raw, "spec").get("clusterName") for raw in file.objects if raw["kind"] == "MachineDeployment")
    return as_text(as_map(file.first).get("clusterName") or next(filter(None, chain(omni, eksctl, machines)), ""))


def _runs_kubernetes(tree: Tree, inventory: File) -> bool:
    """Whether the Ansible project of an inventory speaks of Kubernetes. Any project may have `servers` or `nodes`."""
    project = project_of(inventory)
    paths = files_below(tree, project) if project else [inventory.path]
    words = [inventory.text, *paths, *(text_of(tree, each) for each in paths if "_vars/" in each)]
    return any(re.search(r"(?i)k3s|rke2|k8s|kube", each) for each in words)


def _root_of_layers(folder: str) -> str:
    shorter = _LAYER_FOLDERS.sub("", folder)
    return folder if shorter == folder else _root_of_layers(shorter)


def _own_folder(path: str) -> str:
    """NAME in `clusters/NAME/` or `kubernetes/NAME/`. The cluster's sources lie there too, so it names the cluster."""
    found = re.match(r"(clusters|kubernetes)/([-\w]+)/", path)
    is_a_name = found and (not _GENERIC.fullmatch(found[2]) or found[2].endswith("-cluster"))
    return found[2] if found and is_a_name else ""


def _name(path: str) -> str:
    """A cluster name from the file's name, or from the nearest folder whose name is less generic than "nodes"."""
    parts = re.sub(r"\.\w+$", "", path).split("/")
    names = (_slug(re.sub(r"[-_.](nodes|pools)$|^(nodes|pools)[-_.]", "", part)) for part in reversed(parts))
    return next((name for name in names if name and not _GENERIC.fullmatch(name)), "home")


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") if is_resolved(name) else ""
