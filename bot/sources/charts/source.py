"""A chart folder as a source."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from bot.git import Changed
from bot.git.tree import is_within, join
from bot.model.rendering import FileRole, Layer, Patch, Rendering, Templating, Variant
from bot.model.review import Location, Values
from bot.render.context import Context
from bot.render.helm.chart import load_directory
from bot.render.helm.prepared import PreparedChart
from bot.render.helm.template import Target
from bot.render.layers import file_layer
from bot.render.manifests.files import failure_of, is_archived
from bot.render.manifests.objects import masked
from bot.render.release.declared import with_missing_dependencies
from bot.sources.base import Source
from bot.sources.charts.index import ChartIndex
from bot.sources.charts.variants import DEFAULTS, named_files, stays_home, variants_of
from bot.support.cache import Cache
from bot.support.errors import FileError
from bot.support.memo import forget, memo_of, memoized
from bot.support.shapes import as_maps
from bot.support.text import decode

_LIKELY_BASE = re.compile(r"required|minimal|base|default|common")
_BASES_TRIED = 3


def discover(context: Context, changed: Collection[str], everywhere: bool) -> Iterator[Source]:
    return (ChartFolder(context, each) for each in ChartIndex.of(context).directories if is_reviewed(context, each))


def is_reviewed(context: Context, directory: str) -> bool:
    """Whether the chart is a source of its own."""
    index, configs = ChartIndex.of(context), [context.config, *filter(None, [context.earlier])]
    if not any(config.chart(directory) for config in configs):
        return False
    is_named = any(entry.path == directory for config in configs for entry in config.charts or ())
    is_part = (index.is_subchart(directory) or is_archived(f"{directory}/")) and not is_named
    return not (is_part or index.is_library(directory) or index.is_starter(directory))


class ChartFolder(Source):
    def __init__(self, context: Context, directory: str) -> None:
        self._context, self.directory = context, directory
        self.name, self.cache = directory or ".", context.cache

    @cached_property
    def identity(self) -> str:  # type: ignore[override]
        return ChartIndex.of(self._context).identity(self.directory)

    def is_affected(self, changed: Changed) -> bool:
        in_chart = ChartIndex.of(self._context).is_affected(self.directory, changed)
        return in_chart or any(file in changed for file in named_files(self._context, self.directory))

    def namespace_of(self, stated: str) -> str:
        return "" if stated == Target().namespace else stated

    def owns_defaults(self) -> bool:
        return True

    def is_portable(self) -> bool:
        return not stays_home(self._context, self.directory)

    @memoized
    def variants(self) -> Sequence[Variant]:
        return variants_of(self._context, self.directory)

    def alternatives(self, variant: Variant, working: Sequence[Variant]) -> Iterator[Variant]:
        """The variant on top of each one that renders: a values file may count on another for the required values."""
        bases = [each for each in working if each.files and not each.bound] or [
            each for each in working if each.files and each.cluster == variant.cluster
        ]
        bases.sort(key=lambda each: not _LIKELY_BASE.search(each.name))
        if not (variant.expected or variant.name.startswith(DEFAULTS)):
            for base in bases[:_BASES_TRIED]:
                yield variant._replace(files=tuple(dict.fromkeys(base.files + variant.files)))

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        if patch:
            return ChartFolder(self._context.patched(patch), self.directory).render(variant, overrides)
        if overrides:
            return self._render(variant, overrides)
        # An empty values file, as chart-testing wants one, is the defaults again.
        files = tuple(file for file in variant.files if not self._context.tree.is_empty(file))
        return memo_of(self).get((files, json.dumps(dict(variant.inline))), lambda: self._render(variant, {}))

    def experiment_cache(self, variant: Variant) -> Cache | None:
        return None if variant.bound and self.templating(variant).missing else self._context.cache

    def drop_caches(self) -> None:
        forget(self)

    def _render(self, variant: Variant, overrides: Values) -> Rendering:
        try:
            files = map(self._context.tree.read, variant.files)
            shown = (masked(decode(data, errors="replace")).encode() if b"ENC[" in data else data for data in files)
            given: list[bytes | Values] = [*shown, variant.inline, overrides]
            rendering = self._prepared().render(self.name, self._layers(variant), given, Target())
            if not (variant.bound and rendering.skipped):
                return rendering
            return with_missing_dependencies(rendering, self.templating(variant), overrides, "Chart", self.identity)
        except FileError as error:
            return Rendering(failure=failure_of(self._context.tree, error))

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        try:
            given = {layer.file: layer.role for layer in self._layers(variant) if layer.file}
            own = {path: role for path, role in self._prepared().files().items() if path not in given}
        except FileError:  # rendering reports it
            return {}
        return own | given

    def files_read(self, variant: Variant) -> Collection[str]:
        given = (path for each in variant.files for path in (each, self._context.tree.resolve(each) or each))
        return [*ChartIndex.of(self._context).files_of(self.directory), *given]

    def files_reviewed(self, variant: Variant) -> Collection[str]:
        try:
            return [
                *self._prepared().files_reviewed(),
                *(self._context.tree.resolve(each) or each for each in variant.files),
            ]
        except FileError:  # the chart as a whole is then reported
            return [path for path in self._context.tree.under(self.directory).values() if path]

    def templating(self, variant: Variant) -> Templating:
        return self._prepared().templating(self._layers(variant))

    def anchor(self, variant: Variant) -> Location:
        return Location(join(self.directory, "Chart.yaml"), 1)

    def anchor_of(self, variant: Variant, template: str) -> Location:
        """The line that gives the version of the dependency which the template belongs to."""
        key = template.partition("/charts/")[2].partition("/")[0]
        for name in ("Chart.yaml", "requirements.yaml"):
            file = join(self.directory, name)
            if key and self._context.tree.exists(file):
                layer = file_layer(self._context.tree.read(file), file, FileRole.DEFAULTS)
                for index, entry in enumerate(as_maps(layer.data.get("dependencies"))):
                    if (entry.get("alias") or entry.get("name")) == key:
                        return layer.locate(("dependencies", index, "version")) or Location(file, 1)
        return self.anchor(variant)

    @memoized
    def _prepared(self) -> PreparedChart:
        return PreparedChart(load_directory(self._context, self.directory), self._context.cache)

    def _layers(self, variant: Variant) -> list[Layer]:
        tree, tests = self._context.tree, join(self.directory, "ci")
        layers = [
            file_layer(
                tree.read(file),
                tree.resolve(file) or file,
                FileRole.TEST if is_within(file, tests) else FileRole.OVERRIDE,
            )
            for file in variant.files
        ]
        if variant.inline:
            config = self._context.config
            entry = config.chart(self.directory)
            lines = [each.line for each in (entry and entry.values) or () if each.inline == variant.inline]
            where = Location(config.path, lines[0]) if lines else None
            layers.append(Layer(FileRole.OVERRIDE, variant.inline, lambda path: where))
        return layers
