"""Let base, head and the next push share an experiment's render, where their values differ in nothing that it shows.

A change mostly edits one value. Helm's own cache then misses, though the experiments come out as before.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bot.gotemplate.analysis import TemplateAnalysis, Use
from bot.gotemplate.fields import field_of, placement_value
from bot.gotemplate.symbols import ANY, paths
from bot.model.rendering import RenderFailure, Rendering, ValuePath
from bot.model.review import Location, Values
from bot.render.manifests.documents import read_output
from bot.support.cache import Cache
from bot.support.memo import Memo, memoized

_LEFT_OUT = "*"


class Reads:
    """The values that the templates with pods read, as a tree of their paths' steps."""

    def __init__(self, uses: Iterable[Use] = ()) -> None:
        self.below: dict[str | int, Reads] = {}
        self.is_printed = self.is_tested = False
        for use in uses:
            node = self
            for step in use.path:
                node = node.below.get(step) or node.below.setdefault(step, Reads())
            node.is_printed |= use.printed
            node.is_tested |= not use.printed


def relevant_values(given: Values, analysis: TemplateAnalysis, for_probes: bool) -> Any:
    """The part of the values that can change the pods of a render.

    Where a probe arrives depends on less: on whether a text is empty but not on what it says, unless it is tested,
    and not on a placement value that no other one is a fallback for.
    """
    rivals = _rivals(analysis) if for_probes else set()

    def reduced(value: Any, path: ValuePath, nodes: list[Reads], is_whole: bool) -> Any:
        is_guessed = bool(path) and path[-1] in analysis.unresolved
        is_whole = is_whole or is_guessed or any(each.is_printed for each in nodes)
        if for_probes and (field := field_of(path)) and field not in rivals and isinstance(value, dict | list):
            return type(value).__name__
        if isinstance(value, Mapping | list):
            entries = value.items() if isinstance(value, Mapping) else enumerate(value)
            inner = (
                (step, each, [one.below[key] for one in nodes for key in (step, ANY) if key in one.below])
                for step, each in entries
            )
            found = {str(step): reduced(each, (*path, step), below, is_whole) for step, each, below in inner}
            kept = {step: each for step, each in found.items() if each != _LEFT_OUT}
            return [bool(value), kept] if kept or is_whole or (nodes and path) else _LEFT_OUT
        is_tested = any(each.is_tested for each in nodes)
        if not (nodes or is_whole):
            return _LEFT_OUT
        is_exact = not for_probes or is_guessed or is_tested or placement_value(path)
        return [value] if is_exact or not isinstance(value, str) or "{{" in value else bool(value)

    return reduced(given, (), [_reads(analysis)], False)


@memoized
def _reads(analysis: TemplateAnalysis) -> Reads:
    return Reads(analysis.uses)


@memoized
def _rivals(analysis: TemplateAnalysis) -> set[str]:
    """The placement fields whose values can keep another from arriving.

    Some template reads two of them, looks inside one, or prints another field only under a test of one.
    """
    read: dict[tuple[str, str], set[ValuePath]] = {}
    guarding: set[str | None] = set()
    for use in analysis.uses:
        if field := field_of(placement_value(use.path)):
            read.setdefault((use.place.top.name, field), set()).add(use.path)
            guarding |= {field_of(path) for guard in use.place.guards for path in paths(guard.condition)} - {field}
    return {field for (_, field), found in read.items() if len(found) > 1 or field in guarding}


def shared(
    cache: Cache,
    memo: Memo,
    key: str,
    baseline: Rendering,
    render: Callable[[], Rendering],
    is_of_pods: Callable[[RenderFailure], bool],
) -> Rendering:
    """The render with that key, made once. A failure is shared only if it lies in a template with pods."""
    own: list[Rendering] = []

    def first() -> Rendering | None:
        if stored := cache.get(key):
            return _restored(stored)
        own.append(rendering := render())
        if rendering.failure and not is_of_pods(rendering.failure):
            return None
        cache.put(key, json.dumps([rendering.text, rendering.failure]).encode())
        return rendering

    found = memo.get(key, first)
    return own[0] if own else found._replace(skipped=baseline.skipped, is_borrowed=True) if found else render()


def _restored(stored: bytes) -> Rendering:
    text, failure = json.loads(stored)
    if failure is None:
        return read_output(text)
    message, location, *rest = failure
    return Rendering(failure=RenderFailure(message, location and Location(*location), *rest))
