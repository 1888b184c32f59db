"""`--without`: the clusters without some nodes, and what that does to the workloads."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.model.review import Review, Severity, Status
from bot.review.run import judge
from bot.review.select.revisions import Revisions
from bot.review.select.scope import select
from bot.review.select.sides import Side
from bot.review.state.clusters import with_cluster_state
from bot.schedulers import SCHEDULERS
from bot.support.errors import UserError
from bot.support.words import code, listed, nearest

NO_INVENTORY = (
    "no cluster has an inventory. `placement-bot init` finds declared nodes, and `placement-bot snapshot` records live "
    "ones; --context reads a running cluster"
)


class Drained(NamedTuple):
    side: Side
    notices: tuple[str, ...]  # what becomes of the nodes' own pods
    stranded_pods: Mapping[str, int]  # by cluster: those that the repository does not deploy and that find no node


def nodes_named(side: Side, names: Sequence[str]) -> dict[str, set[str]]:
    """The nodes by cluster. A name is a node's or a pool's. Without a cluster, it counts in each that has it."""
    if names and not side.clusters:
        raise UserError(f"--without: {NO_INVENTORY}")
    everything = [
        (each.name, called, node.name)
        for each in side.clusters
        for node in SCHEDULERS[each.scheduler].nodes(each)
        for called in filter(None, (node.name, node.pool))
    ]
    found: dict[str, set[str]] = {}
    for name in names:
        matches = [(cluster, node) for cluster, called, node in everything if name in (called, f"{cluster}/{called}")]
        if not matches:
            known = [f"{cluster}/{called}" if "/" in name else called for cluster, called, _ in everything]
            guess = nearest(name, known)
            hint = f'did you mean "{guess}"?' if guess else f"there are {listed(known, 8)}"
            raise UserError(f'--without: no inventory has a node "{name}"; {hint}')
        for cluster, node in matches:
            found.setdefault(cluster, set()).add(node)
    return found


def without_nodes(side: Side, nodes: dict[str, set[str]]) -> Drained:
    clusters, notices, stranded = [], [], {}
    for cluster in side.clusters:
        if names := nodes.get(cluster.name):
            cluster, outcome, stranded[cluster.name] = SCHEDULERS[cluster.scheduler].drain(cluster, names)
            notices.append(f"{code(cluster.name)} without {listed(map(code, sorted(names)), 8)}: {outcome}.")
            clusters.append(cluster)
    return Drained(side.with_clusters(clusters), tuple(notices), stranded)


def review_of_drain(revisions: Revisions, names: Sequence[str]) -> Review:
    """The audit without those nodes, compared with the one with them."""
    scope = select(revisions)
    nodes = nodes_named(scope.sides.head, names)
    scope = with_cluster_state(scope)
    drained = without_nodes(scope.sides.head, nodes)
    sides = scope.sides._replace(base=scope.sides.head, head=drained.side)
    pairs = [pair._replace(before=pair.after, touched=False) for pair in scope.pairs]
    review = judge(scope._replace(sides=sides, pairs=pairs), patches_for=())
    # A fault is not mended by losing the node on which it shows.
    findings = (each for each in review.findings if each.status is not Status.RESOLVED)
    return review._replace(
        findings=tuple(each for each in findings if each.status is Status.EXISTING or each.severity > Severity.NOTE),
        notices=(*review.notices, *drained.notices),
    )
