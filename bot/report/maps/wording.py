"""The words that the table and the page share."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from bot.model.map import ClusterMap, Map, MapNode, Row, Standing
from bot.scheduling import between
from bot.support.words import code, counted, listed

STANDINGS = {
    Standing.LOSES_ALL: "nowhere to go",
    Standing.LOSES_REPLICA: "loses a replica",
    Standing.MAY_LOSE_ALL: "may have nowhere to go",
    Standing.NO_NODE: "no node",
    Standing.SHORT: "too few nodes",
    Standing.ONE_NODE: "one node",
    Standing.NOT_CHECKED: "unknown",
    Standing.PLACED: "",
    Standing.IDLE: "no replicas",
}
# What the headline says of one workload with that standing, and of several.
_OF_A_DRAIN = {
    Standing.LOSES_ALL: ("has nowhere to go", "have nowhere to go"),
    Standing.LOSES_REPLICA: ("has a replica with nowhere to go", "have a replica with nowhere to go"),
    Standing.MAY_LOSE_ALL: ("may have nowhere to go", "may have nowhere to go"),
}
_AT_ANY_TIME = {
    Standing.NO_NODE: ("has no node{}", "have no node{}"),
    Standing.SHORT: ("has too few nodes for all replicas", "have too few nodes for all replicas"),
    Standing.ONE_NODE: ("has only one node", "have only one node"),
}


class Part(NamedTuple):
    """A clause of the headline."""

    text: str
    anchor: str = ""  # the id of what it is about, on the page


def headline(found: Map) -> list[Part]:
    """Such as "1 workload has no node on `staging`" and "2 sources not fully checked"."""
    drained = listed(code(node.name) for each in found.clusters for node in _nodes(each) if node.drained)
    parts = _having(found, _OF_A_DRAIN)
    if pods := sum(each.stranded_pods for each in found.clusters):
        verb = "has" if pods == 1 else "have"
        parts.append(
            Part(f"{counted(pods, 'running pod')} from outside the repository {verb} nowhere to go", "notices")
        )
    if drained:
        first, *rest = parts or [Part("no workload that was checked loses its last node")]
        parts = [first._replace(text=f"without {drained}, {first.text}"), *rest]
    parts += _having(found, _AT_ANY_TIME, " either way" * bool(drained))
    if not parts:
        has_rows = any(each.rows for each in found.clusters)
        parts.append(Part("every workload that was checked has a node" if has_rows else "no workload to show"))
    if found.skipped:
        parts.append(Part(f"{counted(len(found.not_checked), 'source')} not fully checked", "not-checked"))
    return [parts[0]._replace(text=parts[0].text[0].upper() + parts[0].text[1:]), *parts[1:]]


def anchors(found: Map) -> dict[int, str]:
    """The id on the page of the first row with each standing, by the row's `id()`."""
    first = {row.standing: row for each in reversed(found.clusters) for row in reversed(each.rows)}
    return {id(row): standing.name.lower() for standing, row in first.items()}


def overview(cluster: ClusterMap) -> str:
    """Such as "12 workloads on 3 nodes and 1 pool"."""
    kinds = Counter("pool" if node.is_pool else "node" for node in _nodes(cluster))
    return f"{counted(len(cluster.rows), 'workload')} on {listed(counted(kinds[each], each) for each in sorted(kinds))}"


def age(cluster: ClusterMap) -> str:
    """A sentence on how old the snapshot is, or nothing for declared nodes."""
    if cluster.taken is None:
        return ""
    days = (datetime.now(UTC).date() - cluster.taken).days
    return (
        f"The snapshot is {counted(days, 'day')} old, of {cluster.taken}." if days > 0 else "The snapshot is of today."
    )


def title(column: Sequence[MapNode], cluster: ClusterMap) -> str:
    """Such as "nuc-1", "workers (3 nodes)", "workers (2 of 3)" or "burst (up to 5 nodes)"."""
    first, pool = column[0], column[0].pool
    if len(column) == 1:
        size = "any number of nodes" if first.most is None else f"up to {counted(first.most, 'node')}"
        return f"{first.name} ({size})" if first.is_pool else first.name
    noun = "pool" if first.is_pool else "node"
    if not pool or any(each.pool != pool for each in column):
        return f"{first.name}… ({counted(len(column), noun)})"
    whole = sum(each.pool == pool and each.is_pool == first.is_pool for each in _nodes(cluster))
    return f"{pool} ({counted(whole, noun) if whole == len(column) else f'{len(column)} of {whole}'})"


def about(node: MapNode, column: Sequence[MapNode]) -> str:
    """What there is to say of a node beside its name and its column's title, or nothing."""
    pool = f"in {node.pool}" if len(column) == 1 and node.pool not in ("", node.name) else ""
    return ", ".join(filter(None, (pool, "drained" * node.drained, node.room)))


def share(row: Row, cluster: ClusterMap) -> str:
    was = f" (was {row.fitting_before})" if row.fitting_before else ""
    return f"{between(row.sure, row.fitting)} of {cluster.size}{was}"


def remark(row: Row) -> tuple[str, str]:
    """The words for the row's standing, and the reason."""
    return STANDINGS[row.standing] or ("in part unknown" if row.remark else ""), row.remark


def origin(row: Row) -> str:
    return row.source + (f" with {listed(row.variants, 3)}" if row.variants else "")


def _nodes(cluster: ClusterMap) -> list[MapNode]:
    return [node for column in cluster.columns for node in column]


def _having(found: Map, effects: dict[Standing, tuple[str, str]], also: str = "") -> list[Part]:
    parts = []
    for standing, words in effects.items():
        if clusters := [each.name for each in found.clusters for row in each.rows if row.standing is standing]:
            effect = words[len(clusters) > 1].format(also)
            text = f"{counted(len(clusters), 'workload')} {effect} on {listed(map(code, clusters))}"
            parts.append(Part(text, standing.name.lower()))
    return parts
