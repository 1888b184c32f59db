"""Render one variant of one source, as it is or with other values. Every experiment renders through here."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bot.git import Tree
from bot.gotemplate import walker
from bot.gotemplate.analysis import TemplateAnalysis
from bot.gotemplate.conditions import Settings
from bot.model.facts import FileRole, Patch, RenderFailure, ValuePath, Variant
from bot.model.rendering import Layer, Rendering, Templating
from bot.model.review import Location, Values
from bot.placement.workloads import Workload
from bot.sources.base import Source
from bot.support import values
from bot.support.memo import Memo

T = TypeVar("T")


@dataclass(eq=False)
class VariantRunner:
    """One variant, with its render, its merged values and the analysis of its templates, each worked out once."""

    source: Source
    tree: Tree
    variant: Variant
    memo: Memo  # shared by the runners of one source
    tried: Values = field(default_factory=dict)  # a user's values on top of the variant's, for `/placement try`
    switches: Settings = field(default_factory=dict)  # values that stay flipped in every render
    fillers: Settings = field(default_factory=dict)  # made-up values without which the chart does not render
    _own: Memo = field(default_factory=Memo, init=False)

    def switched(self, switches: Settings) -> "VariantRunner":
        return replace(self, switches=self.switches | switches)

    def filled(self, fillers: Settings) -> "VariantRunner":
        return replace(self, fillers=self.fillers | fillers)

    @property
    def settings(self) -> Settings:
        """All that is set in every render. A list or map comes before the settings of its entries."""
        return dict(sorted((self.fillers | self.switches).items(), key=lambda each: len(each[0])))

    def of_variant(self, variant: Variant) -> "VariantRunner":
        return replace(self, variant=variant)

    def on(self, source: Source) -> "VariantRunner":
        """The same variant and switches, for another copy of the source."""
        return replace(self, source=source, memo=Memo())

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._own.get(key, compute)

    @property
    def baseline(self) -> Rendering:
        """The render that the experiments are compared with."""
        return self.once("baseline", self.render)

    def refuse(self, failure: RenderFailure) -> None:
        """Make the variant fail without a render."""
        self.once("baseline", lambda: Rendering(failure=failure))

    @property
    def templating(self) -> Templating | None:
        return self.once("templating", self._templating)

    def _templating(self) -> Templating | None:
        found = self.source.templating(self.variant)
        if found and self.tried:
            return replace(found, layers=(*found.layers, Layer(FileRole.OVERRIDE, self.tried, _tried_at)))
        return found

    @property
    def values(self) -> Values:
        """The values as the templates see them, with the switches flipped."""
        given = self.templating.values if self.templating else {}
        return self.once("values", lambda: values.merge(given, values.override(given, self.settings)))

    @property
    def analysis(self) -> TemplateAnalysis:
        """The analysis of the templates that may have a part in placement."""
        return self._analysis(everything=False)

    @property
    def full_analysis(self) -> TemplateAnalysis:
        return self._analysis(everything=True)

    def _analysis(self, everything: bool) -> TemplateAnalysis:
        if (templating := self.templating) is None:
            return TemplateAnalysis()
        return self.memo.get((templating.digest, everything), lambda: walker.analyse(templating, everything))

    def render(self, settings: Settings | None = None, patch: Patch | None = None) -> Rendering:
        flipped = self.settings | (settings or {})
        overrides = values.override(self.templating.values, flipped) if flipped and self.templating else {}
        return self.source.render(self.variant, values.merge(self.tried, overrides) or None, patch)

    def trial(self, settings: Settings) -> Rendering:
        """A render that is kept, since several experiments may ask for it."""
        return self.once(json.dumps(self.override(settings), sort_keys=True), lambda: self.render(settings))

    def override(self, settings: Settings) -> Values:
        """The settings as a values file that a user could pass."""
        return values.override(self.values, settings)


def _tried_at(path: ValuePath) -> Location:
    """The place of a tried value. It is in no file, so its path stands for one, with line 0."""
    return Location(".".join(map(str, path)), 0)


def counterpart(workload: Workload, before: Rendering, after: Rendering) -> Workload | None:
    """The same workload in another render of the variant, even if the experiment changed its name."""
    by_key = {each.key: each for each in after.workloads}
    keys = [each.key for each in before.workloads]
    if workload.key not in by_key and workload.key in keys and len(keys) == len(by_key):
        twin = after.workloads[keys.index(workload.key)]
        return twin if (twin.kind, twin.template) == (workload.kind, workload.template) else None
    return by_key.get(workload.key)
