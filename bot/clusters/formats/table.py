"""The table of `kubectl get nodes --show-labels`."""

from bot.clusters.inventory import File, Inventory
from bot.placement.cluster.nodes import NOT_READY, Node


def read(file: File) -> Inventory | None:
    # A pasted table may follow the prompt that it was copied with.
    top = [row.split() for row in file.text[:2000].splitlines()]
    start = next((line for line, cells in enumerate(top, 1) if cells[:3] == ["NAME", "STATUS", "ROLES"]), None)
    if not start:
        return None
    if "LABELS" not in top[start - 1]:
        raise file.error("the table has no labels; write it with `kubectl get nodes -o yaml`", start)
    nodes = []
    for line, row in enumerate(file.text.splitlines()[start:], start + 1):
        if cells := row.split():
            pairs = [] if cells[-1] == "<none>" else [each.partition("=") for each in cells[-1].split(",")]
            if len(cells) < 5 or not all(equals for _, equals, _ in pairs):
                raise file.error("this row does not end in a node's labels; is the table cut short or wrapped?", line)
            status = cells[1].split(",")
            labels = {key: value for key, _, value in pairs}
            taints = () if "Ready" in status else (NOT_READY,)
            nodes.append(Node(cells[0], labels, taints, cordoned="SchedulingDisabled" in status))
    if not nodes:
        raise file.error("the table has no nodes", start)
    note = "Its inventory is a table, so no taints are known. `placement-bot snapshot` writes one that has them."
    return Inventory(tuple(nodes), knows_taints=False, notes=(note,))
