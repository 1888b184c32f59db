"""Render one variant of one source, as it is or with other values. Every experiment renders through here."""

import json
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bot.experiments import sharing
from bot.git import Tree
from bot.gotemplate import walker
from bot.gotemplate.analysis import TemplateAnalysis
from bot.gotemplate.conditions import Settings
from bot.model.rendering import FileRole, Layer, Patch, RenderFailure, Rendering, Templating, ValuePath, Variant, merged
from bot.model.review import Location, Values
from bot.placement.pod.workloads import Workload
from bot.sources.base import Source
from bot.support import values
from bot.support.cache import digest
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
    twins: Memo = field(default_factory=Memo)  # shared with the runners of the other side
    unswitched: "VariantRunner | None" = None  # the runner that the switches were flipped on
    _own: Memo = field(default_factory=Memo, init=False)

    def switched(self, switches: Settings) -> "VariantRunner":
        return replace(self, switches=self.switches | switches, unswitched=self.unswitched or self)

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
        unswitched = self.unswitched and self.unswitched.on(source)
        return replace(self, source=source, memo=Memo(), twins=Memo(), unswitched=unswitched)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._own.get(key, compute)

    @property
    def baseline(self) -> Rendering:
        """The render that the experiments are compared with."""
        return self.once("baseline", lambda: self.trial({}) if self.switches else self.render())

    @property
    def output(self) -> str:
        """The whole text of that render, exact also in the objects without pods."""
        return self.once("output", lambda: (self.render() if self.baseline.is_borrowed else self.baseline).text)

    def refuse(self, failure: RenderFailure) -> None:
        """Make the variant fail without a render."""
        self.once("baseline", lambda: Rendering(failure=failure))

    @property
    def templating(self) -> Templating | None:
        return self.once("templating", self._templating)

    def _templating(self) -> Templating | None:
        found = self.source.templating(self.variant)
        if found and self.tried:
            layers: tuple[Layer, ...] = (*found.layers, Layer(FileRole.OVERRIDE, self.tried, _tried_at))
            return found._replace(layers=layers, values=merged(layers))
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
        return self.memo.get(
            (templating.digest, everything), lambda: walker.analyse(templating, everything, self.source.cache)
        )

    def render(self, settings: Settings | None = None, patch: Patch | None = None) -> Rendering:
        flipped = self.settings | (settings or {})
        overrides = values.override(self.templating.values, flipped) if flipped and self.templating else {}
        return self.source.render(self.variant, values.merge(self.tried, overrides) or None, patch)

    def trial(self, settings: Settings) -> Rendering:
        """A render of which only the pods count. The other side of the review may have made it."""
        key = json.dumps(self.override(settings), sort_keys=True)
        return self.once(key, lambda: self._shared(settings, for_probes=False))

    def probe(self, settings: Settings) -> Rendering:
        """A render of which it only counts where the marks in those settings arrive."""
        return self._shared(settings, for_probes=True)

    def _shared(self, settings: Settings, for_probes: bool) -> Rendering:
        cache, real = self.source.experiment_cache(self.variant), self.unswitched or self
        if cache is None or self.templating is None or real.baseline.failure or not self.analysis.complete:
            return self.render(settings)
        given, analysis = self.templating.values, self.analysis
        state = real.once(
            ("state", for_probes), lambda: json.dumps(sharing.relevant_values(given, analysis, for_probes))
        )
        workloads = [(each.key, each.problems) for each in real.baseline.workloads]
        overrides = json.dumps(values.override(given, self.settings | settings), sort_keys=True)
        key = digest("experiment", self.templating.digest, state, repr(workloads), overrides)

        def is_of_pods(failure: RenderFailure) -> bool:
            files = {span.place.template.file for span in analysis.spans}
            return (
                "execution error" not in failure.message
                and failure.location is not None
                and failure.location.path in files
            )

        return sharing.shared(cache, self.twins, key, real.baseline, lambda: self.render(settings), is_of_pods)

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
