"""A workload needs a class or a claim that the cluster is known to lack."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.cluster.references import Reference
from bot.placement.cluster.state import BUILT_IN_PRIORITIES
from bot.placement.match.verdict import Verdict
from bot.rules._clusters import claim_clue, is_unrendered, on
from bot.rules.base import CLUSTERS, Clue, Fault, named, rule
from bot.support.words import code, nearest


@rule(
    "missing-reference",
    Severity.ERROR,
    remedy="Name a class or claim that the cluster has, or create it in the same change.",
    headline=Headline(75, "workload", "will not start for lack of a class or claim"),
)
def missing_reference(facts: Facts) -> Iterator[Fault]:
    for workload, verdict in facts.each_verdict():
        unsure = verdict.cluster.state.has_unrendered or facts.partial or is_unrendered(workload)
        for each in verdict.missing_references:
            through = f" for its claim {code(each.claim)}" if each.claim else ""
            effect = "stay Pending" if each.section in ("claims", "storage_classes") else "are rejected"
            unless = ", unless a source that was not rendered brings it" if unsure else ""
            needs = f"{each.kind} {code(each.name)}" if each.name else f"a default {each.kind}"
            if verdict.cluster.private and _is_elsewhere(facts, verdict, each):
                needs = f"a {each.kind}"
            yield Fault(
                workload,
                f"{each.kind}/{each.name}",
                (
                    f"{named(workload)} needs {needs}{through}, which is not on ",
                    CLUSTERS,
                    f". Its pods {effect}{unless}.",
                ),
                where=_clue(facts, verdict, each),
                cluster=verdict.cluster.name,
                detail=_hint(verdict, each),
                severity=Severity.WARNING if unsure else None,
                cause=f"{verdict.cluster.name}: {each.kind}/{each.name}",
            )


def _is_elsewhere(facts: Facts, verdict: Verdict, reference: Reference) -> bool:
    """Whether the class is named by a claim of the inventory or of another source."""
    workload = verdict.workload
    is_existing = reference.claim and verdict.cluster.state.claims_named(workload.namespace, reference.claim)
    return bool(is_existing) and not facts.own.claims_named(workload.namespace, reference.claim)


def _clue(facts: Facts, verdict: Verdict, reference: Reference) -> Clue:
    """The name where this source writes it, and else the claim that leads to it."""
    if reference.name and not _is_elsewhere(facts, verdict, reference):
        return Clue(reference.field, reference.name)
    return claim_clue(verdict.workload, reference.claim)


def _hint(verdict: Verdict, reference: Reference) -> str:
    state, namespace = verdict.cluster.state, verdict.workload.namespace
    if reference.section == "claims":
        key, names = (
            f"{namespace}/{reference.name}",
            [each.name for each in state.claims.values() if each.namespace == namespace],
        )
    else:
        key, names = reference.name, list(getattr(state, reference.section))
        names += BUILT_IN_PRIORITIES if reference.section == "priority_classes" else ()
    removed = "This change removes it. " if (reference.section, key) in state.gone else ""
    # Among classes any one is a better guess than none.
    guess = (
        None if verdict.cluster.private else nearest(reference.name, names, 0.6 if reference.section == "claims" else 0)
    )
    return (removed + (f"{on(verdict)} the nearest is {code(guess)}." if guess else "")).strip()
