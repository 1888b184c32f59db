"""Placement that a Kustomize patch or a post-renderer sets on no object."""

from collections.abc import Iterator

from bot.model.facts import Symptom, ValueFault
from bot.model.rendering import Rendering
from bot.placement.parsing import labels


def unmatched_patches(rendering: Rendering) -> Iterator[ValueFault]:
    for target, field, location in rendering.unmatched_patches:
        named = ", ".join(f"{key}: {value}" for key, value in sorted(labels(target).items()))
        yield ValueFault((field,), field, Symptom.PATCH_MATCHES_NOTHING, (named,), location, set_in=named)
