"""One variant of one source, ready for experiments."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from bot.git import Tree
from bot.gotemplate import walker
from bot.gotemplate.analysis import TemplateAnalysis
from bot.gotemplate.conditions import Settings
from bot.model.facts import Patch, RenderFailure, Variant
from bot.model.rendering import Rendering, Templating
from bot.model.review import Values
from bot.placement.workloads import Workload
from bot.sources.base import Source
from bot.support import values
from bot.support.memo import Memo

T = TypeVar("T")


class VariantRunner:
    def __init__(
        self, source: Source, tree: Tree, variant: Variant, memo: Memo, switches: Settings | None = None
    ) -> None:
        """`memo` is shared by the runners of one source. `switches` stay flipped in every render."""
        self.source, self.tree, self.variant, self.memo = source, tree, variant, memo
        self.switches = switches or {}
        self._own = Memo()

    def switched(self, switches: Settings) -> "VariantRunner":
        return VariantRunner(self.source, self.tree, self.variant, self.memo, self.switches | switches)

    def once(self, key: Any, compute: Callable[[], T]) -> T:
        return self._own.get(key, compute)

    @property
    def baseline(self) -> Rendering:
        return self.once("baseline", self.render)

    def refuse(self, failure: RenderFailure) -> None:
        """Make the variant fail without a render."""
        self.once("baseline", lambda: Rendering(failure=failure))

    @property
    def templating(self) -> Templating | None:
        return self.once("templating", lambda: self.source.templating(self.variant))

    @property
    def values(self) -> Values:
        def merged() -> Values:
            given = self.templating.values if self.templating else {}
            return values.merge(given, values.override(given, self.switches))

        return self.once("values", merged)

    @property
    def analysis(self) -> TemplateAnalysis:
        """Of the templates that may have a part in placement."""
        return self._read(everything=False)

    @property
    def full_analysis(self) -> TemplateAnalysis:
        return self._read(everything=True)

    def _read(self, everything: bool) -> TemplateAnalysis:
        templating = self.templating
        if templating is None:
            return TemplateAnalysis()
        return self.memo.get((templating.digest, everything), lambda: walker.read(templating, everything))

    def render(self, settings: Settings | None = None, patch: Patch | None = None) -> Rendering:
        flipped = self.switches | (settings or {})
        overrides = values.override(self.templating.values, flipped) if flipped and self.templating else None
        return self.source.render(self.variant, overrides, patch)

    def trial(self, settings: Settings) -> Rendering:
        """A render that several experiments may ask for."""
        return self.once(json.dumps(self.override(settings), sort_keys=True), lambda: self.render(settings))

    def override(self, settings: Settings) -> Values:
        return values.override(self.values, settings)


def counterpart(workload: Workload, before: Rendering, after: Rendering) -> Workload | None:
    """The same workload in another render of the variant, even if the experiment changed its name."""
    by_key: Mapping[str, Workload] = {each.key: each for each in after.workloads}
    keys = [each.key for each in before.workloads]
    if workload.key not in by_key and workload.key in keys and len(keys) == len(by_key):
        twin = after.workloads[keys.index(workload.key)]
        return twin if (twin.kind, twin.template) == (workload.kind, workload.template) else None
    return by_key.get(workload.key)
