"""The words that the table and the page share."""

from collections import Counter
from collections.abc import Sequence

from bot.model.map import ClusterMap, Map, MapNode, Row, Standing
from bot.scheduling import between
from bot.support.words import code, counted, listed

STANDINGS = {
    Standing.LOSES_ALL: "nowhere to go",
    Standing.NO_NODE: "no node",
    Standing.MAY_LOSE_ALL: "may have nowhere to go",
    Standing.SHORT: "too few nodes",
    Standing.NOT_CHECKED: "not checked",
    Standing.PLACED: "",
}


def headline(found: Map) -> str:
    """Such as "1 workload has no node on `staging`; 2 sources not fully checked"."""
    drained = listed(code(node.name) for each in found.clusters for node in _nodes(each) if node.drained)
    parts = []
    if drained:
        lost = _having(found, Standing.LOSES_ALL, "nowhere to go")
        effects = listed(filter(None, (lost, _having(found, Standing.MAY_LOSE_ALL, "nowhere to go", "may have"))))
        parts.append(f"without {drained}, {effects or 'no workload that was checked loses its last node'}")
    parts += [
        _having(found, Standing.NO_NODE, "no node either way" if drained else "no node"),
        _having(found, Standing.SHORT, "too few nodes for all replicas"),
    ]
    rows = [row for each in found.clusters for row in each.rows]
    if not any(parts):
        parts.append("every workload that was checked has a node" if rows else "no workload to show")
    if unsure := sum(row.standing is Standing.NOT_CHECKED for row in rows):
        parts.append(f"{counted(unsure, 'workload')} not checked")
    if gaps := {skip.source for skip in found.skipped if skip.unchecked}:
        parts.append(f"{counted(len(gaps), 'source')} not fully checked")
    sentence = "; ".join(filter(None, parts))
    return sentence[0].upper() + sentence[1:]


def overview(cluster: ClusterMap) -> str:
    """Such as "12 workloads on 3 nodes and 1 pool"."""
    kinds = Counter("pool" if node.is_pool else "node" for node in _nodes(cluster))
    return f"{counted(len(cluster.rows), 'workload')} on {listed(counted(kinds[each], each) for each in sorted(kinds))}"


def title(column: Sequence[MapNode]) -> str:
    """Such as "nuc-1", or "nuc-1 +2" for three nodes."""
    return column[0].name + (f" +{len(column) - 1}" if len(column) > 1 else "")


def about(node: MapNode) -> str:
    """What there is to say of a node beside its name, or nothing."""
    return ", ".join(filter(None, ("drained" * node.drained, "a pool" * node.is_pool, node.room)))


def share(row: Row, cluster: ClusterMap) -> str:
    return f"{between(row.sure, row.fitting)} of {cluster.size}" + (
        f" (was {row.fitting_before})" if row.fitting_before else ""
    )


def origin(row: Row) -> str:
    return row.source + (f" with {listed(row.variants, 3)}" if row.variants else "")


def _nodes(cluster: ClusterMap) -> list[MapNode]:
    return [node for column in cluster.columns for node in column]


def _having(found: Map, standing: Standing, what: str, verb: str = "") -> str:
    clusters = [each.name for each in found.clusters for row in each.rows if row.standing is standing]
    if not clusters:
        return ""
    verb = verb or ("has" if len(clusters) == 1 else "have")
    return f"{counted(len(clusters), 'workload')} {verb} {what} on {listed(map(code, clusters))}"
