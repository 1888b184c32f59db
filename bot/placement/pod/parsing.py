"""Read raw placement fields into constraints. Malformed parts are skipped here; `validation` reports them."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from bot.placement.pod.constraints import (
    UNKNOWN,
    Placement,
    PodTerm,
    Requirement,
    Spread,
    Term,
    Toleration,
    holds_unknown,
)
from bot.support.shapes import as_map, as_maps, as_text

T = TypeVar("T")

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
AFFINITIES = ("nodeAffinity", "podAffinity", "podAntiAffinity")
FIELDS = ("nodeSelector", "nodeName", "affinity", "tolerations", "topologySpreadConstraints", "runtimeClassName")


def integer(value: Any, default: T) -> int | T:
    return value if isinstance(value, int) and not isinstance(value, bool) else default


def labels(value: Any) -> dict[str, str]:
    return {key: as_text(each) for key, each in as_map(value).items() if not isinstance(each, dict | list)}


def label_selector(value: Any) -> Term | None:
    """The requirements of a selector. Where a part of it is not known, one of them is unknown, so it is not empty."""
    is_map = isinstance(value, dict)
    found = [*_equalities(value.get("matchLabels")), *_expressions(value.get("matchExpressions"))] if is_map else []
    if holds_unknown(value) and not holds_unknown(found):
        return sorted_set([*found, Requirement(UNKNOWN, "Exists")])
    return sorted_set(found) if is_map else None


def toleration(raw: Mapping[str, Any]) -> Toleration:
    key, operator, value, effect = (as_text(raw.get(name)) for name in ("key", "operator", "value", "effect"))
    return Toleration(key, operator or "Equal", value, effect, integer(raw.get("tolerationSeconds"), None))


def placement(spec: Mapping[str, Any]) -> Placement:
    """The placement of a pod spec. Unknown constraints are dropped, and unknown tolerations tolerate everything."""
    affinity = as_map(spec, "affinity")
    node = as_map(affinity, "nodeAffinity")
    required = node.get(REQUIRED)
    tolerations = spec.get("tolerations")
    return Placement(
        node_selector=sorted_set(_known(_equalities(spec.get("nodeSelector")))),
        node_name="".join(_known([as_text(spec.get("nodeName"))])),
        required=_required(as_maps(required.get("nodeSelectorTerms"))) if isinstance(required, dict) else None,
        preferred=sorted_set(
            _known(
                (integer(each.get("weight"), 0), _term(as_map(each, "preference")))
                for each in as_maps(node.get(PREFERRED))
            )
        ),
        pod_affinity=_pod_terms(as_map(affinity, "podAffinity")),
        pod_anti_affinity=_pod_terms(as_map(affinity, "podAntiAffinity")),
        tolerations=(Toleration(operator="Exists"),)
        if holds_unknown(tolerations)
        else sorted_set(map(toleration, as_maps(tolerations))),
        spread=sorted_set(_known(map(_spread, as_maps(spec.get("topologySpreadConstraints"))))),
        runtime_class="".join(_known([as_text(spec.get("runtimeClassName"))])),
    )


def sorted_set(items: Iterable[T]) -> tuple[T, ...]:
    """The items without duplicates, in the fixed order that every tuple of a Placement has."""
    return tuple(sorted(set(items), key=repr))


def _known(items: Iterable[T]) -> list[T]:
    return [item for item in items if not holds_unknown(item)]


def texts(value: Any) -> tuple[str, ...]:
    return sorted_set(map(as_text, value)) if isinstance(value, list) else ()


def _equalities(value: Any) -> list[Requirement]:
    return [Requirement(key, "In", (each,)) for key, each in labels(value).items()]


def _expressions(value: Any, on_field: bool = False) -> list[Requirement]:
    return [
        Requirement(as_text(each.get("key")), as_text(each.get("operator")), texts(each.get("values")), on_field)
        for each in as_maps(value)
    ]


def _term(raw: Mapping[str, Any]) -> Term:
    return sorted_set(
        [*_expressions(raw.get("matchExpressions")), *_expressions(raw.get("matchFields"), on_field=True)]
    )


def _required(raw: list[Mapping[str, Any]]) -> tuple[Term, ...] | None:
    terms = [_term(each) for each in raw]
    if any(term and not _known(term) for term in terms):
        return None
    return sorted_set(tuple(_known(term)) for term in terms)


def _pod_terms(raw: Mapping[str, Any]) -> tuple[PodTerm, ...]:
    hard = [_pod_term(each, None) for each in as_maps(raw.get(REQUIRED))]
    soft = [
        _pod_term(as_map(each, "podAffinityTerm"), integer(each.get("weight"), 0))
        for each in as_maps(raw.get(PREFERRED))
    ]
    return sorted_set(_known(hard + soft))


def _pod_term(raw: Mapping[str, Any], weight: int | None) -> PodTerm:
    return PodTerm(
        topology_key=as_text(raw.get("topologyKey")),
        selector=label_selector(raw.get("labelSelector")),
        weight=weight,
        namespaces=texts(raw.get("namespaces")),
        namespace_selector=label_selector(raw.get("namespaceSelector")),
        match_label_keys=texts(raw.get("matchLabelKeys")),
        mismatch_label_keys=texts(raw.get("mismatchLabelKeys")),
    )


def _spread(raw: Mapping[str, Any]) -> Spread:
    return Spread(
        topology_key=as_text(raw.get("topologyKey")),
        selector=label_selector(raw.get("labelSelector")),
        max_skew=integer(raw.get("maxSkew"), 1),
        hard=raw.get("whenUnsatisfiable") != "ScheduleAnyway",
        min_domains=integer(raw.get("minDomains"), 1),
        honors_affinity=raw.get("nodeAffinityPolicy") != "Ignore",
        honors_taints=raw.get("nodeTaintsPolicy") == "Honor",
        match_label_keys=texts(raw.get("matchLabelKeys")),
    )
