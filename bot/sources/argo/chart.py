"""A chart that an Application installs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.git import Changed, Tree
from bot.git.tree import join
from bot.model.rendering import ValuePath, Variant, merged
from bot.placement.pod.constraints import UNKNOWN
from bot.render.helm.template import Target
from bot.render.layers import set_layer
from bot.render.manifests.files import content, text_of
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.release.renderer import ChartLocation, InChart, ReleaseSpec, values_file
from bot.sources.base import Source
from bot.sources.gitops.deployed import GraphPosition
from bot.sources.gitops.release import Release, ResolvedRelease
from bot.support import values
from bot.support.memo import memoized
from bot.support.shapes import as_map, as_maps, as_text, as_texts


class _InRepository(NamedTuple):
    path: str


@memoized
def _has_applications(tree: Tree, chart: str) -> bool:
    texts = (content(tree, file) for file in tree.under(chart).values() if file)
    return any(b"kind: Application" in each or b"argocd-apps" in each for each in texts)


class ApplicationChart(Release):
    def __init__(
        self, position: GraphPosition, label: str, manifest: Manifest, at: ValuePath, chart: ChartLocation
    ) -> None:
        """`at` is the place of its source in the Application."""
        super().__init__(position, label, manifest, chart if isinstance(chart, str) else None)
        self._at, self._chart = at, chart
        self._helm, destination = as_map(values.get(manifest.raw, at), "helm"), as_map(manifest.spec, "destination")
        self._namespace = as_text(self._helm.get("namespace") or destination.get("namespace")) or "default"

    def is_parent(self) -> bool:
        if self.folder is None:
            return "argocd-apps" in str(self._chart)
        return _has_applications(self.context.tree, self.folder)

    def is_copy_of(self, earlier: Source, changed: Changed) -> bool:
        """One edit in a parent reaches all its Applications. Most are told to be the same without reading values."""
        is_plain = not (self.gaps or self.overridden_by or self._chart_changed(changed))
        if is_plain and isinstance(earlier, ApplicationChart):
            own, old = ((each.manifest.text, each._chart, each.clusters, each._borrowed()) for each in (self, earlier))
            if own == old and changed.isdisjoint(self._borrowed()):
                return True
        return super().is_copy_of(earlier, changed)

    @memoized
    def _borrowed(self) -> Sequence[str]:
        named = [each.path for each in self._values_files() if isinstance(each, _InRepository)]
        given = (self._parameter_file(each) for each in as_maps(self._helm.get("fileParameters")))
        return [self.context.tree.resolve(each) or each for each in (*named, *filter(None, given))]

    def files_read(self, variant: Variant) -> Collection[str]:
        if self.overridden_by:
            return super().files_read(variant)
        return [*self.inputs, *self._borrowed(), *(file for each in self.lineage for file in each._consulted())]

    def _location(self) -> object:
        return self._chart

    def _parameter_file(self, parameter: Mapping[str, Any]) -> str:
        path = join(self._chart, as_text(parameter.get("path"))) if isinstance(self._chart, str) else ""
        return path if self.context.tree.exists(path) else ""

    def _read(self) -> ResolvedRelease:
        helm, tree = self._helm, self.context.tree
        files = list(self._values_files())
        readable = (each for each in files if not isinstance(each, str))
        layers = [values_file(tree, each.path) if isinstance(each, _InRepository) else each for each in readable]
        # Argo CD does not merge the two: `valuesObject` replaces `values`.
        inline = "valuesObject" if helm.get("valuesObject") else "values"
        layers += self._inline(self.manifest, (*self._at, "helm", inline))
        lines = Lines(tree, self.manifest)
        for index, each in enumerate(as_maps(helm.get("parameters"))):
            value = as_text(each.get("value")).replace("$ARGOCD_APP_NAMESPACE", self._namespace)
            value = UNKNOWN if "$ARGOCD_" in value or "${ARGOCD_" in value else value
            where = lines.locate((*self._at, "helm", "parameters", index, "value"))
            name, is_text = as_text(each.get("name")), each.get("forceString") is True
            layers.append(set_layer(merged(layers), name, value, is_text, where))
        for each in as_maps(helm.get("fileParameters")):
            value = text_of(tree, path) if (path := self._parameter_file(each)) else UNKNOWN
            layers.append(set_layer(merged(layers), as_text(each.get("name")), value, True, None))
        name, apis = as_text(helm.get("releaseName")) or self.manifest.name, as_texts(helm.get("apiVersions"))
        release = ReleaseSpec(
            chart=self._chart,
            target=Target(name, self._namespace, as_text(helm.get("kubeVersion")), tuple(apis)),
            values=tuple(layers),
            checks_schema=not helm.get("skipSchemaValidation"),
            unknown=tuple(each for each in files if isinstance(each, str)),
        )
        version = (*self._at, "path" if isinstance(self._chart, str) else "targetRevision")
        return ResolvedRelease(release, (self.manifest, version), tuple(self._borrowed()))

    def _values_files(self) -> Iterator[_InRepository | InChart | str]:
        """Where each of `valueFiles` is, or its name where it cannot be read."""
        tree, optional = self.context.tree, self._helm.get("ignoreMissingValueFiles") is True
        listed = [(name, self._path_of(name, optional)) for name in as_texts(self._helm.get("valueFiles"))]
        taken = {path for _, path in listed}  # a glob leaves out the files that are named, or that it has met
        for name, path in listed:
            if path is not None:
                found = tree.glob(path)
                files = [each for each in found if each == path or each not in taken] if found or optional else [path]
                taken.update(files)
                yield from map(_InRepository, files)
            elif "://" in name or "$" in name:
                yield name.partition("?")[0].rpartition("@")[2]
            else:
                yield InChart(name, optional)

    def _path_of(self, name: str, optional: bool) -> str | None:
        """The path or glob that an entry of `valueFiles` has in this repository. None if it is elsewhere."""
        first, _, rest = name.partition("/")
        for source in as_maps(self.manifest.spec.get("sources")):
            if first == f"${as_text(source.get('ref'))}":
                path, url = join("", rest), as_text(source.get("repoURL"))
                is_own = self.repository.is_own(url, path if "*" not in path and not optional else "")
                return path if is_own else None
        if "://" in name or "$" in name or not isinstance(self._chart, str):
            return None
        return join(self._chart, name) if first else join("", rest)
