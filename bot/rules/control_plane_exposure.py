"""A workload may land on nodes that it should stay off."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.cluster.nodes import Cluster
from bot.placement.match.filters import label_needs
from bot.placement.match.filters.selectors import selected
from bot.placement.match.verdict import Verdict
from bot.placement.pod.constraints import HOSTNAME, Requirement
from bot.placement.pod.labels import CONTROL_PLANE
from bot.rules._clusters import clue, is_unrendered, on, verdict_before
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.scheduling import Nodes

_ROLES = (CONTROL_PLANE, "node-role.kubernetes.io/master", "node-role.kubernetes.io/controlplane")


@rule(
    "control-plane-exposure",
    Severity.WARNING,
    remedy=f"Select worker nodes, or require that `{CONTROL_PLANE}` does not exist.",
    headline=Headline(40, "workload", "may land on reserved nodes"),
)
def control_plane_exposure(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        if workload.is_volume or workload.unknown or not (workload.privileged or verdict.cluster.keep_off):
            continue
        before = verdict_before(facts, workload, verdict)
        if workload.privileged and before and not _on_control_plane(before) and (nodes := _on_control_plane(verdict)):
            message = (f"{named(workload)} is privileged, and may now land on the control plane of ", CLUSTERS, ".")
            cause = ""
        elif (nodes := _kept_off(verdict, verdict.cluster)) and not (workload.is_daemon or _asks_for_them(verdict)):
            # Values that never kept a release off may be for a DaemonSet, or for a chart with its own selector.
            if is_unrendered(workload) and (not before or _kept_off(before, verdict.cluster)):
                continue
            message = (f"{named(workload)} may land on nodes of ", CLUSTERS, " that `keep_off` reserves.")
            cause = f"{verdict.cluster.name}: keep_off"
        else:
            continue
        detail = f"{on(verdict)} it fits {verdict.names(nodes)}."
        yield Fault(
            workload, "control-plane", message, _change(verdict, before), verdict.cluster.name, detail, cause=cause
        )


def _on_control_plane(verdict: Verdict) -> Nodes:
    nodes = 0
    for role in _ROLES:
        nodes |= verdict.index.known_to_meet(Requirement(role, "Exists"))
    return nodes & verdict.eligible


def _reserved(verdict: Verdict, cluster: Cluster) -> Nodes:
    """The nodes that `keep_off` names. An empty value stands for any, since distributions differ on a role's value."""
    nodes = verdict.index.all if cluster.keep_off else 0
    for key, value in cluster.keep_off.items():
        nodes &= verdict.index.known_to_meet(Requirement(key, "In", (value,)) if value else Requirement(key, "Exists"))
    return nodes


def _kept_off(verdict: Verdict, cluster: Cluster) -> Nodes:
    return verdict.eligible & _reserved(verdict, cluster)


def _asks_for_them(verdict: Verdict) -> bool:
    """Whether the workload selects only reserved nodes, or names one or their label. A toleration is no request."""
    placement, index = verdict.workload.placement, verdict.index
    reserved, chosen = _reserved(verdict, verdict.cluster), selected(placement, index)
    named = [need.requirement for need in label_needs(placement)] + [e for _, term in placement.preferred for e in term]
    return not chosen & ~reserved or any(
        each.needs_label
        and index.known_to_meet(each) & reserved
        and (each.key in verdict.cluster.keep_off or (each.values and (each.on_field or each.key == HOSTNAME)))
        for each in named
    )


def _change(verdict: Verdict, before: Verdict | None) -> Clue | None:
    """The clue to what let the workload in: a new toleration, a new condition, or the field that lost one."""
    if before is None:
        return None
    for toleration in verdict.workload.placement.tolerations:
        if toleration not in before.workload.placement.tolerations:
            return Clue("tolerations", toleration.key or "Exists")
    added = (clue(need, verdict) for need in verdict.needs if need not in before.needs)
    lost = (Clue(need.field, need.field) for need in before.needs if need not in verdict.needs)
    return next(added, None) or next(lost, None)
