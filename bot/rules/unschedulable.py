"""No node of a listed cluster accepts the workload."""

from collections.abc import Iterator
from dataclasses import replace

from bot.model.facts import Facts
from bot.model.review import Severity
from bot.placement.filters import Need
from bot.placement.matching import Verdict
from bot.placement.stranding import DOWN, is_rejected, only_taints, suspects
from bot.placement.workloads import Workload
from bot.rules._clusters import clue, is_unrendered, on, verdict_before, verdicts
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code, listed


@rule(
    "unschedulable",
    Severity.ERROR,
    remedy="Select labels that the cluster's nodes have, and tolerate their taints.",
    strands=True,
)
def unschedulable(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in verdicts(facts):
        if verdict.despite(*DOWN) or is_rejected(verdict):
            continue
        before = verdict_before(facts, workload, verdict)
        edited = _edited_toleration(workload, before) if only_taints(verdict) else None
        for need in _to_blame(verdict, before):
            fault = _fault(workload, verdict, need)
            yield replace(fault, where=edited) if edited else fault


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
        next((need.requirement.key for need in suspects(before)), None) if before and not before.feasible else None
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
        severity=Severity.WARNING if workload.is_daemon or unsure else None,
        cause=f"{verdict.cluster.name}: {'taints' if tainted else labels or workload.key}",
    )
