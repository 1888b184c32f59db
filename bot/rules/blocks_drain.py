"""Disruption budgets allow no eviction of a healthy workload's pod."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.budgets import Blocker, blocker_of
from bot.placement.pod.workloads import Workload
from bot.rules.base import Clue, Fault, named, rule
from bot.support.words import code, counted


@rule(
    "blocks-drain",
    Severity.WARNING,
    remedy="Run one more replica, use `maxUnavailable: 1`, or turn the budget off.",
    headline=Headline(35, "workload", "will block the drain of a node"),
)
def blocks_drain(facts: Facts) -> Iterator[Fault]:
    if any("/ci/" in f"/{file}" for file in facts.variant.files):
        return  # nobody drains a test cluster
    # The pods of a cluster of one node have nowhere to go anyway.
    states = {each.name: each.state for each in facts.clusters if sum(node.size or 2 for node in each.nodes) > 1}
    for workload in facts.effective_workloads:
        for cluster, state in states.items() if facts.clusters else [(None, facts.own)]:
            blocker = blocker_of(workload, state)
            # An operator's default is held against a workload only where it is deployed to a cluster of several nodes.
            if blocker and ((cluster and facts.variant.bound) or any(each.name for each in blocker.budgets)):
                yield _fault(facts, workload, blocker)._replace(cluster=cluster)


def _fault(facts: Facts, workload: Workload, blocker: Blocker) -> Fault:
    budget, is_single = blocker.budgets[0], len(blocker.budgets) == 1
    is_meant = is_single and budget.max_unavailable in ("0", "0%")
    why = f"has {code(budget)}" if is_single else "makes the API server refuse that"
    if is_single and not is_meant:
        why += f" and counts {counted(blocker.pods, 'pod')}"
    message = f"No pod of {named(workload)} can be evicted, so a drain of its node hangs: {blocker.name} {why}."
    before = facts.before.effective_by_key.get(workload.key) if facts.before else None
    field = "maxUnavailable" if budget.max_unavailable else "minAvailable"
    if not budget.name or (before and before.replicas > workload.replicas):
        field = "instances" if workload.kind == "Cluster" else "replicas"
    return Fault(workload, "budget", message, Clue(field, field), severity=Severity.NOTE if is_meant else None)
