"""Offer a proposed patch only after applying it to a scratch copy and rendering that."""

from collections.abc import Iterable
from typing import Any

from bot.experiments.observe import View
from bot.git import Changed
from bot.model.facts import Patch
from bot.model.rendering import Rendering
from bot.model.review import Finding, Fix, Severity, Status
from bot.review import judging
from bot.review.comparison import Comparison, views_of
from bot.review.judging import Key, MergedFault
from bot.review.pairing import find
from bot.review.patches import as_fix
from bot.sources.kinds import discover
from bot.support import values


def with_fixes(comparison: Comparison, findings: Iterable[tuple[Finding, MergedFault]]) -> list[Finding]:
    """An override was rendered when it was found. A patch is rendered here, and only for what is new."""
    tried: dict[tuple[tuple[str, bytes], ...], set[Key]] = {}
    result = []
    for finding, raised in findings:
        fault, fix = raised.worst[0], Fix()
        if finding.status is Status.NEW and fault.patch:
            contents = tuple(sorted(fault.patch.items()))
            if contents not in tried:
                tried[contents] = _resolved_by(comparison, fault.patch, raised.rule.keeps_output)
            if raised.key in tried[contents]:
                shown = "the manifests stay the same" if raised.rule.keeps_output else "the finding is gone"
                summary = f"{'Make it a value. ' * raised.rule.keeps_output}Rendered with this patch, {shown}."
                fix = as_fix(comparison.sides.head.context.tree, fault.patch)._replace(summary=summary)
        fix = fix._replace(values=fault.values, advice=fault.advice)
        result.append(finding if finding.status is Status.RESOLVED or fix == Fix() else finding._replace(fix=fix))
    return result


def _resolved_by(comparison: Comparison, patch: Patch, keeps_output: bool) -> set[Key]:
    """The faults that the patch removes; none if it breaks anything."""
    side = comparison.sides.head.patched(patch)
    views = comparison.judged_at_head(views_of(find(side.context, comparison.pair.lineage), side, comparison.policy))
    raised = judging.raised_in(view.facts for view in views)
    worse = any(
        status is Status.NEW and each.severity > Severity.NOTE
        for each, status in judging.compared(comparison.raised_after, raised)
    )
    old, new = _renderings(comparison.after), _renderings(views)
    if worse or any(not old[key].failure and (key not in new or new[key].failure) for key in old):
        return set()
    if keeps_output and (
        any(_meaning(old[key]) != _meaning(new[key]) for key in old if key in new) or _alters_others(comparison, patch)
    ):
        return set()
    return comparison.raised_after.keys() - raised.keys()


def _renderings(views: list[View]) -> dict[tuple[str, str], Rendering]:
    return {(view.facts.variant.name, view.facts.switch): view.runner.baseline for view in views}


def _alters_others(comparison: Comparison, patch: Patch) -> bool:
    """A library's helper serves other charts, which do not get the new default."""
    changed = Changed(patch)
    return any(
        _meaning(source.render(variant)) != _meaning(source.render(variant, patch=patch))
        for source in discover(comparison.sides.head.context)
        if source.owns_defaults() and source.name != comparison.pair.source.name and source.is_affected(changed)
        for variant in source.variants()
    )


def _meaning(rendering: Rendering) -> tuple[int, list[tuple[Any, Any]]]:
    """Checksums and generated keys differ for no reason that matters, so they are left out."""
    entries = [
        (path, value)
        for raw, _ in rendering.objects
        for path, value in values.walk(dict(raw))
        if not (value and isinstance(value, dict | list)) and "annotations" not in path
    ]
    return rendering.text.count("\n---"), sorted(entries, key=repr)
