"""The placement fields as the API server of Kubernetes 1.34 validates them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from bot.placement.pod.parsing import PREFERRED, REQUIRED
from bot.placement.pod.workloads import Raw
from bot.placement.validate.schema import Labels, ListOf, Shape, Struct
from bot.placement.validate.syntax import is_namespace, is_subdomain, key_errors, label_errors, value_errors
from bot.support.shapes import as_maps, as_text

Errors = Iterator[tuple[str, str]]  # what is wrong, and the text on the offending line

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
NODE_OPERATORS = (*_SET_OPERATORS, "Gt", "Lt")


def _one_of(raw: Raw, name: str, allowed: tuple[str, ...]) -> Errors:
    value = as_text(raw.get(name))
    if value not in allowed:
        choices = ", ".join(f"`{each}`" for each in allowed if each)
        yield f"`{name}` is {f'`{value}`' if value else 'missing'}, and must be one of {choices}", value


def _expression(raw: Raw, operators: tuple[str, ...], check_values: bool = True) -> Errors:
    key, operator, values = as_text(raw.get("key")), raw.get("operator"), raw.get("values") or []
    yield from ((error, key) for error in key_errors(key))
    yield from _one_of(raw, "operator", operators)
    if operator in ("In", "NotIn") and not values:
        yield f"`{operator}` on `{key}` needs `values`", key
    elif operator in ("Exists", "DoesNotExist") and values:
        yield f"`{operator}` on `{key}` takes no `values`", key
    elif operator in ("Gt", "Lt") and len(values) != 1:
        yield f"`{operator}` on `{key}` needs exactly one value", key
    for value in map(as_text, values if check_values else ()):
        yield from ((error, value) for error in value_errors(value))


def _field_expression(raw: Raw) -> Errors:
    values = [as_text(each) for each in raw.get("values") or []]
    yield from _one_of(raw, "key", ("metadata.name",))
    yield from _one_of(raw, "operator", ("In", "NotIn"))
    if len(values) != 1:
        yield "`matchFields` needs exactly one value", "matchFields"
    elif not is_subdomain(values[0]):
        yield f"`{values[0]}` is not a valid node name", values[0]


def _has_terms(raw: Raw) -> Errors:
    if not raw.get("nodeSelectorTerms"):
        yield "a required node affinity needs at least one of `nodeSelectorTerms`", ""


def _weight(raw: Raw) -> Errors:
    if not 1 <= (raw.get("weight") or 0) <= 100:
        yield "`weight` must be from 1 to 100", "weight" if "weight" in raw else ""


def _weighted_pod_term(raw: Raw) -> Errors:
    yield from _weight(raw)
    if raw.get("podAffinityTerm") is None:
        yield "a preferred term needs a `podAffinityTerm`", ""


def _label_keys(raw: Raw, name: str) -> Errors:
    keys = [as_text(each) for each in raw.get(name) or []]
    if keys and raw.get("labelSelector") is None:
        yield f"`{name}` needs a `labelSelector`", name
    yield from ((error, key) for key in keys for error in key_errors(key))


def _pod_term(raw: Raw) -> Errors:
    key = as_text(raw.get("topologyKey"))
    yield from ((error, key) for error in (key_errors(key) if key else ["`topologyKey` is missing"]))
    for namespace in map(as_text, raw.get("namespaces") or []):
        if not is_namespace(namespace):
            yield f"`{namespace}` is not a valid namespace", namespace
    yield from _label_keys(raw, "matchLabelKeys")
    yield from _label_keys(raw, "mismatchLabelKeys")
    for both in sorted({*map(as_text, raw.get("matchLabelKeys") or [])} & {*(raw.get("mismatchLabelKeys") or [])}):
        yield f"`{both}` is in both `matchLabelKeys` and `mismatchLabelKeys`", both


def _toleration(raw: Raw) -> Errors:
    key, value, exists = as_text(raw.get("key")), as_text(raw.get("value")), raw.get("operator") == "Exists"
    yield from ((error, key) for error in key_errors(key) if key)
    yield from _one_of(raw, "operator", ("", "Equal", "Exists"))
    yield from _one_of(raw, "effect", ("", *EFFECTS))
    if not key and not exists:
        yield "a toleration without a `key` needs `operator: Exists`", ""
    if exists and value:
        yield "a toleration with `operator: Exists` takes no `value`", value
    yield from ((error, value) for error in value_errors(value) if not exists)
    if raw.get("tolerationSeconds") is not None and raw.get("effect") != "NoExecute":
        yield "`tolerationSeconds` needs `effect: NoExecute`", "tolerationSeconds"


def _spread(raw: Raw) -> Errors:
    if (raw.get("maxSkew") or 0) < 1:
        yield "`maxSkew` must be at least 1", "maxSkew" if "maxSkew" in raw else ""
    if not raw.get("topologyKey"):
        yield "`topologyKey` is missing", ""
    yield from _one_of(raw, "whenUnsatisfiable", ("DoNotSchedule", "ScheduleAnyway"))
    if raw.get("minDomains") is not None:
        if raw["minDomains"] < 1:
            yield "`minDomains` must be at least 1", "minDomains"
        if raw.get("whenUnsatisfiable") == "ScheduleAnyway":
            yield "`minDomains` needs `whenUnsatisfiable: DoNotSchedule`", "minDomains"
    for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
        if raw.get(policy) is not None:
            yield from _one_of(raw, policy, ("Honor", "Ignore"))
    yield from _label_keys(raw, "matchLabelKeys")


def _distinct_spreads(items: list[Any]) -> Errors:
    pairs = Counter(
        (as_text(each.get("topologyKey")), as_text(each.get("whenUnsatisfiable"))) for each in as_maps(items)
    )
    for (key, action), count in pairs.items():
        if count > 1:
            yield f"two constraints have `topologyKey: {key}` and `whenUnsatisfiable: {action}`", key


_EXPRESSION: Mapping[str, Shape] = {"key": str, "operator": str, "values": ListOf(str)}
LABELS = Labels(label_errors)
LABEL_SELECTOR = Struct(
    {
        "matchLabels": LABELS,
        "matchExpressions": ListOf(Struct(_EXPRESSION, partial(_expression, operators=_SET_OPERATORS))),
    }
)


def _node_term(check_values: bool) -> Struct:
    expression = Struct(_EXPRESSION, partial(_expression, operators=NODE_OPERATORS, check_values=check_values))
    return Struct(
        {"matchExpressions": ListOf(expression), "matchFields": ListOf(Struct(_EXPRESSION, _field_expression))}
    )


_POD_TERM = Struct(
    {
        "labelSelector": LABEL_SELECTOR,
        "namespaceSelector": LABEL_SELECTOR,
        "topologyKey": str,
        **dict.fromkeys(("namespaces", "matchLabelKeys", "mismatchLabelKeys"), ListOf(str)),
    },
    _pod_term,
)
_POD_AFFINITY = Struct(
    {
        REQUIRED: ListOf(_POD_TERM),
        PREFERRED: ListOf(Struct({"weight": int, "podAffinityTerm": _POD_TERM}, _weighted_pod_term)),
    }
)
_NODE_AFFINITY = Struct(
    {
        REQUIRED: Struct({"nodeSelectorTerms": ListOf(_node_term(check_values=True))}, _has_terms),
        PREFERRED: ListOf(Struct({"weight": int, "preference": _node_term(check_values=False)}, _weight)),
    }
)
_TOLERATION = Struct({"key": str, "operator": str, "value": str, "effect": str, "tolerationSeconds": int}, _toleration)
_SPREAD = Struct(
    {
        "maxSkew": int,
        "minDomains": int,
        "labelSelector": LABEL_SELECTOR,
        "matchLabelKeys": ListOf(str),
        **dict.fromkeys(("topologyKey", "whenUnsatisfiable", "nodeAffinityPolicy", "nodeTaintsPolicy"), str),
    },
    _spread,
)
SHAPES: Mapping[str, Shape] = {
    "nodeSelector": LABELS,
    "nodeName": str,
    "affinity": Struct(
        {"nodeAffinity": _NODE_AFFINITY, "podAffinity": _POD_AFFINITY, "podAntiAffinity": _POD_AFFINITY}
    ),
    "tolerations": ListOf(_TOLERATION),
    "topologySpreadConstraints": ListOf(_SPREAD, _distinct_spreads),
    "runtimeClassName": str,
}
