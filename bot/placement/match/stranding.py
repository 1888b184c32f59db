"""Which condition to blame when no node takes a workload."""

from bot.placement.match.filters import DOWN, Need, Reason
from bot.placement.match.verdict import Verdict

# The reasons that come from the rest of the cluster, and not from the labels and taints of a node.
STATE = tuple(each for each in Reason if each not in (*DOWN, Reason.TAINT, Reason.SELECTOR, Reason.TOPOLOGY))


def suspects(verdict: Verdict) -> list[Need]:
    """The conditions that no node meets, or else all that refuse some node, the narrowest first."""
    return verdict.missing or [
        need for need in verdict.needs if verdict.index.meeting(need.requirement) != verdict.index.all
    ]


def only_taints(verdict: Verdict) -> bool:
    """Whether a toleration would give the workload a node."""
    return bool(verdict.despite(Reason.TAINT, *STATE))


def is_rejected(verdict: Verdict) -> bool:
    """Whether the blocking constraint is invalid, so that the API server rejects it before any scheduling."""
    fields = {need.field for need in suspects(verdict)} or {"affinity"}
    if only_taints(verdict):
        fields.add("tolerations")
    return any(problem.field in fields for problem in verdict.workload.problems)
