"""A bound variant tolerates a private taint that its cluster does not have."""

import re
from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Severity
from bot.placement.cluster.index import index_of
from bot.placement.cluster.state import Plugin
from bot.placement.pod.labels import is_private_key
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code

# Charts tolerate these wherever they run, or the taint is on a node only for moments.
_COMMON = re.compile(r"^CriticalAddonsOnly$|ClusterAutoscaler$|not-?ready$|uninitialized$|^virtual-kubelet\.io/")


@rule("stale-toleration", Severity.NOTE, remedy="Remove the toleration, or restore the taint.")
def stale_toleration(facts: Facts) -> Iterator[Fault]:
    for cluster in facts.clusters if facts.variant.bound else ():
        taints = set(index_of(cluster).taints).union(*(pool.taints + pool.startup_taints for pool, _ in cluster.pools))
        may_get_more = index_of(cluster).doubted or Plugin.WORKLOAD_SEPARATION in cluster.state.plugins
        for workload in facts.effective_workloads if cluster.knows_taints and not may_get_more else ():
            for each in workload.placement.tolerations:
                private = each.key and is_private_key(each.key) and not _COMMON.search(each.key)
                # One toleration for each effect is a habit, so only the key and the value count.
                if private and not any(
                    taint.key == each.key and (each.operator == "Exists" or taint.value == each.value)
                    for taint in taints
                ):
                    name = f"{each.key}={each.value}" if each.value else each.key
                    yield Fault(
                        workload,
                        each.key,
                        (f"{named(workload)} tolerates {code(name)}, a taint that no node of ", CLUSTERS, " has."),
                        Clue("tolerations", each.key, each.value),
                        cluster.name,
                        cause=f"{cluster.name}: no taint {name}",
                    )
