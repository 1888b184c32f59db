"""The API server would reject a placement field or selector, or drop it."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.rules.base import Clue, Fault, named, rule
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
            yield Fault(workload, problem.subject, message, Clue(problem.field, problem.text))
