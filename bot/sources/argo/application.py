"""An Argo CD Application. Each of its sources that yields manifests is a source of ours."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from bot.downloads.references import GitRef, chart_in, oci_chart
from bot.git.tree import join
from bot.model.rendering import ValuePath
from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.files import failure_of, kustomization_in, read_map
from bot.render.manifests.objects import Manifest
from bot.sources.argo.chart import ApplicationChart
from bot.sources.argo.directory import Directory, Overlay
from bot.sources.gitops.deployed import Deployed, GraphPosition, unknown_fields
from bot.sources.gitops.repository import ClusterRepository
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import code

_KNOWN_FIELDS = {
    "spec": "source sources sourceHydrator destination project syncPolicy ignoreDifferences info revisionHistoryLimit"
}
_KNOWN_SOURCE_FIELDS = {
    "": "repoURL path chart targetRevision tagPrefix ref name helm kustomize directory plugin",
    "helm": """valueFiles ignoreMissingValueFiles values valuesObject parameters fileParameters releaseName namespace
        kubeVersion apiVersions skipSchemaValidation version passCredentials skipCrds skipTests""",
    "kustomize": """namePrefix nameSuffix namespace patches components ignoreMissingComponents replicas images
        commonLabels labelWithoutSelector labelIncludeTemplates forceCommonLabels commonAnnotations
        forceCommonAnnotations commonAnnotationsEnvsubst version""",
    "directory": "recurse include exclude jsonnet",
}
_TOOLS = ("helm", "kustomize", "directory", "plugin")


def make(position: GraphPosition, manifest: Manifest) -> list[Deployed]:
    places: list[ValuePath] = [
        ("spec", "sources", index) for index in range(len(as_maps(manifest.spec.get("sources"))))
    ]
    single = ("spec", "sourceHydrator", "drySource") if manifest.spec.get("sourceHydrator") else ("spec", "source")
    labels, parts = list[str](), list[Deployed]()
    for at in places or [single]:
        try:
            application = _with_overrides(position.graph.repository, manifest, at)
        except FileError as error:
            failure = failure_of(position.graph.context.tree, error)
            return [UnrenderableSource(position, f"Application/{manifest.name}", manifest, failure, [error.path])]
        source = as_map(values.get(application.raw, at))
        if source.get("ref") and not (source.get("path") or source.get("chart")):
            continue
        label = f"Application/{manifest.name}"
        if labels:
            label += f" ({as_text(source.get('chart') or source.get('path'))})"
        labels.append(label)
        count = labels.count(label)
        parts.append(_part(position, label if count == 1 else f"{label} #{count}", application, at, source))
        parts[-1].gaps = [*unknown_fields(manifest.raw, _KNOWN_FIELDS), *unknown_fields(source, _KNOWN_SOURCE_FIELDS)]
    for index, part in enumerate(parts):
        part.overridden_by = parts[index + 1 :]
    return parts


def _with_overrides(repository: ClusterRepository, manifest: Manifest, at: ValuePath) -> Manifest:
    """The Application with the `.argocd-source` files of a source's folder merged over it. Raises FileError."""
    source, tree = as_map(values.get(manifest.raw, at)), repository.context.tree
    folder = join("", as_text(source.get("path")))
    names = [join(folder, f".argocd-source{suffix}.yaml") for suffix in ("", f"-{manifest.name}")]
    files = [each for each in names if tree.exists(each) and not source.get("chart")]
    if not (files and repository.is_own(as_text(source.get("repoURL")), folder)):
        return manifest
    given = values.merge(*(read_map(tree.read(file), file) for file in files))
    changed = _merge_patch(source, {key: given[key] for key in _TOOLS if key in given})
    raw = deepcopy(dict(manifest.raw))
    values.get(raw, at[:-1])[at[-1]] = changed
    return replace(manifest, text=yamlio.dump(raw), inputs=(*manifest.inputs, *files))


def _merge_patch(data: Any, patch: Any) -> Any:
    """A JSON merge patch, in which a null removes its key."""
    if not isinstance(patch, dict):
        return patch
    result = {key: value for key, value in as_map(data).items() if key not in patch}
    return result | {key: _merge_patch(as_map(data).get(key), each) for key, each in patch.items() if each is not None}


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
    name, version = as_text(source.get("chart")), as_text(source.get("targetRevision"))
    if name:
        return ApplicationChart(
            position, label, manifest, at, chart_in(url if "://" in url else f"oci://{url}", name, version)
        )
    if url.startswith("oci://"):
        return ApplicationChart(position, label, manifest, at, oci_chart(url, version))
    if UNKNOWN in path:
        return UnrenderableSource(position, label, manifest, "its path comes from a value that is unknown")
    own = values.strings(
        [each.manifest.spec for each in position.ancestors if each.manifest and each.folder is not None]
    )
    if not (position.graph.repository.is_own(url, path) or (url in own and not manifest.generator)):
        if "helm" in source:
            return ApplicationChart(position, label, manifest, at, GitRef(url, path, version))
        return UnrenderableSource(
            position, label, manifest, f"{code(path or '.')} is not in this repository, and was not built"
        )
    path = tree.resolve(path) or path
    # Argo CD drops the settings of a tool that are all defaults, and then goes by the folder's files.
    chosen = [tool for tool in _TOOLS if any(as_map(source, tool).values())]
    if tree.exists(join(path, "Chart.yaml")) and chosen in ([], ["helm"]):
        return ApplicationChart(position, label, manifest, at, path)
    is_overlay = "directory" not in chosen and ("kustomize" in chosen or kustomization_in(tree, path))
    return (Overlay if is_overlay else Directory)(position, label, manifest, path, source)
