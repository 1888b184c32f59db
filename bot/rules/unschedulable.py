"""No node of a listed cluster accepts the workload."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Severity
from bot.placement.cluster.references import claims_of, distinct_replicas
from bot.placement.match.filters import DOWN, Need, Reason, Refusal
from bot.placement.match.filters.selectors import selected
from bot.placement.match.filters.volumes import Binding, bind
from bot.placement.match.stranding import STATE, is_rejected, only_taints, suspects
from bot.placement.match.verdict import Verdict
from bot.placement.pod.labels import ON_FARGATE
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import (
    added_need,
    claim_clue,
    clue,
    is_unrendered,
    on,
    refusal_clue,
    shortfall,
    verdict_before,
)
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.scheduling import Nodes
from bot.support.words import code, listed


@rule(
    "unschedulable",
    Severity.ERROR,
    remedy="Ask only for labels, resources and volumes that the cluster's nodes have, and tolerate their taints.",
    strands=True,
)
def unschedulable(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        if refusal := next((each for each in verdict.refusals if each.reason is Reason.NO_FLAVOR), None):
            yield _never_admitted(facts, workload, verdict, refusal)
            continue
        if verdict.feasible and verdict.doomed:
            yield _doomed(workload, verdict)
        if allowed := verdict.despite(*DOWN, *STATE):
            yield from _beyond_labels(facts, workload, verdict, allowed)
            continue
        if is_rejected(verdict) or (workload.may_select_none and not selected(workload.placement, verdict.index)):
            continue
        before = verdict_before(facts, workload, verdict)
        edited = _edited_toleration(workload, before) if only_taints(verdict) else None
        for need in _to_blame(verdict, before):
            fault = _fault(workload, verdict, need)
            yield fault._replace(where=edited) if edited else fault


def _never_admitted(facts: Facts, workload: Workload, verdict: Verdict, refusal: Refusal) -> Fault:
    why = f": Kueue can choose no flavor of the queue {code(workload.queue)} for it."
    return Fault(
        workload,
        "flavor",
        (f"{named(workload)} never starts on ", CLUSTERS, why),
        where=added_need(verdict, verdict_before(facts, workload, verdict)) or Clue("labels", "queue-name"),
        cluster=verdict.cluster.name,
        reason=f"{on(verdict)} the flavor {refusal.subject}.",
        severity=None if workload.replicas else Severity.WARNING,
        action="Tolerate a flavor's `nodeTaints`, and select no label that contradicts its `nodeLabels`.",
    )


def _doomed(workload: Workload, verdict: Verdict) -> Fault:
    nodes = verdict.names(verdict.doomed & ~verdict.pools or verdict.doomed)
    is_fargate = verdict.doomed & verdict.index.known_to_meet(ON_FARGATE)
    why, action = (
        ("Fargate runs no DaemonSet", f"Add a node affinity with {code(ON_FARGATE.key)} `NotIn` `fargate`.")
        if is_fargate
        else ("admission adds its namespace's node selector to each pod", "Give the DaemonSet that node selector too.")
    )
    return Fault(
        workload,
        "Fargate" if is_fargate else "namespace",
        (f"{named(workload)} makes pods that stay Pending on ", CLUSTERS, f": {why}."),
        where=Clue("tolerations", "tolerations") if is_fargate else None,
        cluster=verdict.cluster.name,
        detail=f"{on(verdict)} those are the pods for {nodes}.",
        severity=Severity.WARNING,
        action=action,
    )


def _beyond_labels(facts: Facts, workload: Workload, verdict: Verdict, allowed: Nodes) -> Iterator[Fault]:
    """The fault of a workload whose labels and taints allow some nodes, which all refuse it for other reasons."""
    if verdict.despite(*DOWN, Reason.NOT_ADMITTED):
        yield from _stranded_replica(facts, workload, verdict)
        return
    blocking = [each for each in verdict.refusals if each.reason in STATE and each.reason is not Reason.NOT_ADMITTED]
    # A drain is to blame only where nothing else keeps the workload off the nodes that its labels allow.
    refusal = max(
        (each for each in blocking if each.nodes & allowed),
        key=lambda each: (each.reason is not Reason.DRAINED, (each.nodes & allowed).bit_count()),
    )
    tie = next((clue(need, verdict) for need in suspects(verdict)), None) if refusal.reason is Reason.DRAINED else None
    before = verdict_before(facts, workload, verdict)
    # A managed cluster may have a pool that scales from zero, which no list of nodes shows.
    unsure = refusal.reason is Reason.RESOURCE and verdict.cluster.may_grow
    unless = ", unless an autoscaler adds a node for it" if unsure else ""
    effect = "gets no running pod" if workload.is_daemon else "has no node" if workload.is_volume else "stays Pending"
    is_resized = (
        refusal.reason is Reason.RESOURCE and before and before.workload.resources != verdict.workload.resources
    )
    yield Fault(
        workload,
        refusal.subject,
        (f"{named(workload)} {effect} on ", CLUSTERS, f"{unless}."),
        where=tie or (not is_resized and added_need(verdict, before)) or refusal_clue(refusal, verdict, before),
        cluster=verdict.cluster.name,
        reason=f"{on(verdict)} it fits {verdict.count}: {verdict.why}.",
        detail=_numbers(verdict, refusal, allowed),
        severity=Severity.WARNING if workload.is_daemon or unsure or not workload.replicas else None,
    )


def _numbers(verdict: Verdict, refusal: Refusal, allowed: Nodes) -> str:
    if refusal.reason is Reason.RESOURCE:
        return f"{on(verdict)} {shortfall(verdict, refusal.subject, allowed & refusal.nodes)}."
    if refusal.reason is Reason.VOLUME:
        bindings = bind(claims_of(verdict.workload, verdict.cluster.state), verdict.cluster.state, verdict.index)
        return next((_whereabouts(verdict, each) for each in bindings if each.claim.name == refusal.subject), "")
    return ""


def _whereabouts(verdict: Verdict, binding: Binding) -> str:
    nodes = verdict.names(binding.nodes) if binding.nodes else "no node"
    what = "can be mounted" if binding.has_volume else "can get a volume"
    return f"{on(verdict)} the claim {code(binding.claim.name)} {what} on {nodes}{' only' if binding.nodes else ''}."


def _stranded_replica(facts: Facts, workload: Workload, verdict: Verdict) -> Iterator[Fault]:
    """The first pod of a StatefulSet whose own volume is on none of the nodes that the others can use."""
    state, usable = verdict.cluster.state, verdict.despite(*DOWN, Reason.NOT_ADMITTED, Reason.VOLUME)
    replicas = distinct_replicas(workload, state)
    for replica in replicas if len(replicas) > 1 else ():
        for binding in bind(claims_of(workload, state, replica), state, verdict.index):
            if binding.has_volume and not binding.nodes & usable:
                pod = code(f"{workload.name}-{workload.first_ordinal + replica}")
                before = verdict_before(facts, workload, verdict)
                yield Fault(
                    workload,
                    binding.claim.name,
                    (
                        f"The pod {pod} of {named(workload)} cannot reach its volume, and stays Pending on ",
                        CLUSTERS,
                        ".",
                    ),
                    where=added_need(verdict, before) or claim_clue(workload, binding.claim.name),
                    cluster=verdict.cluster.name,
                    detail=_whereabouts(verdict, binding),
                )
                return


def _edited_toleration(workload: Workload, before: Verdict | None) -> Clue | None:
    """The toleration that the change added or altered, if the workload had a node with the same selector."""
    if (
        before is None
        or not before.feasible
        or before.workload.placement.node_selector != workload.placement.node_selector
    ):
        return None
    new = (each for each in workload.placement.tolerations if each not in before.workload.placement.tolerations)
    return next((Clue("tolerations", each.key) for each in new if each.key), None)


def _to_blame(verdict: Verdict, before: Verdict | None) -> list[Need | None]:
    """The requirement that the change added, and the one that left it without a node at base if it still does."""
    found = suspects(verdict)
    added = [need for need in found if before and need not in before.needs]
    old_key = (
        next((need.requirement.key for need in suspects(before)), None) if before and not before.eligible else None
    )
    if still := [need for need in found if need.requirement.key == old_key]:
        return [still[0], *[need for need in added if need in verdict.missing and need.requirement.key != old_key][:1]]
    return [next(iter(added or found), None)]


def _labels(verdict: Verdict, need: Need) -> str:
    """The requirement for a message, with the others if each is on some node and no node has them all."""
    alone = verdict.missing or only_taints(verdict) or len(verdict.workload.placement.required or ()) > 1
    others = "" if alone else listed(code(each.requirement) for each in suspects(verdict) if each != need)
    return code(need.requirement) + (f" together with {others}" if others else "")


def _fault(workload: Workload, verdict: Verdict, need: Need | None) -> Fault:
    tainted = only_taints(verdict)
    labels = _labels(verdict, need) if need else ""
    wants = f" requires {labels}, and" if labels else ""
    effect = "gets no pod" if workload.is_daemon else "has no node" if workload.is_volume else "stays Pending"
    unsure = tainted and is_unrendered(workload) and not workload.placement.tolerations
    if unsure:
        effect = "has no untainted node"
    field = "tolerations" if tainted else "affinity"
    return Fault(
        workload,
        need.requirement.key if need else field,
        (f"{named(workload)}{wants} {effect} on ", CLUSTERS, "."),
        where=clue(need, verdict) if need else Clue(field, field),
        cluster=verdict.cluster.name,
        reason=f"{on(verdict)} it fits {verdict.count}: {verdict.why}.",
        detail="Its chart was not rendered, and may have tolerations of its own." if unsure else "",
        severity=Severity.WARNING if workload.is_daemon or unsure or not workload.replicas else None,
        cause=f"{verdict.cluster.name}: {'taints' if tainted else labels or workload.key}",
    )
