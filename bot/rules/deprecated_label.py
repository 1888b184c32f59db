"""A constraint needs a label that Kubernetes has deprecated or no longer sets."""

from collections.abc import Iterable, Iterator

from bot.model.facts import Facts
from bot.model.patches import Rename
from bot.model.review import Headline, Severity
from bot.placement.pod.constraints import Placement, Term
from bot.placement.pod.labels import CONTROL_PLANE, DEPRECATED
from bot.rules.base import Clue, Fault, named, rule
from bot.support.words import code


@rule(
    "deprecated-label",
    Severity.WARNING,
    remedy="Use the label that replaced it.",
    headline=Headline(10, "deprecated label", "in use"),
)
def deprecated_label(facts: Facts) -> Iterator[Fault]:
    for workload in facts.workloads:
        # A hard use comes last, so that it speaks for the key.
        uses = sorted(_uses(workload.placement), key=lambda use: use[2])
        for key, (field, hard) in {key: (field, hard) for field, key, hard in uses if key in DEPRECATED}.items():
            yield Fault(
                workload,
                key,
                f"{named(workload)} {'needs' if hard else 'prefers'} the deprecated label {code(key)}, "
                f"which a newer cluster may not set. Use {code(DEPRECATED[key])}.",
                Clue(field, key),
                severity=None if hard else Severity.NOTE,
                cause=f"deprecated: {key}",
                # The role label is also a taint's key, which a toleration in the same file may still need.
                mend=Rename(key, DEPRECATED[key], whole_file=DEPRECATED[key] != CONTROL_PLANE),
                action=f"Use {code(DEPRECATED[key])}.",
            )


def _uses(placement: Placement) -> Iterator[tuple[str, str, bool]]:
    """Each key with its field, and whether the constraint is hard."""
    yield from (("nodeSelector", each.key, True) for each in placement.node_selector)
    yield from (("affinity", key, True) for key in _without_fallback(placement.required or ()))
    yield from (("affinity", key, False) for key in _without_fallback(term for _, term in placement.preferred))
    for term in (*placement.pod_affinity, *placement.pod_anti_affinity):
        yield "affinity", term.topology_key, term.hard
    yield from (("topologySpreadConstraints", each.topology_key, each.hard) for each in placement.spread)


def _without_fallback(terms: Iterable[Term]) -> list[str]:
    """The keys that the terms need, but for those whose replacement has a term of its own."""
    keys = [[each.key for each in term if each.needs_label] for term in terms]
    return [
        key
        for term in keys
        for key in term
        if not any(DEPRECATED.get(key) in other and key not in other for other in keys)
    ]
