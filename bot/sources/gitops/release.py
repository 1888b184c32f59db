"""A source that installs a chart."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from bot.downloads.references import ChartRef, GitRef
from bot.git import Changed
from bot.model.rendering import FileRole, Layer, Rendering, Templating, ValuePath, Variant
from bot.model.review import Location, Values
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.release.renderer import ReleaseRenderer, ReleaseSpec
from bot.sources.base import FormerSource
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import Deployed, Installation
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.memo import memoized, once
from bot.support.shapes import as_map


class ResolvedRelease(NamedTuple):
    """A release, with its references followed."""

    spec: ReleaseSpec
    version: tuple[Manifest, ValuePath]  # where the chart's version is written
    borrowed: tuple[str, ...]  # the files of the values and objects that it refers to
    assumed: tuple[str, ...] = ()  # as in those objects


class Release(Deployed):
    manifest: Manifest

    @abstractmethod
    def _read(self) -> ResolvedRelease:
        """Follow the object's references. Raises FileError."""

    @once
    def _resolved(self) -> ResolvedRelease:
        try:
            return self._read()
        except FileError as error:
            return ResolvedRelease(ReleaseSpec(error), (self.manifest, ("spec",)), (error.path,))

    def _location(self) -> object:
        """Where its chart is. Text is a path in this repository."""
        return self._resolved.spec.chart

    @once
    def _renderer(self) -> ReleaseRenderer:
        return ReleaseRenderer(self.context, self._resolved.spec, self.name, self.manifest.kind, self.manifest.name)

    @memoized
    def manifests(self) -> Sequence[Manifest]:
        with suppress(FileError):
            if self._renderer.may_deploy_sources():
                return list(manifests_in(self._render(None).text, self.manifest.file, tuple(self._files())))
        return ()

    def _fingerprint(self, changed: Changed) -> object:
        spec, _, borrowed, _ = self._resolved
        if isinstance(spec.chart, FileError) or self._chart_changed(changed):
            return None
        # What cannot be read may have changed all the same.
        sealed = [self.context.tree.files.get(path) for path in borrowed] if spec.unknown else []
        return spec.fingerprint(), self.clusters, sealed

    @property
    def is_remote(self) -> bool:
        """Whether its chart is someone else's."""
        return isinstance(self._location(), ChartRef | GitRef)

    def installation(self) -> Installation | None:
        return None if self.folder is None else Installation(self.folder, frozenset(self._borrowed()))

    def former(self) -> FormerSource | None:
        is_below_chart = any(each.manifest is None and each.installation() for each in self.position.ancestors)
        if self.folder is None or not is_below_chart:
            return None
        identity = ChartIndex.of(self.context).identity(self.folder)
        return FormerSource(self.folder or ".", identity, self._resolved.spec.target.release)

    def templating(self, variant: Variant) -> Templating | None:
        return self._renderer.templating()

    def files_reviewed(self, variant: Variant) -> Collection[str]:
        return self._renderer.files_reviewed(self.files(variant))

    def _consulted(self) -> Sequence[str]:
        chart = self._location()
        return ChartIndex.of(self.context).files_of(chart) if isinstance(chart, str) else ()

    def _is_volatile(self) -> bool:
        return self._renderer.is_volatile

    def _assumed(self) -> Sequence[str]:
        return [*self.manifest.assumed, *self._resolved.assumed]

    def namespace_of(self, stated: str) -> str:
        return stated or self._resolved.spec.target.namespace

    def anchor(self, variant: Variant) -> Location:
        manifest, path = self._resolved.version
        return Lines(self.context.tree, manifest).of_value(path)

    def _render(self, overrides: Values | None) -> Rendering:
        return self._renderer.render(overrides)

    def _borrowed(self) -> Sequence[str]:
        return self._resolved.borrowed

    def _files(self) -> Mapping[str, FileRole]:
        return {**self._renderer.chart_files(), **super()._files()}

    def _is_affected(self, changed: Changed) -> bool:
        return self._chart_changed(changed) or super()._is_affected(changed)

    def _chart_changed(self, changed: Changed) -> bool:
        chart = self._location()
        return isinstance(chart, str) and ChartIndex.of(self.context).is_affected_but_for_values(chart, changed)

    def _inline(self, manifest: Manifest, path: ValuePath) -> list[Layer]:
        """The layer of the values at `path` in an object, and another for the nulls that a patch swallowed."""
        lines, data = Lines(self.context.tree, manifest), values.get(manifest.raw, path)
        if isinstance(data, str):
            try:
                data = values.merge(*map(as_map, yamlio.load_all(data, "")))
            except FileError as error:
                raise FileError(*lines.nearest(path), f"these values are {error.cause}") from None
        layers = [Layer(FileRole.OVERRIDE, as_map(data), lambda inner: lines.locate((*path, *inner)))]
        if nulls := dict(lines.swallowed_nulls(path)):
            swallowed = values.merge(*(values.nest(each, None) for each in nulls))
            layers.append(Layer(FileRole.OVERRIDE, swallowed, nulls.get, swallowed=True))
        return layers
