"""The API server would reject a placement field or selector, or drop it."""

from collections.abc import Iterable, Iterator

from bot.model.facts import Facts
from bot.model.patches import Reindent
from bot.model.review import Headline, Severity
from bot.placement.match.admission import Rejection, rejections, with_default_resources
from bot.placement.pod.labels import DEPRECATED, PLATFORMS, impossible
from bot.placement.pod.workloads import Workload
from bot.rules._clusters import request_clue
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code, listed


@rule(
    "invalid-constraint",
    Severity.ERROR,
    remedy="Correct the field's type, spelling or indentation.",
    headline=Headline(85, "workload", "will be rejected or lose a placement field"),
    on_switches=True,
)
def invalid_constraint(facts: Facts) -> Iterator[Fault]:
    when = f" with {code(facts.switch)}" if facts.switch else ""
    for workload in facts.workloads:
        yield from _impossible_platforms(facts, workload, when)
        # Behind a switch, a field may be empty only because whoever flips it is meant to fill it.
        for problem in (each for each in workload.problems if each.is_layout or not facts.switch):
            whose = f"the {code(problem.field)} of {named(workload)}{when}"
            message = f"Kubernetes rejects or drops {whose}: {problem.detail}."
            yield Fault(
                workload,
                problem.subject,
                message,
                Clue(problem.field, problem.text),
                mend=Reindent(problem.field),
                action="Correct the indentation.",
            )
    for workload, verdict in facts.each_verdict():
        for each in _by_limits(verdict.rejections):
            detail = each.detail
            if verdict.cluster.private:
                is_known = each.resource in ("cpu", "memory", *workload.resources.requests)
                detail = f"it is about {code(each.resource) if is_known else 'a resource that the pod does not name'}"
            yield _refused(workload, each, detail, verdict.cluster.name)
    for workload in () if facts.clusters else facts.effective_workloads:
        for each in _by_limits(rejections(with_default_resources(workload, facts.own), facts.own)):
            yield _refused(workload, each, each.detail, None)


def _by_limits(found: Iterable[Rejection]) -> list[Rejection]:
    """The first that is by a LimitRange or a quota."""
    return [each for each in found if not each.is_policy][:1]


def _impossible_platforms(facts: Facts, workload: Workload, when: str) -> Iterator[Fault]:
    """Where there are nodes to match, `unschedulable` says it, with the nearest label that they have."""
    effective = facts.effective_by_key.get(workload.key, workload)
    for field, each in () if facts.clusters or workload.may_select_none else impossible(effective.placement):
        usual = listed(map(code, PLATFORMS[DEPRECATED.get(each.key, each.key)][:2]))
        message = f"{named(workload)}{when} requires {code(each)}, which no node has. Kubelets write {usual}."
        yield Fault(workload, each.key, message, Clue(field, each.values[0], each.key))


def _refused(workload: Workload, rejection: Rejection, detail: str, cluster: str | None) -> Fault:
    where = (" on ", CLUSTERS) if cluster else ()
    message = (f"The {rejection.kind} of its namespace refuses the pods of {named(workload)}", *where, f": {detail}.")
    asks = workload.resources.spellings(rejection.resource)
    clue = request_clue(workload, rejection.resource, None) if asks else None
    return Fault(workload, f"{rejection.kind} {rejection.resource}", message, clue, cluster)
