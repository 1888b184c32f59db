"""Manifests that are taken as they are written: another tool's output, and a file that no source includes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.git import Changed
from bot.model.rendering import FileRole, Patch, Rendering, Variant
from bot.model.review import Location, Skip, Values
from bot.model.source_kinds import DEPLOYING_KINDS
from bot.placement.read.extraction import distinct
from bot.placement.validate.validation import RELEASE_KINDS
from bot.render.context import Context
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output, read_plain
from bot.render.release.declared import declared_workloads
from bot.sources.base import Source
from bot.sources.gitops.deployed import cluster_named, clusters_holding
from bot.sources.gitops.folder import without_variables
from bot.support.memo import once
from bot.support.shapes import as_map
from bot.support.words import code

_INSTALLED_BY = re.compile(r"""(?:helm\.toolkit\.fluxcd\.io/name|app\.kubernetes\.io/instance)"?: *["']?([\w.-]+)""")


class _Manifests(Source):
    def __init__(self, context: Context, name: str, paths: Sequence[str], cluster: str | None) -> None:
        self.name = self.identity = name
        self._context, self._paths, self._cluster = context, paths, cluster

    def is_affected(self, changed: Changed) -> bool:
        return not changed.isdisjoint(self._paths)

    def variants(self) -> Sequence[Variant]:
        return [Variant("", bound=True, cluster=self._cluster)]

    def render(self, variant: Variant, overrides: Values | None = None, patch: Patch | None = None) -> Rendering:
        return self._rendering(self._context.patched(patch)) if patch else self._as_written

    @once
    def _as_written(self) -> Rendering:
        return self._rendering(self._context)

    def _rendering(self, context: Context) -> Rendering:
        return self._finish(read_plain(context.tree, self._paths, self.name))

    def _finish(self, output: Output) -> Rendering:
        return output.rendering()

    def files(self, variant: Variant) -> Mapping[str, FileRole]:
        return dict.fromkeys(self._paths, FileRole.OVERRIDE)

    def anchor(self, variant: Variant) -> Location:
        return Location(self._paths[0], 1)


class LooseManifest(_Manifests):
    """A file without the patches, variables and cluster that its parent would give it."""

    adds_to_state = False

    def __init__(self, context: Context, file: str) -> None:
        super().__init__(context, file, [file], "")

    def _finish(self, output: Output) -> Rendering:
        masked = without_variables(output).manifests
        releases = (each for each in masked if each.kind == "HelmRelease")
        declared = (declared_workloads(each.kind, each.name, as_map(each.spec, "values"), ()) for each in releases)
        return replace(output, manifests=masked, declared=sum(declared, ())).rendering()


class RenderedOutput(_Manifests):
    """What another tool rendered for one cluster."""

    def _finish(self, output: Output) -> Rendering:
        rendering = output.rendering()
        # It can hold a whole cluster, where one name recurs in several namespaces.
        keyed = (
            replace(each, key=f"{re.sub(r'#[0-9]+$', '', each.key)} in {each.namespace}") if each.namespace else each
            for each in rendering.workloads
        )
        gaps = (Skip(self.name, each) for each in self._gaps(output.manifests))
        return rendering._replace(workloads=distinct(keyed), skipped=(*rendering.skipped, *gaps))

    def _gaps(self, manifests: Sequence[Manifest]) -> Iterator[str]:
        if not manifests:
            yield "it holds no Kubernetes object; give a stream, an array or a `List` of them"
        installed = {name for each in manifests if not _is_release(each) for name in _INSTALLED_BY.findall(each.text)}
        for each in manifests:
            if _is_release(each) and each.name not in installed:
                yield f"it holds {code(each.label)}, but nothing that this installs"


def _is_release(manifest: Manifest) -> bool:
    return (manifest.group, manifest.kind) in DEPLOYING_KINDS and manifest.kind in (*RELEASE_KINDS, "HelmChart")


def rendered_outputs(context: Context, root: str, files: Sequence[str]) -> list[Source]:
    """A source for each cluster that the files are for. `root` is the file or folder that holds them all."""
    config, by_cluster = context.config, dict[str | None, list[str]]()
    for file in files:
        steps = (file.removeprefix(root).lstrip("/").partition("/")[0], root.rpartition("/")[2])
        named = cluster_named(config, (re.sub(r"\.(ya?ml|json)$", "", each) for each in steps))
        for cluster in clusters_holding(config, [file]) or named or (config.home,):
            by_cluster.setdefault(cluster, []).append(file)
    names = {each: "rendered" if each in (None, config.home) else f"rendered for {each}" for each in by_cluster}
    return [RenderedOutput(context, names[cluster], paths, cluster) for cluster, paths in by_cluster.items()]
