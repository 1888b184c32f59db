"""Empty nodes would take the workload, but beside the running pods one of its pods gets no node."""

from collections.abc import Iterator
from datetime import UTC, datetime

from bot.model.facts import Facts
from bot.model.patches import Recreate
from bot.model.review import Headline, Severity
from bot.placement.match.filters.devices import most_pods
from bot.placement.match.room import Shortage, shortage_of
from bot.placement.match.together import Crowd, crowd_around, grows
from bot.placement.match.verdict import Verdict
from bot.placement.pod.quantities import rounded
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
from bot.support.words import code, counted, listed

_GIVE_BACK = "Let the old pod give its device back first."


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
            message = (f"{_effect(workload, shortage)} on ", CLUSTERS, _ending(workload, verdict))
            # Losing a replica is news even where the rollout hung before, and does not resolve that.
            fault = Fault(workload, subject, message, where, verdict.cluster.name, detail)
            rollout = fault._replace(subject=f"{subject} rollout", silent=not shortage.in_rollout)
            if shortage.in_rollout and subject in workload.resources.devices:
                rollout = rollout._replace(mend=Recreate(), action=_GIVE_BACK)
            yield rollout
            if not shortage.in_rollout:
                yield fault
        elif crowd := crowd_around(workload, _growing(facts, verdict), verdict.cluster):
            yield _together(workload, crowd, verdict)
        elif workload.keeps_running and not workload.is_daemon:
            for claim, most in most_pods(verdict.workload, verdict.cluster.state, verdict.index, verdict.nodes):
                yield from _too_few_devices(workload, verdict, claim, most)


def _too_few_devices(workload: Workload, verdict: Verdict, claim: str, most: int) -> Iterator[Fault]:
    if most >= workload.replicas + workload.must_surge:
        return
    shortage = Shortage(verdict, most, workload.replicas, in_rollout=most == workload.replicas)
    message = (f"{_effect(workload, shortage)} on ", CLUSTERS, _ending(workload, verdict))
    detail = f"{on(verdict)} its nodes have the devices of {code(claim)} for {counted(most, 'pod')}."
    fault = Fault(workload, claim, message, Clue("resourceClaims", claim), verdict.cluster.name, detail)
    yield fault._replace(subject=f"{claim} rollout", silent=not shortage.in_rollout, mend=Recreate(), action=_GIVE_BACK)
    if not shortage.in_rollout:
        yield fault


def _growing(facts: Facts, verdict: Verdict) -> list[Workload]:
    """The workloads that the change adds to the cluster, or that it makes larger."""
    state = verdict.cluster.state
    if facts.variant.bound:
        now, before = [each for each in state.deployed if each.identity in state.added], state.former
    else:
        now, before = (list(facts.effective_workloads), facts.before.effective_workloads) if facts.before else ([], ())
    earlier = {each.identity: each for each in before}
    return [each for each in now if each.keeps_running and grows(earlier.get(each.identity), each)]


def _together(workload: Workload, crowd: Crowd, verdict: Verdict) -> Fault:
    name, resource = verdict.cluster.name, crowd.resource
    message = (
        f"{listed(map(code, crowd.workloads))} fit one by one, but not together, so a pod stays Pending on ",
        CLUSTERS,
        _ending(workload, verdict),
    )
    if verdict.cluster.private:
        detail = f"{on(verdict)} their nodes have too little free."
    else:
        needed, free = (rounded(resource, each) for each in (crowd.needed, crowd.free))
        pieces = "" if crowd.needed > crowd.free else ", in pieces that are too small"
        detail = f"{on(verdict)} they need {needed} of {code(resource)}, and their nodes have {free} free{pieces}."
    where = request_clue(workload, resource, None)
    return Fault(workload, resource, message, where, name, detail + _age(verdict), cause=f"{name}: {resource} together")


def _ending(workload: Workload, verdict: Verdict) -> str:
    return ", unless an autoscaler adds a node for it." if verdict.cluster.may_grow and not workload.is_daemon else "."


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
