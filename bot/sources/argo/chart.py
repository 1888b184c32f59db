"""A chart that an Application installs."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.downloads.references import ChartRef, GitRef
from bot.git.tree import join
from bot.model.facts import ValuePath
from bot.model.rendering import Layer
from bot.placement.constraints import UNKNOWN
from bot.render.helm.template import Target
from bot.render.manifests.files import content
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.release.renderer import InChart, ReleaseSpec, values_file
from bot.render.release.settings import setting
from bot.sources.gitops.deployed import GraphPosition
from bot.sources.gitops.release import Release, ResolvedRelease
from bot.support import values
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text


class Chart(Release):
    def __init__(
        self, position: GraphPosition, label: str, manifest: Manifest, at: ValuePath, chart: str | ChartRef | GitRef
    ) -> None:
        """`at` is the place of its source in the Application."""
        super().__init__(position, label, manifest, chart if isinstance(chart, str) else None)
        self._at, self._chart = at, chart
        self._helm = as_map(values.get(manifest.raw, at), "helm")

    @once
    def nests(self) -> bool:
        if not isinstance(self._chart, str):
            return "argocd-apps" in str(self._chart)
        tree = self.context.tree
        texts = [content(tree, file) for file in tree.under(self._chart).values() if file]
        return any(b"kind: Application" in each or b"argocd-apps" in each for each in texts)

    def _read(self) -> ResolvedRelease:
        helm, tree = self._helm, self.context.tree
        files = list(self._values_files())
        layers = [each for each in files if not isinstance(each, str)]
        # Argo CD does not merge the two: `valuesObject` replaces `values`.
        layers += self._inline(
            self.manifest, (*self._at, "helm", "valuesObject" if helm.get("valuesObject") else "values")
        )
        lines = Lines(tree, self.manifest)
        for index, each in enumerate(as_maps(helm.get("parameters"))):
            current = values.merge(
                *(layer.data for layer in layers if isinstance(layer, Layer) and not layer.swallowed)
            )
            value = as_text(each.get("value")).replace("$ARGOCD_APP_NAMESPACE", self._namespace)
            value = UNKNOWN if "$ARGOCD_" in value or "${ARGOCD_" in value else value
            where = lines.locate((*self._at, "helm", "parameters", index, "value"))
            layers.append(setting(current, as_text(each.get("name")), value, each.get("forceString") is True, where))
        release_spec = ReleaseSpec(
            chart=self._chart,
            target=Target(as_text(helm.get("releaseName")) or self.manifest.name, self._namespace),
            values=tuple(layers),
            unknown=tuple(each for each in files if isinstance(each, str)),
        )
        version = (*self._at, "path" if isinstance(self._chart, str) else "targetRevision")
        borrowed = tuple(each.file for each in layers if isinstance(each, Layer) and each.file)
        return ResolvedRelease(release_spec, (self.manifest, version), borrowed)

    @property
    def _namespace(self) -> str:
        return (
            as_text(self._helm.get("namespace") or as_map(self.manifest.spec, "destination").get("namespace"))
            or "default"
        )

    def _values_files(self) -> Iterator[Layer | InChart | str]:
        """Text names a file that cannot be read."""
        listed, optional = self._helm.get("valueFiles"), self._helm.get("ignoreMissingValueFiles") is True
        references: dict[str, Mapping[str, Any]] = {
            f"${as_text(each.get('ref'))}": each for each in as_maps(self.manifest.spec.get("sources"))
        }
        tree = self.context.tree
        for name in map(as_text, listed if isinstance(listed, list) else ()):
            first, _, rest = name.partition("/")
            if first in references:
                path, url = join("", rest), as_text(references[first].get("repoURL"))
                if not self.repository.is_own(url, path if "*" not in path and not optional else ""):
                    yield name
                    continue
            elif "://" in name or "$" in name:
                yield name.partition("?")[0].rpartition("@")[2]
                continue
            elif isinstance(self._chart, str):
                path = join(self._chart, name) if first else join("", rest)
            else:
                yield InChart(name, optional)
                continue
            yield from (values_file(tree, each) for each in tree.glob(path) or ([] if optional else [path]))
