"""A source that deploys a folder of this repository."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git import Changed
from bot.model.facts import FileRole, RenderFailure, Variant
from bot.model.rendering import Rendering
from bot.model.review import Location, Values
from bot.render.manifests.files import content
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest, written_in
from bot.render.manifests.output import Output
from bot.render.overlay.build import build
from bot.render.overlay.charts import chart_folder
from bot.render.overlay.layout import Layout
from bot.sources.charts.index import ChartIndex
from bot.sources.gitops.deployed import Deployed
from bot.support.cache import digest
from bot.support.memo import once
from bot.support.shapes import as_maps
from bot.support.text import decode
from bot.support.words import code

_NAME = re.compile(r"""(?:name|value)[\\"']*:[\s\\"']*(?:&\S+\s+)?([\w.-]+)""")  # in a reference, or in a patch to one
_SHARED_KINDS = ("ConfigMap", "HelmRepository", "OCIRepository", "GitRepository", "HelmChart")


class Folder(Deployed):
    """As it stands, a Kustomize overlay. Flux and Argo CD add their edits."""

    folder: str

    def _edits(self) -> Mapping[str, Any]:
        return {}

    def _build(self) -> Output:
        return build(self.context, Layout.of(self.context, self.folder, self._edits()), self.name)

    def _finish(self, output: Output) -> Output:
        return output

    def _borrowed(self) -> Sequence[str]:
        """The files of objects that it reads from other sources."""
        return ()

    @once
    def layout(self) -> Layout:
        """Without the edits that name no file, so that it is mostly one that has been worked out before."""
        edits = self._edits()
        names_files = (
            "resources" in edits
            or "components" in edits
            or any("path" in each for each in as_maps(edits.get("patches")))
        )
        return Layout.of(self.context, self.folder, edits if names_files else None)

    @once
    def built(self) -> Output:
        """Before anything is filled in from other sources."""
        if self.manifest and not self.repository.has(self.folder):
            return Output(failure=RenderFailure(f"its path {code(self.folder)} is not in the repository", self._where))
        return self._build()

    @once
    def _output(self) -> Output:
        output, above = self._finish(self.built), (*self.feeds, *self._borrowed())
        return replace(output, manifests=tuple(replace(each, feeds=each.feeds + above) for each in output.manifests))

    @property
    def manifests(self) -> Sequence[Manifest]:
        return self._output.manifests

    @once
    def nests(self) -> bool:
        declarations = [file for file in self.layout.resources if file in self.repository.declarations]
        return any(
            self.repository.is_parent(each) for file in declarations for each in written_in(self.context.tree, file)
        )

    def repeats(self, ancestor: Deployed) -> bool:
        return isinstance(ancestor, Folder) and self.layout.resources == ancestor.layout.resources

    def defines(self, name: str) -> bool:
        """Whether it may yield an object of that name for others to use. This is told without building it."""
        tree, word = self.context.tree, name.encode()
        files = [file for file in self.layout.resources if word in content(tree, file)]
        return any(each == name for each, _, _ in self.layout.generated) or name in self._shared_names(files)

    def changed_names(self, changed: Changed) -> Iterator[str]:
        """Of the objects that others may use, those that the changes can alter."""
        feeds, everything = self.layout.feeds, bool(self.manifest and self.manifest.file in changed)
        touched = {file for file in feeds if everything or file in changed or not changed.isdisjoint(feeds[file])}
        yield from self._shared_names([file for file in self.layout.resources if file in touched])
        for name, files, file in self.layout.generated:
            if file in touched or not changed.isdisjoint(files.values()):
                yield name

    def digest(self, changed: Changed) -> str | None:
        if self.nests or self._may_borrow(changed) or self._charts_changed(changed):
            return None
        files = (f"{file} {self.context.tree.files[file]}" for file in self.layout.files)
        plans = (repr(plan.data) for plan in self.layout.plans.values())
        return digest(repr([self.manifest and self.manifest.spec, self.clusters]), *files, *plans)

    def anchor(self, variant: Variant) -> Location:
        for each in self.layout.external:
            entry = (
                each.entry if isinstance(each.entry, str) else str(each.entry.get("version") or each.entry.get("name"))
            )
            if each.plan.file:
                return each.plan.line_of(entry)
        return self._where

    @property
    def _where(self) -> Location:
        if self.manifest:
            lines = Lines(self.context.tree, self.manifest)
            return lines.locate(("spec", "path")) or lines.nearest(("spec", "source", "path"))
        return Location(self.layout.top.file, 1)

    def _render(self, overrides: Values | None) -> Rendering:
        return self._output.rendering()

    def _files(self) -> Mapping[str, FileRole]:
        charts = [file for folder in self._charts() for file in self.context.tree.under(folder).values() if file]
        return dict.fromkeys([*charts, *self.layout.files, *self.feeds, *self._borrowed()], FileRole.OVERRIDE)

    def _is_affected(self, changed: Changed) -> bool:
        inputs = [*self.feeds, *self.layout.files]
        if not changed.isdisjoint(inputs) or not changed.isdisjoint(self.context.tree.links):
            return True
        if self._charts_changed(changed):
            return True
        return (self.nests or self._may_borrow(changed)) and (
            not changed.isdisjoint(self._borrowed()) or any(each.is_affected(changed) for each in self.deployed_sources)
        )

    def _may_borrow(self, changed: Changed) -> bool:
        """Whether it mentions a changed chart or object that is not its own."""
        words = self.graph.changed_words(changed)
        if not words:
            return False
        resources, tree = set(self.layout.resources), self.context.tree
        files = [file for file in self.layout.files if file in self.repository.declarations or file not in resources]
        own = self.manifest.text if self.manifest else ""
        text = "\n".join([own, *(decode(content(tree, each), errors="replace") for each in files)])
        mentioned = [word for word in words if word in text]
        if any(word in self.repository.charts or word in changed for word in mentioned):
            return True
        # Where a variable gives a name, any mention may be its value.
        names = set(_NAME.findall(text)) if mentioned and "name: ${" not in text else set(mentioned)
        return any(word in names and not self.defines(word) for word in mentioned)

    def _shared_names(self, files: Sequence[str]) -> set[str]:
        tree = self.context.tree
        return {each.name for file in files for each in written_in(tree, file) if each.kind in _SHARED_KINDS}

    def _charts(self) -> list[str]:
        return [chart_folder(each.plan, each.entry) for each in self.layout.external if not isinstance(each.entry, str)]

    def _charts_changed(self, changed: Changed) -> bool:
        return any(ChartIndex.of(self.context).is_affected(folder, changed) for folder in self._charts())
