"""Write any inventory in the short form: trimmed, in a stable order, and without addresses or ids."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bot.clusters.formats.short import ANY, VERSION
from bot.clusters.inventory import Declaration, Inventory, merged
from bot.clusters.platforms import PLATFORMS
from bot.clusters.privacy import may_be_secret_label
from bot.placement.cluster.entries import SECTIONS, Entries, key_of
from bot.placement.cluster.nodes import ANY_NAME, Node, Taint
from bot.placement.pod.constraints import HOSTNAME, REVISION_KEYS, UNKNOWN, Term
from bot.placement.pod.quantities import Amounts, exact
from bot.placement.pod.workloads import Raw
from bot.support import values, yamlio
from bot.support.shapes import as_map, as_text

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_ADDRESS = re.compile(rf"(?<!\d){_OCTET}([-._]){_OCTET}\1{_OCTET}\1{_OCTET}(?!\d)|(?:[0-9a-f]{{2}}-){{5}}[0-9a-f]{{2}}")
_ID = re.compile(r"(?i)(?=[a-f]*\d)[0-9a-f]{12}|\d{9}|^kube-[0-9a-z]{20}-")
_ID_IN_NAME = re.compile(r"-(?:\d{8,}|(?=[a-f]*\d)[0-9a-f]{12,})")
_ID_KEY = re.compile(r"(?i:(?<!zone)[-_./](id|ip|uid|uuid|hash|serial|subscription))$|[a-z](ID|Id|IP|VLAN)$")
_POOL_KEYS = {key for platform in PLATFORMS.values() for key in platform.pool_keys}
_POD_ID_KEYS = {*REVISION_KEYS, "pod-template-generation", "job-name", "batch.kubernetes.io/job-name"}


def snapshot(inventories: Sequence[Inventory], with_pods: bool = False) -> str:
    whole = merged(inventories)
    pods = _pods_by_node(whole) if with_pods and "pods" in whole.entries else None
    observed = [_node(node) | _running(node.name, pods) for node in whole.nodes]
    declared = sorted(whole.declarations, key=lambda one: one.name)
    entries = [(one.machine, entry) for one, entry in zip(declared, _distinct(declared), strict=True)]
    # `nodes` holds either kind, so beside observed nodes a declared machine becomes a pool of one.
    machines = [entry | _running(entry["name"], pods) for machine, entry in entries if machine and not observed]
    pools = [
        entry | ({"size": 1, "match": {HOSTNAME: entry["name"]}} if machine else {})
        for machine, entry in entries
        if observed or not machine
    ]
    document = _without_empty(
        version=VERSION,
        observed=bool(observed),
        taintsUnknown=not whole.knows_taints or (not observed and any(each.hides_taints for each in declared)),
        taken=pods is not None and whole.taken,
        nodes=sorted(observed, key=repr) or machines,
        pools=pools,
    )
    return "# Written by `placement-bot snapshot`.\n" + yamlio.dump(document | _objects(whole.entries))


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
        allocatable=_amounts(node.allocatable),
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
        allocatable=_amounts(one.allocatable),
        maybe=list(one.maybe),
        match=dict(one.match),
        largest={name: exact(name, amount) for name, amount in sorted(one.largest.items())},
        startupTaints=_taints(one.startup_taints),
        selects=[each.written() for each in one.selects],
        later=list(one.later),
        unseen=one.is_unseen,
        taintsUnknown=one.hides_taints and not one.machine,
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
    stated = (*known.items(), *((each.key, value) for each in unknown if not each.on_field for value in each.values))
    masked = {key: ANY for key, value in stated if _is_private(key, value)}
    return dict(sorted({**labels, **known, **masked}.items()))


def _is_private(key: str, value: str) -> bool:
    is_telling = _ID_KEY.search(key) or _is_address_or_id(value) or may_be_secret_label(key, value)
    return bool(is_telling) and key not in _POOL_KEYS


def _taints(taints: Sequence[Taint]) -> list[str]:
    return [str(taint) for taint in sorted(taints)]


def _amounts(amounts: Amounts) -> dict[str, str]:
    """The amounts as text, without the devices and huge pages that a node has none of."""
    return {
        name: exact(name, amounts[name])
        for name in sorted(amounts)
        if amounts[name] or name in ("cpu", "memory", "pods")
    }


def _running(node: str, pods: Mapping[str, list[Raw]] | None) -> dict[str, Any]:
    return {} if pods is None else {"pods": sorted(pods.get(node, ()), key=repr)}


def _pods_by_node(inventory: Inventory) -> dict[str, list[Raw]]:
    found: dict[str, list[Raw]] = {}
    for entry in inventory.entries["pods"]:
        pod = {key: value for key, value in entry.items() if key != "node"}
        # A static pod is named after its node, and a job after its time.
        pod["name"] = _ID_IN_NAME.sub("", _ADDRESS.sub("x", as_text(pod["name"]))) or "unnamed"
        pod["labels"] = _plain_labels(pod)
        # A host port on one address is kept only as that: one that another address does not clash with.
        pod["hostPorts"] = [_ADDRESS.sub("one-address", as_text(each)) for each in pod.get("hostPorts", ())]
        found.setdefault(as_text(entry.get("node")), []).append(_without_empty(**pod))
    return found


def _plain_labels(entry: Raw) -> dict[str, str]:
    """An object's labels, with an unknown value in place of an address, an id or a secret."""
    labels = ((key, as_text(value)) for key, value in sorted(as_map(entry, "labels").items()))
    return {
        key: UNKNOWN if _is_address_or_id(value) or may_be_secret_label(key, value) else value
        for key, value in labels
        if key not in _POD_ID_KEYS
    }


def _objects(entries: Entries) -> dict[str, list[Raw]]:
    """Each listed kind but pods. An empty list says that the cluster has none."""
    names = {
        each["name"]: "of-" + as_text(each["claim"]).replace("/", ".")
        if each.get("phase") == "Bound" and "claim" in each
        else f"unnamed-{at}"
        for at, each in enumerate(entries.get("volumes", ()), 1)
        if _is_address_or_id(as_text(each["name"]))
    }

    def masked(section: str, entry: Raw) -> Raw:
        changes: dict[str, Any] = {"labels": _plain_labels(entry)}
        if section == "volumes":  # an unknown zone would match no node, and a missing one matches all
            changes["labels"] = {key: value for key, value in changes["labels"].items() if value != UNKNOWN}
        if section in ("volumes", "claims"):
            key = "name" if section == "volumes" else "volumeName"
            changes[key] = names.get(entry.get(key), entry.get(key))
        if section == "resourceSlices" and _is_address_or_id(as_text(entry.get("nodeName"))):
            changes |= {"name": entry.get("driver"), "nodeName": None}  # so it counts for every node
        # Where a volume's nodes are named by an address, it counts as reachable from all.
        if any(map(_is_address_or_id, values.strings({"terms": entry.get("nodeSelectorTerms")}))):
            changes["nodeSelectorTerms"] = None
        return {key: value for key, value in {**entry, **changes}.items() if value not in (None, {})}

    def in_order(section: str) -> list[Raw]:
        by_key = {key_of(section, each): each for each in map(partial(masked, section), entries[section])}
        return [by_key[key] for key in sorted(by_key)]

    return {section: in_order(section) for section in SECTIONS if section in entries and section != "pods"}
