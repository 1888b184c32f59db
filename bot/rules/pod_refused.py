"""Admission accepts a controller and refuses its pods."""

from collections.abc import Iterator, Sequence

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.match.admission import Rejection, rejections
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import on
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import listed


@rule(
    "pod-refused",
    Severity.ERROR,
    remedy="Do without what is refused, or allow it: for Pod Security, by the namespace's `enforce` label.",
    headline=Headline(80, "workload", "will get no pod past admission"),
)
def pod_refused(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        for fault, setting in _faults(workload, verdict.rejections if verdict.eligible else (), verdict.cluster.name):
            yield fault if verdict.cluster.private else fault._replace(detail=f"{on(verdict)} {setting}.")
    for workload in () if facts.clusters else facts.effective_workloads:
        for fault, setting in _faults(workload, list(rejections(workload, facts.own)), None):
            yield fault._replace(detail=f"Here {setting}.")


def _faults(workload: Workload, found: Sequence[Rejection], cluster: str | None) -> Iterator[tuple[Fault, str]]:
    """A fault for each policy that refuses the pod, with the setting that makes it apply."""
    if not workload.replicas or workload.is_suspended or (workload.hook and not workload.hook.runs_at_deploy):
        return
    for kind in dict.fromkeys(each.kind for each in found if each.is_policy):
        own = [each for each in found if each.kind == kind]
        where = (" on ", CLUSTERS) if cluster else ()
        message = (
            f"{kind} refuses the pods of {named(workload)}",
            *where,
            f": it {listed(each.detail for each in own)}.",
        )
        clue = next((Clue(each.resource, each.text) for each in own if each.text), None)
        severity = Severity.WARNING if all(each.is_assumed for each in own) else None
        yield Fault(workload, kind, message, clue, cluster, severity=severity), own[0].setting
