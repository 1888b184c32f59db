"""A workload needs a class or a claim that the cluster is known to lack."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.cluster.references import Reference, references, suspicions
from bot.placement.match.verdict import Verdict
from bot.placement.pod.workloads import Workload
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
            effect = "stay Pending" if each.section not in ("priority_classes", "runtime_classes") else "are rejected"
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
        if facts.variant.bound and not is_unrendered(workload):
            yield from _suspected(facts, workload, verdict)
    for workload in facts.effective_workloads:
        yield from _created_too_late(facts, workload)


def _suspected(facts: Facts, workload: Workload, verdict: Verdict) -> Iterator[Fault]:
    for each, meant, file in suspicions(workload, verdict.cluster.state):
        why = (
            f"{code(file)} has it, but its kustomization does not list that file"
            if file
            else f"it does create {code(meant)}"
        )
        yield Fault(
            workload,
            f"{each.kind}/{each.name}",
            (
                f"{named(workload)} needs {each.kind} {code(each.name)}, which the repository does not create on ",
                CLUSTERS,
                f": {why}.",
            ),
            where=_clue(facts, verdict, each),
            cluster=verdict.cluster.name,
            severity=Severity.WARNING,
            cause=f"{verdict.cluster.name}: {each.kind}/{each.name}",
        )


def _created_too_late(facts: Facts, workload: Workload) -> Iterator[Fault]:
    """What a hook needs, and its own release creates only after the hook has finished."""
    hook, own, before = workload.hook, facts.own, facts.before
    # Only in a chart does Helm's annotation make a hook.
    if hook is None or not (hook.is_argo or "/templates/" in workload.template):
        return
    for each in references(workload, own):
        for key in each.found_in(own, workload.namespace) if each.name else ():
            was_there = bool(before and each.found_in(before.own, workload.namespace))
            event = hook.event_before(own.hooks.get((each.section, key)), is_upgrade=bool(before) and not was_there)
            if event:
                needs = (
                    f"needs {each.kind} {code(each.name)}, which its release creates only after the hook has finished"
                )
                yield Fault(
                    workload,
                    f"{each.kind}/{each.name}",
                    f"{named(workload)} is a {code(event)} hook and {needs}.",
                    Clue(each.field, each.name),
                    advice=f"Make the {each.kind} a hook that runs earlier, or run this hook later.",
                    # A release that runs has the object already.
                    silent=facts.variant.bound and (was_there or not facts.changed),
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
    key, names = reference.key(namespace), reference.others_in(state, namespace)
    removed = "This change removes it. " if (reference.section, key) in state.gone else ""
    # Among classes any one is a better guess than none.
    guess = None if verdict.cluster.private else nearest(reference.name, names, 0 if key == reference.name else 0.6)
    return (removed + (f"{on(verdict)} the nearest is {code(guess)}." if guess else "")).strip()
