"""The API server would reject a placement field or selector, or drop it."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.patches import Reindent
from bot.model.review import Headline, Severity
from bot.placement.admission import Rejection, rejections, with_default_resources
from bot.placement.workloads import Workload
from bot.rules._clusters import request_clue, verdicts
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code


@rule(
    "invalid-constraint",
    Severity.ERROR,
    remedy="Correct the field's type, spelling or indentation.",
    headline=Headline(85, "workload", "will be rejected or lose a placement field"),
)
def invalid_constraint(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        for problem in workload.problems:
            message = f"Kubernetes rejects or drops the {code(problem.field)} of {named(workload)}: {problem.detail}."
            yield Fault(
                workload,
                problem.subject,
                message,
                Clue(problem.field, problem.text),
                mend=Reindent(problem.field),
                action="Correct the indentation.",
            )
    for workload, verdict in verdicts(facts):
        for each in verdict.rejections[:1]:
            detail = f"it is about {code(each.resource)}" if verdict.cluster.private else each.detail
            yield _refused(workload, each, detail, verdict.cluster.name)
    for workload in () if facts.clusters else facts.effective_workloads:
        for each in list(rejections(with_default_resources(workload, facts.own), facts.own))[:1]:
            yield _refused(workload, each, each.detail, None)


def _refused(workload: Workload, rejection: Rejection, detail: str, cluster: str | None) -> Fault:
    where = (" on ", CLUSTERS) if cluster else ()
    message = (f"The {rejection.kind} of its namespace refuses the pods of {named(workload)}", *where, f": {detail}.")
    asks = workload.resources.spellings(rejection.resource)
    clue = request_clue(workload, rejection.resource, None) if asks else None
    return Fault(workload, f"{rejection.kind} {rejection.resource}", message, clue, cluster)
