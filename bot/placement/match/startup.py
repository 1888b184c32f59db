"""The startup taints of a pool. Karpenter leaves them on a new node until some agent removes them."""

import re

from bot.placement.cluster.nodes import Cluster, Taint
from bot.placement.pod.labels import is_private_key
from bot.support.memo import memoized

# Such as `node.cilium.io/agent-not-ready`. The provider may install these agents.
_OF_ADD_ONS = re.compile(r"not-?ready$|uninitialized$", re.IGNORECASE)


@memoized
def without_agent(cluster: Cluster) -> list[tuple[str, Taint]]:
    """The startup taints that no workload of the repository tolerates, each with the name of its pool."""
    starting = [(pool.node.name, each) for pool, _ in cluster.pools for each in pool.startup_taints]
    deployed = cluster.state.deployed
    return [
        (name, taint)
        for name, taint in starting
        if taint.effect != "PreferNoSchedule"
        and not any(taint.tolerated_by(one) for each in deployed for one in each.placement.tolerations)
    ]


def needs_own_agent(taint: Taint) -> bool:
    return is_private_key(taint.key) and not _OF_ADD_ONS.search(taint.key)
