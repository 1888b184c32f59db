"""Turn constraints back into the YAML shape that Kubernetes gives them, leaving out defaults."""

from collections.abc import Callable, Mapping
from typing import Any

from bot.placement.pod.constraints import Placement, PodTerm, Spread, Term, Toleration
from bot.placement.pod.labels import CONTROL_PLANE
from bot.placement.pod.parsing import PREFERRED, REQUIRED


def field_value(placement: Placement, field: str) -> Any:
    return _PRINTERS[field](placement)


def _without_empty(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, "", [])}


def _expressions(term: Term) -> list[dict[str, Any]]:
    return [_without_empty({"key": each.key, "operator": each.operator, "values": list(each.values)}) for each in term]


def _node_term(term: Term) -> dict[str, Any]:
    labels, fields = (tuple(each for each in term if each.on_field == wanted) for wanted in (False, True))
    return _without_empty({"matchExpressions": _expressions(labels), "matchFields": _expressions(fields)})


def _selector(term: Term | None) -> dict[str, Any] | None:
    if term is None:
        return None
    plain = {each.key: each.values[0] for each in term if each.operator == "In" and len(each.values) == 1}
    rest = tuple(each for each in term if each.operator != "In" or each.values != (plain.get(each.key),))
    return _without_empty({"matchLabels": plain or None, "matchExpressions": _expressions(rest)})


def _node_affinity(placement: Placement) -> dict[str, Any]:
    required = None if placement.required is None else {"nodeSelectorTerms": list(map(_node_term, placement.required))}
    preferred = [{"weight": weight, "preference": _node_term(term)} for weight, term in placement.preferred]
    return _without_empty({REQUIRED: required, PREFERRED: preferred})


def _pod_affinity(terms: tuple[PodTerm, ...]) -> dict[str, Any]:
    def printed(term: PodTerm) -> dict[str, Any]:
        return _without_empty(
            {
                "topologyKey": term.topology_key,
                "labelSelector": _selector(term.selector),
                "namespaces": list(term.namespaces),
                "namespaceSelector": _selector(term.namespace_selector),
                "matchLabelKeys": list(term.match_label_keys),
                "mismatchLabelKeys": list(term.mismatch_label_keys),
            }
        )

    preferred = [{"weight": each.weight, "podAffinityTerm": printed(each)} for each in terms if not each.hard]
    return _without_empty({REQUIRED: [printed(each) for each in terms if each.hard], PREFERRED: preferred})


def _toleration(each: Toleration) -> dict[str, Any]:
    fields = {"key": each.key, "operator": each.operator, "value": each.value, "effect": each.effect}
    return _without_empty({**fields, "tolerationSeconds": each.seconds})


def _spread(each: Spread) -> dict[str, Any]:
    return _without_empty(
        {
            "topologyKey": each.topology_key,
            "maxSkew": each.max_skew,
            "whenUnsatisfiable": "DoNotSchedule" if each.hard else "ScheduleAnyway",
            "labelSelector": _selector(each.selector),
            "minDomains": each.min_domains if each.min_domains != 1 else None,
            "nodeAffinityPolicy": None if each.honors_affinity else "Ignore",
            "nodeTaintsPolicy": "Honor" if each.honors_taints else None,
            "matchLabelKeys": list(each.match_label_keys),
        }
    )


_PRINTERS: Mapping[str, Callable[[Placement], Any]] = {
    "nodeSelector": lambda placement: {each.key: each.values[0] for each in placement.node_selector},
    "nodeName": lambda placement: placement.node_name or None,
    "nodeAffinity": _node_affinity,
    "podAffinity": lambda placement: _pod_affinity(placement.pod_affinity),
    "podAntiAffinity": lambda placement: _pod_affinity(placement.pod_anti_affinity),
    "tolerations": lambda placement: list(map(_toleration, placement.tolerations)),
    "topologySpreadConstraints": lambda placement: list(map(_spread, placement.spread)),
    "runtimeClassName": lambda placement: placement.runtime_class or None,
}
PRINTED_FIELDS = tuple(_PRINTERS)


def off_control_plane() -> dict[str, Any]:
    """The affinity that keeps a pod off the control-plane nodes of any cluster."""
    term = {"matchExpressions": [{"key": CONTROL_PLANE, "operator": "DoesNotExist"}]}
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}
