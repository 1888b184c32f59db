"""A spread constraint or an anti-affinity term matches no pod, so it keeps nothing apart."""

from collections.abc import Iterator

from bot.model.facts import Facts
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import RELEASE_NAME, REVISION_KEYS, PodTerm, Requirement, Term, selects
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
