"""One file per inventory format. Its `read(file)` gives an Inventory, or None for a file of another format."""

import pkgutil
from importlib import import_module

from bot.clusters.formats import table
from bot.clusters.inventory import File, Inventory, merged
from bot.clusters.taints import BadEntry
from bot.support.errors import FileError

_KNOWN = "`kubectl get nodes -o yaml`, a talconfig.yaml, Terraform state, Karpenter NodePools or a snapshot"


def read_inventory(file: File) -> Inventory:
    """Everything that any format finds in the file. Nodes, NodePools and other objects may share one file."""
    if not file.text.strip():
        raise file.error("the file is empty; the command that wrote it may have failed")
    # The one format that is not YAML goes first.
    if observed := table.read(file):
        return observed
    try:
        _ = file.documents
    except FileError as error:
        raise file.error(f"{error.cause}; is the file cut short, or no inventory?", error.line) from None
    try:
        found = [import_module(f"{__name__}.{module.name}").read(file) for module in pkgutil.iter_modules(__path__)]
    except BadEntry as error:
        raise file.error(str(error)) from None
    parts: list[Inventory] = list(filter(None, found))
    if not parts:
        raise file.error(f"not an inventory; give {_KNOWN}")
    whole = merged(parts)
    return whole._replace(declarations=tuple(each._replace(path=file.path) for each in whole.declarations))
