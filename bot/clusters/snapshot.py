"""Write any inventory in the short form: trimmed, in a stable order, and without addresses or ids."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.clusters.formats.short import ANY, VERSION
from bot.clusters.inventory import Declaration, Inventory, merged
from bot.clusters.platforms import PLATFORMS
from bot.placement.constraints import HOSTNAME, Placement, Term
from bot.placement.nodes import ANY_NAME, Node, RuntimeClass, Taint
from bot.placement.printing import field_value
from bot.support import yamlio

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_ADDRESS = re.compile(rf"(?<!\d){_OCTET}([-._]){_OCTET}\1{_OCTET}\1{_OCTET}(?!\d)|(?:[0-9a-f]{{2}}-){{5}}[0-9a-f]{{2}}")
_ID = re.compile(r"(?i)(?=[a-f]*\d)[0-9a-f]{12}|\d{9}|^kube-[0-9a-z]{20}-")
_ID_KEY = re.compile(r"(?i:(?<!zone)[-_./](id|ip|uid|uuid|hash|serial|subscription))$|[a-z](ID|Id|IP|VLAN)$")
_POOL_KEYS = {key for platform in PLATFORMS.values() for key in platform.pool_keys}
# They come and go with scale-downs, and hold a time.
_TRANSIENT_TAINTS = ("ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler")


def snapshot(inventories: Sequence[Inventory]) -> str:
    whole = merged(inventories)
    observed = [_node(node) for node in whole.nodes]
    declared = sorted(whole.declarations, key=lambda one: one.name)
    entries = [(one.machine, entry) for one, entry in zip(declared, _distinct(declared), strict=True)]
    # `nodes` holds either kind, so beside observed nodes a declared machine becomes a pool of one.
    machines = [entry for machine, entry in entries if machine and not observed]
    pools = [
        entry | ({"size": 1, "match": {HOSTNAME: entry["name"]}} if machine else {})
        for machine, entry in entries
        if observed or not machine
    ]
    document = _without_empty(
        version=VERSION,
        observed=bool(observed),
        taintsUnknown=not whole.knows_taints,
        nodes=sorted(observed, key=repr) or machines,
        pools=pools,
        runtimeClasses=[_runtime_class(name, found) for name, found in sorted(whole.runtime_classes.items())],
    )
    return "# Written by `placement-bot snapshot`.\n" + yamlio.dump(document)


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _is_address_or_id(value: str) -> bool:
    return bool(_ADDRESS.search(value) or _ID.search(value))


def _node(node: Node) -> dict[str, Any]:
    hidden = ANY_NAME in node.unknown or _is_address_or_id(node.name)
    return _without_empty(
        name="" if hidden else node.name,
        labels=_labels(node.labels, node.unknown),
        taints=_taints(node.taints),
        cordoned=node.cordoned,
    )


def _distinct(declared: Sequence[Declaration]) -> list[dict[str, Any]]:
    """The entries of these declarations, renamed where a Terraform state holds two pools of one name."""
    entries: dict[str, dict[str, Any]] = {}
    for number, one in enumerate(declared, 1):
        name = f"{one.name}-{number}" if one.name in entries else one.name
        entries[name] = _declaration(one._replace(name=name))
    return list(entries.values())


def _declaration(one: Declaration) -> dict[str, Any]:
    entry = _without_empty(
        name=one.name,
        platform=one.platform,
        labels=_labels(one.labels, one.implied),
        taints=_taints(one.taints),
        match=dict(one.match),
    )
    if one.machine:
        return entry
    size = {} if one.size is None else {"size": one.size}
    return entry | size | ({} if one.elastic == (one.size is None) else {"autoscale": one.elastic})


def _labels(known: Mapping[str, str], unknown: Term) -> dict[str, Any]:
    facts: dict[str, dict[str, list[str]]] = {}
    for each in unknown:
        if not each.on_field:
            facts.setdefault(each.key, {})[each.operator] = list(each.values)
    labels: dict[str, Any] = {
        key: ANY if list(operators) == ["Exists"] else operators["In"] if list(operators) == ["In"] else operators
        for key, operators in facts.items()
    }
    for key, value in known.items():
        labels[key] = ANY if key not in _POOL_KEYS and (_ID_KEY.search(key) or _is_address_or_id(value)) else value
    return dict(sorted(labels.items()))


def _taints(taints: Sequence[Taint]) -> list[str]:
    return [str(taint) for taint in sorted(taints) if taint.key not in _TRANSIENT_TAINTS]


def _runtime_class(name: str, found: RuntimeClass) -> dict[str, Any]:
    placement = Placement(found.node_selector, tolerations=tuple(replace(t, seconds=None) for t in found.tolerations))
    return _without_empty(name=name, **{each: field_value(placement, each) for each in ("nodeSelector", "tolerations")})
