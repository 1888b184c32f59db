"""NodePools, ComputeClasses and the cluster autoscaler's status, which may share a file with the nodes."""

from bot.clusters import autoscalers
from bot.clusters.formats.kubectl import inventory_of
from bot.clusters.inventory import File, Inventory


def read(file: File) -> Inventory | None:
    nodes = inventory_of(file.objects).nodes if autoscalers.STATUS in file.text else ()
    found = tuple(
        each._replace(line=file.line_of_name(each.name)) for each in autoscalers.declarations(file.objects, nodes)
    )
    return Inventory(declarations=found) if found else None
