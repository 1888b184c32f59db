"""A source that installs a chart."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.git import Changed
from bot.model.facts import FileRole, ValuePath, Variant
from bot.model.rendering import Layer, Rendering, Templating
from bot.model.review import Location, Values
from bot.render.manifests.files import failure_of
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.release.renderer import ReleaseRenderer, ReleaseSpec
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import Deployed
from bot.support import values, yamlio
from bot.support.cache import digest
from bot.support.errors import FileError
from bot.support.memo import once
from bot.support.shapes import as_map


class ResolvedRelease(NamedTuple):
    """A release, with its references followed."""

    release_spec: ReleaseSpec
    version: tuple[Manifest, ValuePath]  # where the chart's version is written
    borrowed: tuple[str, ...]  # the files of the values and objects that it refers to


class Release(Deployed):
    manifest: Manifest

    @abstractmethod
    def _read(self) -> ResolvedRelease:
        """Raises FileError."""

    @once
    def _resolved(self) -> ResolvedRelease | FileError:
        try:
            return self._read()
        except FileError as error:
            return error

    @once
    def _renderer(self) -> ReleaseRenderer | None:
        if isinstance(self._resolved, FileError):
            return None
        return ReleaseRenderer(
            self.context, self._resolved.release_spec, self.name, self.manifest.kind, self.manifest.name
        )

    @property
    def manifests(self) -> Sequence[Manifest]:
        return self._manifests

    @once
    def _manifests(self) -> Sequence[Manifest]:
        if not (self._renderer and self._renderer.mentions(b"toolkit.fluxcd.io/", b"argoproj.io/")):
            return ()
        try:
            return list(manifests_in(self._render(None).text, self.manifest.file, tuple(self._files())))
        except FileError:
            return ()

    def digest(self, changed: Changed) -> str | None:
        if isinstance(self._resolved, FileError) or self._chart_changed(changed) or self.nests:
            return None
        release_spec = self._resolved.release_spec
        given = [(each.data, each.swallowed) if isinstance(each, Layer) else each for each in release_spec.values]
        # What cannot be read may have changed all the same.
        sealed = [self.context.tree.files.get(path) for path in self._borrowed()] if release_spec.unknown else []
        return digest(repr([replace(release_spec, values=()), given, self.clusters, sealed]))

    def templating(self, variant: Variant) -> Templating | None:
        return self._renderer.templating() if self._renderer else None

    def anchor(self, variant: Variant) -> Location:
        manifest, path = (self.manifest, ("spec",)) if isinstance(self._resolved, FileError) else self._resolved.version
        return Lines(self.context.tree, manifest).of_value(path)

    def _render(self, overrides: Values | None) -> Rendering:
        if isinstance(self._resolved, FileError):
            return Rendering(failure=failure_of(self.context.tree, self._resolved))
        assert self._renderer
        return self._renderer.render(overrides)

    def _files(self) -> Mapping[str, FileRole]:
        chart = self._renderer.chart_files() if self._renderer else {}
        return {**chart, **dict.fromkeys([*self._borrowed(), *self.feeds], FileRole.OVERRIDE)}

    def _is_affected(self, changed: Changed) -> bool:
        if not changed.isdisjoint([*self.feeds, *self._borrowed()]) or self._chart_changed(changed):
            return True
        if isinstance(self._resolved, FileError):
            return self._resolved.path in changed
        return self.nests and any(each.is_affected(changed) for each in self.deployed_sources)

    def _borrowed(self) -> tuple[str, ...]:
        return () if isinstance(self._resolved, FileError) else self._resolved.borrowed

    def _chart_changed(self, changed: Changed) -> bool:
        chart = None if isinstance(self._resolved, FileError) else self._resolved.release_spec.chart
        return isinstance(chart, str) and ChartIndex.of(self.context).is_affected(chart, changed)

    def _inline(self, manifest: Manifest, path: ValuePath) -> list[Layer]:
        """The values at `path` in an object, as a map or as YAML text, and the nulls that never got there."""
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
