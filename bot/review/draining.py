"""`--without`: the clusters without some nodes, and what that does to the workloads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.model.review import Review, Severity, Skip, Status
from bot.placement.drain import Drain, drain, local_claims_at_risk
from bot.placement.nodes import Cluster
from bot.placement.workloads import Workload
from bot.review.cluster_state import with_cluster_state
from bot.review.run import judged
from bot.review.scope import Scope
from bot.review.sides import Side
from bot.support.errors import UserError
from bot.support.words import code, counted, listed, nearest

NO_INVENTORY = (
    "no cluster has an inventory. `placement-bot init` finds declared nodes, and `placement-bot snapshot` records live "
    "ones; --context reads a running cluster"
)


class Drained(NamedTuple):
    side: Side
    notices: tuple[str, ...]  # what becomes of the nodes' own pods


def nodes_named(side: Side, names: Sequence[str]) -> dict[str, set[str]]:
    """The nodes by cluster. A name without a cluster stands for that node in each cluster that has one."""
    if names and not side.clusters:
        raise UserError(f"--without: {NO_INVENTORY}")
    everything = [(each.name, node.name) for each in side.clusters for node in each.nodes]
    found: dict[str, set[str]] = {}
    for name in names:
        matches = [(cluster, node) for cluster, node in everything if name in (node, f"{cluster}/{node}")]
        if not matches:
            known = [f"{cluster}/{node}" if "/" in name else node for cluster, node in everything]
            guess = nearest(name, known)
            hint = f'did you mean "{guess}"?' if guess else f"there are {listed(known, 8)}"
            raise UserError(f'--without: no inventory has a node "{name}"; {hint}')
        for cluster, node in matches:
            found.setdefault(cluster, set()).add(node)
    return found


def without_nodes(side: Side, nodes: dict[str, set[str]]) -> Drained:
    drains = {each.name: drain(each, nodes[each.name]) for each in side.clusters if each.name in nodes}
    clusters = tuple(drains[each.name].cluster if each.name in drains else each for each in side.clusters)
    return Drained(replace(side, clusters=clusters), tuple(_notice(each, nodes[name]) for name, each in drains.items()))


def local_data(workload: Workload, cluster: Cluster) -> str:
    """A clause on the workload's claims that may be lost with a drained node, or nothing."""
    claims = listed(code(each.name) for each in local_claims_at_risk(workload, cluster))
    return claims and f"the volume of {claims} is on one node's own disk, and the inventory does not tell which"


def review_of_drain(scope: Scope, names: Sequence[str]) -> Review:
    """The audit without those nodes, compared with the one with them."""
    nodes = nodes_named(scope.sides.head, names)
    pairs = with_cluster_state(scope, scope.pairs())
    drained = without_nodes(scope.sides.head, nodes)
    scope.sides = replace(scope.sides, base=scope.sides.head, head=drained.side)
    review = judged(scope, [pair._replace(before=pair.after, touched=False) for pair in pairs], patches_for=())
    # A fault is not mended by losing the node on which it shows.
    findings = (each for each in review.findings if each.status is not Status.RESOLVED)
    return review._replace(
        findings=tuple(each for each in findings if each.status is Status.EXISTING or each.severity > Severity.NOTE),
        skipped=(*review.skipped, *_unknown_volumes(drained.side)),
        notices=(*review.notices, *drained.notices),
    )


def _unknown_volumes(side: Side) -> Iterator[Skip]:
    for cluster in side.clusters:
        for workload in cluster.state.deployed:
            if doubt := local_data(workload, cluster):
                yield Skip(str(workload), f"on {code(cluster.name)}, {doubt}")


def _notice(done: Drain, names: set[str]) -> str:
    cluster, evicted = done.cluster, len(done.moved) + len(done.pending)
    opening = f"{code(cluster.name)} without {listed(map(code, sorted(names)), 8)}"
    if "pods" not in cluster.state.listed:
        return f"{opening}: its inventory lists no running pods, so the room for those that must move is not checked."
    moving = f"{opening}: {counted(evicted, 'running pod')} must move"
    if pods := listed((code(f"{pod.namespace}/{pod.name}") for pod in done.pending), 12):
        return f"{moving}, and no node is left for {len(done.pending)}: {pods}."
    return f"{moving}, and each finds room." if evicted else f"{opening}: no running pod has to move."
