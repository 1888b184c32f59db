"""Sort a cluster's nodes into the columns of a map: nodes that every workload treats alike share one."""

from collections.abc import Iterable, Sequence

from bot.scheduling import Nodes, first

MOST_COLUMNS = 16


def columns_of(everything: Nodes, distinctions: Sequence[Iterable[Nodes]]) -> list[Nodes]:
    """The nodes, split by each set of each kind of distinction. The kinds come in the order of their weight.

    A split that would make too many columns is left out, so a column may hold nodes that differ.
    """
    columns = [everything] if everything else []

    def smaller_side(nodes: Nodes) -> tuple[int, Nodes]:
        return min(nodes.bit_count(), (everything & ~nodes).bit_count()), nodes

    for kind in distinctions:
        # Large groups are told apart before single nodes are.
        for nodes in sorted(set(kind), key=smaller_side, reverse=True):
            split = [part for column in columns for part in (column & nodes, column & ~nodes) if part]
            columns = split if len(split) <= MOST_COLUMNS else columns
    return sorted(columns, key=first)
