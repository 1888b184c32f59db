"""One file per inventory format. Its `read(file)` gives an Inventory, or None for a file of another format."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module

from bot.clusters.documents import DuplicateKey
from bot.clusters.formats import k3s_ansible, table, talos_layers
from bot.clusters.inventory import File, Inventory, merged
from bot.clusters.nomad import read_clients
from bot.clusters.taints import BadEntry
from bot.clusters.terraform.code import is_code, read_code
from bot.support.errors import FileError

_KNOWN = (
    "`kubectl get nodes -o yaml`, a snapshot, Talos configs, a talconfig.yaml, an Omni cluster template, "
    "an Ansible inventory with servers or agents, Terraform code or state, Karpenter NodePools, "
    "an eksctl ClusterConfig, Cluster API's MachineDeployments, "
    "or Nomad's node objects or agent files"
)


def read_inventories(files: Sequence[File]) -> list[Inventory]:
    """The inventories in the files of one cluster. Talos configs that are layers of each other make one."""
    if for_nomad := [each for each in files if each.is_for_nomad]:
        return [read_clients(for_nomad), *read_inventories([each for each in files if each not in for_nomad])]
    if code := list(filter(is_code, files)):
        return [read_code(code), *read_inventories([each for each in files if each not in code])]
    layers = list(filter(talos_layers.is_layer, files))
    if talos_layers.are_whole(layers):
        return list(map(read_inventory, files))
    return [*(read_inventory(each) for each in files if each not in layers), talos_layers.read_layers(layers)]


def read_inventory(file: File) -> Inventory:
    """Everything that any format finds in the file. Nodes, NodePools and other objects may share one file."""
    if not file.text.strip():
        raise file.error("the file is empty; the command that wrote it may have failed")
    # The formats that need not be YAML go first.
    if first := table.read(file) or k3s_ansible.read(file):
        return _from(file, first)
    try:
        _ = file.documents
    except DuplicateKey:
        raise
    except FileError as error:
        raise file.error(f"{error.cause}; is the file cut short, or no inventory?", error.line) from None
    try:
        found = [import_module(f"{__name__}.{module.name}").read(file) for module in pkgutil.iter_modules(__path__)]
    except BadEntry as error:
        raise file.error(str(error)) from None
    parts: list[Inventory] = list(filter(None, found))
    if not parts:
        raise file.error(f"not an inventory; give {_KNOWN}")
    return _from(file, merged(parts))


def _from(file: File, whole: Inventory) -> Inventory:
    return whole._replace(declarations=tuple(each._replace(path=file.path) for each in whole.declarations))
