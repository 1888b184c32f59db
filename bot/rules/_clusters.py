"""What the rules on clusters share."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.placement.filters import Need
from bot.placement.matching import Verdict, match_nodes
from bot.placement.validation import RELEASE_KINDS
from bot.placement.workloads import Workload
from bot.rules.base import Clue
from bot.support.words import code


def verdicts(facts: Facts) -> Iterator[tuple[Workload, Verdict]]:
    return (
        (workload, match_nodes(workload, cluster))
        for workload in facts.effective_workloads
        for cluster in facts.clusters
    )


def verdict_before(facts: Facts, workload: Workload, now: Verdict) -> Verdict | None:
    """The verdict on the same workload at base, against that cluster as it was there."""
    if facts.before is None:
        return None
    earlier = facts.before.effective_by_key.get(workload.key)
    cluster = next((each for each in facts.before.listed if each.name == now.cluster.name), now.cluster)
    return match_nodes(earlier, cluster) if earlier else None


def is_unrendered(workload: Workload) -> bool:
    """Whether it is only what a release's values declare. The chart may add tolerations, or make it a DaemonSet."""
    return workload.kind in RELEASE_KINDS


def clue(need: Need, verdict: Verdict) -> Clue:
    """The text to find the requirement's line by: its value where the cluster has the key, else its key."""
    requirement = need.requirement
    value = requirement.values[0] if requirement.values else ""
    if requirement.on_field:
        return Clue(need.field, value, "nodeName" if need.field == "nodeName" else requirement.key)
    if value and verdict.index.values(requirement.key):
        return Clue(need.field, value, requirement.key)
    return Clue(need.field, requirement.key, value)


def on(verdict: Verdict) -> str:
    return f"On {code(verdict.cluster.name)}"
