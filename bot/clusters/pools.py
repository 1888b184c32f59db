"""Declare a pool from a file in which any part may be unknown: a variable, a template or an expression."""

import re
from typing import Any

from bot.clusters.inventory import Declaration
from bot.clusters.platforms import label_in, unnamed_pool
from bot.clusters.taints import taints
from bot.placement.cluster.nodes import Taint
from bot.placement.cluster.policies import ANY_POD, pod_filter
from bot.placement.pod import parsing
from bot.placement.pod.constraints import UNKNOWN, Requirement, Term, holds_unknown
from bot.placement.pod.labels import ARCH
from bot.support.shapes import as_maps, as_texts

_PLACEHOLDER = re.compile(r"\$\{|\{\{|^\$[A-Z]")


def marked(value: Any) -> Any:
    """The parsed value, with each text that some tool has yet to fill in marked as unknown."""
    if isinstance(value, dict):
        return {marked(key): marked(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(marked, value))
    return UNKNOWN if isinstance(value, str) and _PLACEHOLDER.search(value) else value


def pool(name: str, platform: str, labels: Any, own_taints: Any, implied: Term = (), **more: Any) -> Declaration:
    """The pool with all that is known of it. `more` are further fields of the declaration."""
    pairs = {UNKNOWN: ""} if labels == UNKNOWN else parsing.labels(labels)
    listed = [own_taints] if own_taints == UNKNOWN else own_taints
    known = [each for each in listed if not holds_unknown(each)] if isinstance(listed, list) else listed
    facts = (*implied, *(Requirement(key, "In", (value,)) for key, value in pairs.items() if UNKNOWN in value))
    return Declaration(
        "" if UNKNOWN in name else name,
        platform,
        {key: value for key, value in pairs.items() if UNKNOWN not in key + value},
        taints(known),
        tuple(
            Requirement(each.key, "Exists") if holds_unknown(each) else each
            for each in facts
            if UNKNOWN not in each.key
        ),
        maybe=("*",) if holds_unknown([*pairs, *(each.key for each in facts)]) else (),
        hides_taints=holds_unknown(own_taints),
    )._replace(**more)


def named(declared: Declaration, otherwise: str) -> Declaration:
    """The pool with a name. If its own is not known, nor is the label that holds it."""
    if declared.name:
        return declared
    return declared._replace(
        name=otherwise or "unnamed", implied=declared.implied + unnamed_pool(declared.platform or "")
    )


def unseen(platform: str) -> Declaration:
    """Stands for the pools of that platform's autoscaler."""
    return Declaration(f"{platform}-pools", platform, elastic=True, is_unseen=True)


def provisioned(platform: str) -> Declaration:
    """The pools that GKE makes as pods need them."""
    return Declaration(platform, platform, implied=unnamed_pool(platform), elastic=True)


def fargate(name: str, selectors: Any) -> Declaration:
    selects = [
        pod_filter({"namespaces": each.get("namespace"), "labels": each.get("labels")}) for each in as_maps(selectors)
    ]
    is_whole = isinstance(selectors, list) and len(selects) == len(selectors)
    name = "fargate" if UNKNOWN in name or not name else f"fargate-{name}"
    return Declaration(name, "fargate", elastic=True, selects=tuple(selects if is_whole else [*selects, ANY_POD]))


def auto_mode(names: Any) -> list[Declaration]:
    """The NodePools that EKS Auto Mode brings."""
    return [
        Declaration(
            name,
            "eks-auto",
            taints=(Taint("CriticalAddonsOnly"),) * (name == "system"),
            implied=(
                *label_in("karpenter.sh/capacity-type", ["on-demand"]),
                *label_in(ARCH, ["amd64", "arm64"] if name == "system" else ["amd64"]),
            ),
            elastic=True,
        )
        for name in (("general-purpose", "system") if holds_unknown(names) else as_texts(names))
    ]
