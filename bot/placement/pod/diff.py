"""Pair the workloads of two renders, and list how their placement differs in meaning."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from bot.placement.pod.constraints import Placement, PodTerm, Requirement, Spread, Term, holds_unknown
from bot.placement.pod.parsing import AFFINITIES
from bot.placement.pod.printing import PRINTED_FIELDS, field_value
from bot.placement.pod.workloads import Workload
from bot.scheduling import Difference, pair_by

_Selecting = TypeVar("_Selecting", PodTerm, Spread)


def pair_up(before: Sequence[Workload], after: Sequence[Workload]) -> list[tuple[Workload | None, Workload | None]]:
    """Pairs of (old, new) workloads, matched by key and namespace, or after a rename by template or placement."""
    return pair_by(
        before,
        after,
        lambda each: (each.key.partition("#")[0], each.namespace),
        lambda each: each.key,
        lambda each: (each.kind, each.template.rpartition("/")[2], _comparable(each)),
        lambda each: (each.template.rpartition("/")[2], each.name, each.path[2:]),
        lambda each: (each.kind, _comparable(each)),
    )


def differences(before: Workload | None, after: Workload | None) -> Iterator[Difference]:
    yield from _field_differences(before, after)
    was, now = ([*each.resources.devices, *each.resources.claims] if each else [] for each in (before, after))
    if was != now and not holds_unknown(was + now):
        effect = "tightens" if set(was) < set(now) else "loosens" if set(now) < set(was) else "changes"
        effect = "is new" if before is None else "is gone" if after is None else effect
        yield Difference("devices", was if before else None, now if after else None, effect)


def _field_differences(before: Workload | None, after: Workload | None) -> Iterator[Difference]:
    old, new = (_comparable(each) if each else Placement() for each in (before, after))
    if old == new:
        return
    unknown = {*(before.unknown if before else ()), *(after.unknown if after else ())}
    same_nodes = _alternatives(old) == _alternatives(new) and old.preferred == new.preferred
    for field in PRINTED_FIELDS:
        is_unknown = ("affinity" if field in AFFINITIES else field) in unknown
        if is_unknown or (same_nodes and field in ("nodeSelector", "nodeAffinity")):
            continue
        if field_value(old, field) != field_value(new, field):
            was, now = (field_value(each.placement, field) if each else None for each in (before, after))
            effect = "is new" if before is None else "is gone" if after is None else _effect(field, old, new)
            yield Difference(field, was, now, effect)


def _comparable(workload: Workload) -> Placement:
    """The workload's placement, with selectors of its own pods rewritten so that renaming their labels is no change."""
    placement = workload.placement
    return placement._replace(
        pod_affinity=_with_own_selectors(placement.pod_affinity, workload),
        pod_anti_affinity=_with_own_selectors(placement.pod_anti_affinity, workload),
        spread=_with_own_selectors(placement.spread, workload),
    )


def _with_own_selectors(terms: Sequence[_Selecting], workload: Workload) -> tuple[_Selecting, ...]:
    rewritten = (term._replace(selector=_own_selector(term.selector, workload)) for term in terms)
    return tuple(sorted(rewritten, key=repr))


def _own_selector(selector: Term | None, workload: Workload) -> Term | None:
    labels = workload.pod_labels
    if not selector or not all(each.operator == "In" and each.matches(labels.get(each.key)) for each in selector):
        return selector
    # One label more or fewer than the controller's own selector has chooses other pods.
    keys = {each.key for each in selector}
    owned = {each.key for each in workload.pod_selector or ()}
    return tuple(Requirement(key, "Own") for key in ["", *sorted(owned - keys), *sorted(keys - owned)])


def _alternatives(placement: Placement) -> set[frozenset[Requirement]]:
    """The node selector and required node affinity combined: a node must meet one of these sets in full."""
    terms: Sequence[Term] = [()] if placement.required is None else [term for term in placement.required if term]
    return {frozenset(placement.node_selector + term) for term in terms}


def _effect(field: str, old: Placement, new: Placement) -> str:
    narrower, wider = _is_within(field, new, old), _is_within(field, old, new)
    return "changes" if narrower == wider else "tightens" if narrower else "loosens"


def _is_within(field: str, first: Placement, second: Placement) -> bool:
    """Whether `second` accepts every node that `first` accepts, judging by this field alone."""
    if field in ("nodeSelector", "nodeAffinity"):
        return all(
            any(all(any(_implies(have, need) for have in ours) for need in theirs) for theirs in _alternatives(second))
            for ours in _alternatives(first)
        )
    if field == "tolerations":
        return all(
            any(
                wide.key in ("", each.key)
                and wide.effect in ("", each.effect)
                and (wide.operator == "Exists" or (wide.operator, wide.value) == (each.operator, each.value))
                for wide in second.tolerations
            )
            for each in first.tolerations
        )
    return _hard_constraints(second)[field] <= _hard_constraints(first)[field]


def _implies(have: Requirement, need: Requirement) -> bool:
    if (have.key, have.on_field) != (need.key, need.on_field):
        return False
    if have.operator == "In":
        return all(map(need.matches, have.values))
    if have.operator == need.operator == "NotIn":
        return set(need.values) <= set(have.values)
    return have == need or (
        need.matches(None) if have.operator == "DoesNotExist" else have.needs_label and need.operator == "Exists"
    )


def _hard_constraints(placement: Placement) -> Mapping[str, set[Any]]:
    return {
        "nodeName": {placement.node_name} - {""},
        "runtimeClassName": {placement.runtime_class} - {""},
        "podAffinity": {each for each in placement.pod_affinity if each.hard},
        "podAntiAffinity": {each for each in placement.pod_anti_affinity if each.hard},
        "topologySpreadConstraints": {each for each in placement.spread if each.hard},
    }
