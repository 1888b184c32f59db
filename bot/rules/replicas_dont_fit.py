"""Anti-affinity, spread or a host port leaves a replica, or a rolling update's extra pod, without a node."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.filters import Need, Reason, topology_needs
from bot.placement.match.filters.volumes import bind
from bot.placement.match.replicas import blocks_rollout, room_for_replicas
from bot.placement.match.verdict import Verdict
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import claim_clue, on, verdict_before
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code

_LIMITS = {
    "affinity": "anti-affinity on",
    "topologySpreadConstraints": "spread over",
    "ports": "host port",
    "volumes": "lack of a volume for",
}


@rule(
    "replicas-dont-fit",
    Severity.WARNING,
    remedy="Make the constraint a preference, run fewer replicas or add nodes.",
    headline=Headline(50, "workload", "will have a pod Pending"),
)
def replicas_dont_fit(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        # The pods of a Job take turns.
        if not verdict.feasible or workload.kind == "Job":
            continue
        if workload.may_select_none and (tainted := verdict.despite(Reason.TAINT) & ~verdict.nodes):
            message = (
                f"{named(workload)} starts a pod on each node that it selects, and one stays Pending on ",
                CLUSTERS,
                ".",
            )
            detail = f"{on(verdict)} it does not tolerate the taints of {verdict.names(tainted)}."
            yield Fault(
                workload, "tolerations", message, Clue("nodeSelector", "nodeSelector"), verdict.cluster.name, detail
            )
        if shortage := _shortage(verdict):
            fault = _fault(workload, verdict, *shortage)
            before = verdict_before(facts, workload, verdict)
            has_grown = before and before.needs == verdict.needs and before.workload.replicas < workload.replicas
            yield fault._replace(where=Clue("replicas", "replicas")) if has_grown else fault
        if limit := shortage[0] if shortage else blocks_rollout(verdict):
            # A fault of its own, so that losing replicas is news even where the rollout hung before.
            detail = "a rolling update has no node for its extra pod, and hangs; set `maxUnavailable: 1`"
            fault = _fault(workload, verdict, limit, detail + " and `maxSurge: 0`" * workload.is_daemon)
            yield fault._replace(subject=f"{fault.subject} rollout", silent=bool(shortage))


def _fault(workload: Workload, verdict: Verdict, need: Need, detail: str) -> Fault:
    field, requirement = need
    return Fault(
        workload,
        requirement.key,
        (f"The {_LIMITS[field]} {code(requirement)} leaves a pod of {named(workload)} Pending on ", CLUSTERS, "."),
        where=claim_clue(workload, requirement.key)
        if field == "volumes"
        else Clue(field, requirement.key, "hostPort" if field == "ports" else "topologyKey"),
        cluster=verdict.cluster.name,
        detail=f"{on(verdict)}, {detail}.",
    )


def _is_bound_elsewhere(verdict: Verdict, limit: Need) -> bool:
    """Whether the limit is a replica's existing volume on a node that it cannot use, which `unschedulable` reports."""
    state = verdict.cluster.state
    claims = state.claims_named(verdict.workload.namespace, limit.requirement.key) if limit.field == "volumes" else []
    return any(each.has_volume and not each.nodes & verdict.nodes for each in bind(claims, state, verdict.index))


def _shortage(verdict: Verdict) -> tuple[Need, str] | None:
    workload, room = verdict.workload, room_for_replicas(verdict)
    # `volume-conflict` reports a claim that only one pod may use.
    if room.limit and room.limit.field != "claimName" and not _is_bound_elsewhere(verdict, room.limit):
        return room.limit, f"there is room for {room.replicas} of {workload.replicas} replicas"
    # The DaemonSet controller ignores spread, and makes a pod that the scheduler then refuses.
    for need in topology_needs(workload.placement) if workload.is_daemon else ():
        keyless = verdict.despite(Reason.TOPOLOGY) & ~verdict.index.meeting(need.requirement)
        if keyless and need.field == "topologySpreadConstraints":
            return need, f"that label is missing from {verdict.names(keyless)}"
    return None
