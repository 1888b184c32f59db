"""A source that deploys a folder of this repository."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git import Changed
from bot.model.rendering import FileRole, RenderFailure, Rendering, Variant
from bot.model.review import Location, Values
from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output
from bot.render.overlay.build import build, chart_folder
from bot.render.overlay.layout import Layout
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import Deployed
from bot.support.memo import memoized, once
from bot.support.shapes import as_maps
from bot.support.text import decode
from bot.support.words import code

_NAME = re.compile(r"""(?:name|value)[\\"']*:[\s\\"']*(?:&\S+\s+)?([\w.-]+)""")  # in a reference, or in a patch to one
_VARIABLE = re.compile(r"\$\{\w+[^{}\n]{0,200}\}")
_SHARED_KINDS = ("ConfigMap", "HelmRepository", "OCIRepository", "GitRepository", "HelmChart", "HelmChartConfig")


def without_variables(output: Output) -> Output:
    masked = (replace(each, text=_VARIABLE.sub(UNKNOWN, each.text)) for each in output.manifests)
    return replace(output, manifests=tuple(masked))


class Folder(Deployed):
    """A Kustomize overlay. Subclasses add the edits that Flux and Argo CD make to its kustomization."""

    folder: str

    def _edits(self) -> Mapping[str, Any]:
        return {}

    def _build(self) -> Output:
        return build(self.context, Layout(self.context, self.folder, self._edits()), self.name)

    def _finish(self, output: Output) -> Output:
        """The objects with their variables filled in. Where nothing declares the folder, a script may fill in any."""
        return output if self.manifest else without_variables(output)

    def _own_files(self) -> Collection[str]:
        return [*super()._own_files(), self.layout.top.file]

    def files_left_out(self) -> Collection[str]:
        output = self._output
        resources = self.layout.resources if output.failure or output.partial else ()
        return set(resources) - {each.file for each in output.manifests}

    def _unbuilt(self) -> Sequence[str]:
        """The files that it deploys and that are not built here, such as Jsonnet."""
        return ()

    @once
    def layout(self) -> Layout:
        """Its files. Most edits name no file, and then the folder's own layout, which is cached, serves."""
        edits = self._edits()
        if (
            "resources" in edits
            or "components" in edits
            or any("path" in each for each in as_maps(edits.get("patches")))
        ):
            return Layout(self.context, self.folder, edits)
        return Layout.of(self.context, self.folder)

    @once
    def built(self) -> Output:
        """Its objects, before any variable is filled in from other sources."""
        if self.manifest and not self.repository.has(self.folder):
            return Output(failure=RenderFailure(f"its path {code(self.folder)} is not in the repository", self._where))
        return self._build()

    @once
    def _bootstrap(self) -> "Folder | None":
        """Of an overlay that nothing else deploys: the Flux Kustomization in it that applies this same folder."""
        if self.manifest or not self.is_parent():
            return None
        own = (each for each in self.built.manifests if each.kind == "Kustomization")
        made = (source for each in own for source in self.graph.make(each, self.position))
        return next((each for each in made if isinstance(each, Folder) and each.folder == self.folder), None)

    @property
    def applies_itself(self) -> bool:
        """Whether the object that deploys it is among its own, as with the one that bootstraps a cluster."""
        return self.manifest.file in self.layout.files if self.manifest else bool(self._bootstrap)

    def _borrowed(self) -> Sequence[str]:
        return self._bootstrap._borrowed() if self._bootstrap else ()

    @once
    def _output(self) -> Output:
        if self._bootstrap:
            return self._bootstrap._output
        output, above = self._finish(self.built), (*self.inputs, *self._borrowed())
        return replace(output, manifests=tuple(replace(each, inputs=each.inputs + above) for each in output.manifests))

    def manifests(self) -> Sequence[Manifest]:
        return self._output.manifests

    @memoized
    def is_parent(self) -> bool:
        return any(map(self.repository.is_parent, self.declarations()))

    def declarations(self) -> Iterator[Manifest]:
        """The Flux and Argo CD objects among its resources, as they are written."""
        files = self.repository.declarations.intersection(self.layout.resources)
        return filter(self.repository.deploys, self.repository.objects_in(files))

    def repeats(self, ancestor: Deployed) -> bool:
        return isinstance(ancestor, Folder) and self.layout.resources == ancestor.layout.resources

    def defines(self, name: str) -> bool:
        """Whether it may hold an object of that name for other sources to use. Nothing is built to tell."""
        files = [file for file in self.layout.resources if name.encode() in self.repository.content(file)]
        return any(each == name for each, _, _ in self.layout.generated) or name in self._shared_names(files)

    def changed_names(self, changed: Changed) -> Iterator[str]:
        """The names of its objects that other sources may use and that the changes can alter."""
        inputs, everything = self.layout.inputs, bool(self.manifest and self.manifest.file in changed)
        touched = {file for file in inputs if everything or file in changed or not changed.isdisjoint(inputs[file])}
        yield from self._shared_names([file for file in self.layout.resources if file in touched])
        for name, files, file in self.layout.generated:
            if file in touched or not changed.isdisjoint(files.values()):
                yield name

    def _fingerprint(self, changed: Changed) -> object:
        if self.is_parent() or self._may_borrow(changed) or self._charts_changed(changed):
            return None
        files = [(file, self.context.tree.files.get(file)) for file in (*self.layout.files, *self._unbuilt())]
        plans = [plan.data for plan in self.layout.plans.values()]
        return self.manifest and self.manifest.spec, self.clusters, files, plans

    def anchor(self, variant: Variant) -> Location:
        for entry, _, plan in self.layout.external:
            if plan.file:
                return plan.line_of(entry if isinstance(entry, str) else str(entry.get("version") or entry.get("name")))
        return self._where

    @property
    def _where(self) -> Location:
        if self.manifest:
            lines = Lines(self.context.tree, self.manifest)
            return lines.locate(("spec", "path")) or lines.nearest(("spec", "source", "path"))
        return Location(self.layout.top.file or self.layout.files[0], 1)

    def _render(self, overrides: Values | None) -> Rendering:
        return self._output.rendering()

    def _files(self) -> Mapping[str, FileRole]:
        charts = [file for folder in self._charts() for file in self.context.tree.under(folder).values() if file]
        return dict.fromkeys([*charts, *self.layout.files, *self.inputs, *self._borrowed()], FileRole.OVERRIDE)

    def _consulted(self) -> Sequence[str]:
        charts = (file for folder in self._charts() for file in ChartIndex.of(self.context).files_of(folder))
        return [
            *charts,
            *self._unbuilt(),
            *self.context.tree.links,
            *(self._bootstrap._consulted() if self._bootstrap else ()),
        ]

    def _is_volatile(self) -> bool:
        return self.built.is_volatile

    def _is_affected(self, changed: Changed) -> bool:
        own = [*self.inputs, *self.layout.files, *self._unbuilt(), *self.context.tree.links]
        if not changed.isdisjoint(own) or self._charts_changed(changed):
            return True
        return (self.is_parent() or self._may_borrow(changed)) and (
            not changed.isdisjoint(self._borrowed()) or any(each.is_affected(changed) for each in self.deployed_sources)
        )

    def _may_borrow(self, changed: Changed) -> bool:
        """Whether it mentions a changed chart or object that is not its own."""
        words = self.graph.changed_words(changed)
        if not words:
            return False
        resources = set(self.layout.resources)
        files = [file for file in self.layout.files if file in self.repository.declarations or file not in resources]
        own = self.manifest.text if self.manifest else ""
        text = "\n".join([own, *(decode(self.repository.content(each), errors="replace") for each in files)])
        mentioned = [word for word in words if word in text]
        if any(word in self.repository.charts or word in changed for word in mentioned):
            return True
        # Where a variable gives a name, any mention may be its value.
        names = set(_NAME.findall(text)) if mentioned and "name: ${" not in text else set(mentioned)
        return any(word in names and not self.defines(word) for word in mentioned)

    def _shared_names(self, files: Sequence[str]) -> set[str]:
        return {each.name for each in self.repository.objects_in(files) if each.kind in _SHARED_KINDS}

    def _charts(self) -> list[str]:
        return [chart_folder(each.plan, each.entry) for each in self.layout.external if not isinstance(each.entry, str)]

    def _charts_changed(self, changed: Changed) -> bool:
        return any(ChartIndex.of(self.context).is_affected(folder, changed) for folder in self._charts())
