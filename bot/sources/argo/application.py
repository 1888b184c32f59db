"""An Argo CD Application. Each of its sources that yields manifests is a source of ours."""

from collections.abc import Iterator, Mapping
from typing import Any

from bot.downloads.references import GitRef
from bot.downloads.usage import argo_chart
from bot.git.tree import join
from bot.model.facts import ValuePath
from bot.placement.constraints import UNKNOWN
from bot.render.manifests.files import kustomization_in
from bot.render.manifests.objects import Manifest
from bot.sources.argo.chart import Chart
from bot.sources.argo.directory import Directory, Overlay
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support import values
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import code


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    listed = manifest.spec.get("sources")
    places: list[ValuePath] = [("spec", "sources", index) for index in range(len(as_maps(listed)))]
    labels: list[str] = []
    for at in places or [("spec", "source")]:
        source = as_map(values.get(manifest.raw, at))
        if source.get("ref") and not (source.get("path") or source.get("chart")):
            continue
        label = f"Application/{manifest.name}"
        if labels:
            label += f" ({as_text(source.get('chart') or source.get('path'))})"
        labels.append(label)
        count = labels.count(label)
        yield _part(position, label if count == 1 else f"{label} #{count}", manifest, at, source)


def _part(
    position: GraphPosition, label: str, manifest: Manifest, at: ValuePath, source: Mapping[str, Any]
) -> Deployed:
    tree, url, path = position.graph.context.tree, as_text(source.get("repoURL")), join("", as_text(source.get("path")))
    if not source:
        return UnrenderableSource(position, label, manifest, "it names no source")
    if "plugin" in source:
        # A kustomization or a chart in that folder is reviewed as a source of its own.
        is_known = kustomization_in(tree, path) or tree.exists(join(path, "Chart.yaml"))
        watched = [] if is_known else [file for file in tree.under(path).values() if file]
        return UnrenderableSource(position, label, manifest, "it is rendered by a plugin, which was not run", watched)
    if chart := argo_chart(source):
        return Chart(position, label, manifest, at, chart)
    if UNKNOWN in path:
        return UnrenderableSource(position, label, manifest, "its path comes from a value that is unknown")
    own = values.strings(
        [each.manifest.spec for each in position.ancestors if each.manifest and each.folder is not None]
    )
    if not (position.graph.repository.is_own(url, path) or (url in own and not manifest.generator)):
        if "helm" in source:
            return Chart(position, label, manifest, at, GitRef(url, path, as_text(source.get("targetRevision"))))
        return UnrenderableSource(
            position, label, manifest, f"{code(path or '.')} is not in this repository, and was not built"
        )
    path = tree.resolve(path) or path
    is_overlay = "kustomize" in source or kustomization_in(tree, path)
    if tree.exists(join(path, "Chart.yaml")) and "kustomize" not in source and "directory" not in source:
        return Chart(position, label, manifest, at, path)
    return (Overlay if is_overlay and not source.get("directory") else Directory)(
        position, label, manifest, path, source
    )
