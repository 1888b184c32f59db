"""Empty nodes would take the workload, but beside the running pods one of its pods gets no node."""

from collections.abc import Iterator
from datetime import UTC, datetime

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.room import Shortage, shortage_of
from bot.placement.match.verdict import Verdict
from bot.placement.pod.resources import PODS
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import (
    added_need,
    amount_needed,
    is_unrendered,
    on,
    refusal_clue,
    request_clue,
    shortfall,
    verdict_before,
)
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import counted


@rule(
    "no-room",
    Severity.WARNING,
    remedy="Request less, run fewer replicas, let the workload use more nodes, or make room.",
    headline=Headline(55, "workload", "will have a pod with no room"),
)
def no_room(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        if not verdict.feasible or workload.is_volume or is_unrendered(workload):
            continue
        if shortage := shortage_of(workload, verdict):
            subject = shortage.resource or (shortage.refusal.subject if shortage.refusal else "replicas")
            where = _cause(shortage, verdict_before(facts, workload, verdict))
            detail = f"{on(verdict)} {_shortfall(shortage, verdict)}.{_age(verdict)}"
            message = (f"{_effect(workload, shortage)} on ", CLUSTERS, ".")
            # Losing a replica is news even where the rollout hung before, and does not resolve that.
            yield Fault(
                workload,
                f"{subject} rollout",
                message,
                where,
                verdict.cluster.name,
                detail,
                silent=not shortage.in_rollout,
            )
            if not shortage.in_rollout:
                yield Fault(workload, subject, message, where, verdict.cluster.name, detail)


def _effect(workload: Workload, shortage: Shortage) -> str:
    if shortage.in_rollout:
        return f"A rolling update of {named(workload)} has no room for its extra pod, and hangs"
    if workload.is_daemon:
        return f"A pod of {named(workload)} has no room, and stays Pending"
    if shortage.placed:
        return f"There is room for {shortage.placed} of the {shortage.wanted} replicas of {named(workload)}"
    return f"{named(workload)} has no room beside the running pods, and stays Pending"


def _shortfall(shortage: Shortage, empty: Verdict) -> str:
    now, resource, refusal = shortage.verdict, shortage.resource, shortage.refusal
    if now.workload.is_daemon and refusal:
        nodes = refusal.nodes & shortage.nodes
        why = shortfall(now, resource, nodes, "such a node") if resource else now.counted_clause(refusal, nodes)
        return f"that is on {now.names(nodes)}: {why}"
    if resource and refusal:
        return shortfall(now, resource, refusal.nodes & empty.nodes)
    if resource and resource != PODS:
        return f"each needs {amount_needed(now, resource)}"
    return now.why or "the running pods leave too few nodes for them"


def _age(verdict: Verdict) -> str:
    state = verdict.cluster.state
    if not state.pods:
        return ""
    if not state.taken:
        return " The inventory does not say when its pods were listed."
    day = datetime.fromisoformat(state.taken).date()
    days = (datetime.now(UTC).date() - day).days
    return (
        f" Its pods were listed {counted(days, 'day')} ago, on {day}." if days > 0 else " Its pods were listed today."
    )


def _cause(shortage: Shortage, before: Verdict | None) -> Clue | None:
    """What the change touched: the request, the count of replicas or a selector. Else what the shortage is about."""
    now = shortage.verdict
    if before and before.workload.resources.requests == now.workload.resources.requests:
        if before.workload.replicas < now.workload.replicas:
            return Clue("replicas", "replicas")
        if need := added_need(now, before):
            return need
    if shortage.resource:
        return request_clue(now.workload, shortage.resource, before)
    return refusal_clue(shortage.refusal, now, before) if shortage.refusal else None
