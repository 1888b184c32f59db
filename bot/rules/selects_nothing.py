"""A spread constraint, an anti-affinity term or a disruption budget matches no pod, so it does nothing."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import (
    RELEASE_NAME,
    REVISION_KEYS,
    PodTerm,
    Requirement,
    Term,
    holds_unknown,
    selects,
)
from bot.placement.pod.workloads import Workload
from bot.rules.base import Clue, Fault, named, rule
from bot.support.words import code

# Controllers add these labels, and those with these prefixes, to the pods that they make.
_ADDED = (
    *REVISION_KEYS,
    "job-name",
    "controller-uid",
    "batch.kubernetes.io/",
    "statefulset.kubernetes.io/",
    "apps.kubernetes.io/",
)


@rule(
    "selects-nothing",
    Severity.WARNING,
    remedy="Give it a labelSelector that matches the labels of the pod template.",
    headline=Headline(30, "workload", "may have all replicas on one node"),
)
def selects_nothing(facts: Facts) -> Iterator[Fault]:
    yield from _idle_budgets(facts)
    for workload in facts.effective_workloads:
        invalid = {problem.field for problem in workload.problems}
        if not workload.labels_known or "selector" in invalid:
            continue
        for spread in () if "topologySpreadConstraints" in invalid else workload.placement.spread:
            if not _may_match(spread.selector, facts.workloads):
                what = f"spread over {code(spread.topology_key)} counts no pod"
                yield _fault(workload, "topologySpreadConstraints", spread.topology_key, spread.selector, what)
        for term in () if "affinity" in invalid else workload.placement.pod_anti_affinity:
            pods = (*facts.workloads, *facts.evidence.other_workloads)
            if _is_for_own_pods(facts, workload, term) and not _may_match(term.selector, pods):
                what = f"anti-affinity on {code(term.topology_key)} matches no pod"
                yield _fault(workload, "affinity", term.topology_key, term.selector, what)


def _idle_budgets(facts: Facts) -> Iterator[Fault]:
    """A cluster's own budget may be for pods that no file shows, so it must resemble a workload that is known."""
    if facts.partial or facts.skipped or not facts.own.budgets:
        return
    states = [each.state for each in facts.clusters]
    deployed = [each for state in states for each in state.deployed]
    for key, budget in facts.own.budgets.items():
        near = [
            each for each in (*facts.effective_workloads, *deployed) if key.partition("/")[0] in ("", each.namespace)
        ]
        pods = (*near, *facts.evidence.other_workloads)
        if budget.selector == () or holds_unknown([key, budget.selector]) or _may_match(budget.selector, pods):
            continue
        is_all_known = states and not any(each.has_unrendered for each in states)
        candidates = [each for each in (near if is_all_known else facts.effective_workloads) if each.keeps_running]
        meant = [each for each in candidates if _resembles(budget.selector, each)]
        if workload := next(iter(meant or ([] if facts.variant.bound else candidates)), None):
            unmet = next((each for each in budget.selector or () if not _may_meet(workload, each)), None)
            why = f"the pods of {named(workload)} do not have {code(unmet)}" if unmet else "it has no `selector`"
            message = (
                f"The PodDisruptionBudget {code(budget.name)} selects no pod, so a drain may evict all at once: {why}."
            )
            own = workload if facts.has_workload(workload) else None
            clue = Clue("selector", unmet.key, "".join(unmet.values[:1])) if unmet else None
            yield Fault(own, f"PodDisruptionBudget/{budget.name}", message, clue)


def _resembles(selector: Term | None, workload: Workload) -> bool:
    wanted = {value for each in selector or () for value in each.values}
    return not wanted.isdisjoint({workload.name, *workload.pod_labels.values()})


def _is_for_own_pods(facts: Facts, workload: Workload, term: PodTerm) -> bool:
    """Whether the term is the chart's own or once matched the workload. A user's term may be for any other app."""
    if term.namespaces or term.namespace_selector is not None:
        return False
    twin = facts.before.effective_by_key.get(workload.key) if facts.before else None
    earlier = (
        (each for each in twin.placement.pod_anti_affinity if each.topology_key == term.topology_key) if twin else ()
    )
    matched = twin is not None and any(
        each.selector == term.selector and selects(each.selector, twin.pod_labels) for each in earlier
    )
    return matched or not facts.variant.bound


def _may_match(selector: Term | None, workloads: tuple[Workload, ...]) -> bool:
    return selector is not None and any(
        all(_may_meet(workload, each) for each in selector) for workload in workloads if not workload.is_volume
    )


def _may_meet(workload: Workload, wanted: Requirement) -> bool:
    value = workload.pod_labels.get(wanted.key)
    # The selector may spell out the name of a real release, where the pod's label has ours.
    is_renamed = RELEASE_NAME in (value or "") and RELEASE_NAME not in "".join(wanted.values)
    is_added = wanted.key.startswith(_ADDED) or (not workload.native and wanted.key == "app.kubernetes.io/version")
    return wanted.matches(value) or is_renamed or is_added or not workload.labels_known


def _fault(workload: Workload, field: str, topology_key: str, selector: Term | None, what: str) -> Fault:
    unmet = next((each for each in selector or () if not _may_meet(workload, each)), None)
    why = f"its own pods do not have {code(unmet)}" if unmet else "it has no `labelSelector`"
    clue = Clue(field, unmet.key, "".join(unmet.values[:1])) if unmet else Clue(field, topology_key)
    return Fault(workload, f"{field} {topology_key}", f"In {named(workload)}, the {what}: {why}.", clue)
