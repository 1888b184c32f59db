"""Nodes of a declared pool lack its declared labels or taints."""

from collections.abc import Iterator

from bot.model.review import Headline, Location, Severity
from bot.placement.cluster.nodes import Cluster, Node, Pool
from bot.placement.pod.constraints import Requirement
from bot.rules.base import CLUSTERS, Fault, Message, rule
from bot.support.words import code, counted, listed


@rule(
    "pool-drift",
    Severity.WARNING,
    remedy="Apply the declaration to the nodes, or replace them; then take a new snapshot.",
    on_clusters=True,
    headline=Headline(30, "node pool", "drifted from the declaration"),
)
def pool_drift(cluster: Cluster) -> Iterator[Fault]:
    for number, (pool, members) in enumerate(cluster.pools, 1):
        if pool.refused and not members and not cluster.private:
            yield _refusal(pool, cluster)
        drifted = {node.name: lacks for node in members if (lacks := _lacks(node, pool, cluster.knows_taints))}
        if not drifted:
            continue
        message: Message
        name, share = pool.node.name, f"{len(drifted)} of {counted(len(members), 'node')}"
        missing = listed((each for lacks in drifted.values() for each in lacks), 6)
        if cluster.private:
            name, message = (
                f"pool-{number}",
                (f"A pool's labels or taints are missing from {share} on ", CLUSTERS, "."),
            )
        elif pool.node.is_pool:
            nodes = listed(map(code, drifted))
            message = (f"The pool {code(name)} declares {missing}, missing from {share} on ", CLUSTERS, f": {nodes}.")
        else:
            message = (f"The node {code(name)} on ", CLUSTERS, f" is declared with {missing}, which it lacks.")
        yield Fault(None, name, message, Location(pool.path, pool.line) if pool.path else None, cluster.name)


def _refusal(pool: Pool, cluster: Cluster) -> Fault:
    """Without observed nodes, the drift that is certain unless someone has mended it by hand."""
    what = listed(f"the {'label' if isinstance(each, str) else 'taint'} {code(each)}" for each in pool.refused)
    message = (
        f"{code(pool.node.name)} on ",
        CLUSTERS,
        f" is declared with {what}, which the API server refuses from a Talos worker."
        " Unless that is set by hand with `kubectl`, the node lacks it.",
    )
    return Fault(None, pool.node.name, message, Location(pool.path, pool.line) if pool.path else None, cluster.name)


def _lacks(node: Node, pool: Pool, knows_taints: bool) -> list[str]:
    labels = (Requirement(key, "In", (value,)) for key, value in pool.labels.items())
    return [
        *(f"the label {code(each)}" for each in labels if node.meets(each) is False),
        *(f"the taint {code(each)}" for each in pool.taints if knows_taints and each not in node.taints),
    ]
