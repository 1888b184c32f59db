"""Taints, in the ways that inventories spell them."""

from typing import Any

from bot.placement.cluster.nodes import Taint
from bot.placement.validate.fields import EFFECTS
from bot.support.shapes import as_text

# Cloud APIs write NO_SCHEDULE.
_EFFECTS = {effect.lower(): effect for effect in EFFECTS}
# An autoscaler sets these on a node that is coming or going, and another node takes its place.
_PASSING = {
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    *(f"karpenter.sh/{name}" for name in ("disrupted", "disruption", "unregistered")),
}


class BadEntry(Exception):
    """A part of an inventory is invalid. The format's reader adds the file and the node to the message."""


def taint(raw: Any) -> Taint:
    """A taint read from `key=value:Effect`, or from a map with these three keys."""
    if isinstance(raw, dict):
        key, value, effect = (as_text(raw.get(name)).strip() for name in ("key", "value", "effect"))
    else:
        pair, _, effect = as_text(raw).strip().partition(":")
        key, _, value = pair.partition("=")
    if not key:
        raise BadEntry("a taint has no key")
    known = _EFFECTS.get(effect.replace("_", "").lower())
    if not known:
        raise BadEntry(f'the taint "{key}" needs one of the effects {", ".join(EFFECTS)}')
    return Taint(key, value, known)


def taints(raw: Any) -> tuple[Taint, ...]:
    if raw is not None and not isinstance(raw, list):
        raise BadEntry("its taints must be a list")
    return tuple(sorted({each for each in map(taint, raw or ()) if each.key not in _PASSING}))
