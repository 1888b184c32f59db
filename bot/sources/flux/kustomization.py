"""A Flux Kustomization."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git import Tree
from bot.git.tree import join
from bot.model.facts import RenderFailure
from bot.placement.constraints import UNKNOWN
from bot.placement.parsing import labels
from bot.render.manifests.files import KUSTOMIZATION_NAMES, folders_above, kustomization_in, text_of
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output
from bot.render.release.postrender import inline_patches
from bot.sources.flux.origin import origin_of, path_in_source
from bot.sources.flux.substitution import TooLarge, Variables
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import code

_DISABLED = re.compile(r"""(?m)^    kustomize\.toolkit\.fluxcd\.io/substitute: ["']?disabled""")
_IS_OBJECT = re.compile(r"""(?m)^kind:|[{,] *"?kind"?:.*apiVersion|apiVersion"?:.*, *"?kind"?:""")


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    path, label = path_in_source(manifest.spec.get("path")), manifest.label
    folder, source = origin_of(position, as_map(manifest.spec, "sourceRef"), path)
    if UNKNOWN in path:
        yield UnrenderableSource(position, label, manifest, "its path comes from a variable whose value is unknown")
    elif folder is None:
        why = f"{code(path or '.')} is not in this repository, and was not built"
        yield UnrenderableSource(position, label, manifest, why, source.inputs[:1] if source else ())
    else:
        yield Kustomization(position, label, manifest, position.graph.context.tree.resolve(folder) or folder)


class Kustomization(Folder):
    manifest: Manifest

    def _edits(self) -> Mapping[str, Any]:
        spec, tree = self.manifest.spec, self.context.tree
        components = as_texts(spec.get("components"))
        if spec.get("ignoreMissingComponents"):
            components = [each for each in components if kustomization_in(tree, join(self.folder, each))]
        edits = {
            "resources": [] if kustomization_in(tree, self.folder) else list(dict.fromkeys(_scan(tree, self.folder))),
            "namespace": as_text(spec.get("targetNamespace")),
            "namePrefix": as_text(spec.get("namePrefix")),
            "nameSuffix": as_text(spec.get("nameSuffix")),
            "patches": list(inline_patches(spec)),
            "components": components,
        }
        return {key: value for key, value in edits.items() if value}

    def _finish(self, output: Output) -> Output:
        def filled(each: Manifest) -> Manifest:
            is_plain = "$" not in each.text or _DISABLED.search(each.text)
            return each if is_plain else replace(each, text=self._variables.substitute(each.text))

        try:
            manifests = tuple(map(filled, output.manifests))
        except TooLarge:
            return Output(failure=RenderFailure("its variables expand beyond the limit on output"))
        for each in manifests:
            if self.repository.deploys(each) and not each.raw:
                return Output(failure=RenderFailure(f"{code(each.label)} is not valid YAML once its variables are in"))
        return replace(output, manifests=manifests)

    def _borrowed(self) -> Sequence[str]:
        return [file for _, found in self._references if found and found.kind == "ConfigMap" for file in found.inputs]

    @once
    def _references(self) -> list[tuple[Mapping[str, Any], Manifest | None]]:
        namespace = self.manifest.namespace
        return [
            (each, self.graph.find(self, as_text(each.get("kind")), namespace, as_text(each.get("name")), early=True))
            for each in as_maps(as_map(self.manifest.spec, "postBuild").get("substituteFrom"))
        ]

    @once
    def _variables(self) -> Variables:
        known: dict[str, str] = {}
        for _, found in self._references:
            raw = found.raw if found else {}
            for name, value in (labels(raw.get("data")) | labels(raw.get("stringData"))).items():
                known[name] = UNKNOWN if raw["kind"] == "Secret" or "${" in value else value
        known |= labels(as_map(self.manifest.spec, "postBuild").get("substitute"))
        is_open = any(found is None for _, found in self._references)
        return Variables({name: value.replace("\n", "") for name, value in known.items()}, is_open)


def _scan(tree: Tree, folder: str) -> Iterator[str]:
    """What Flux lists for a folder without a kustomization: each manifest, and each subfolder that has one."""
    files = tree.under(folder)
    ends = [name.rpartition("/") for name in files]
    whole = {inner for inner, _, name in ends if name in KUSTOMIZATION_NAMES}
    charts = {join(inner, "templates") for inner, _, name in ends if name == "Chart.yaml"}
    for name, real in sorted(files.items()):
        if charts.intersection(above := folders_above(name)) or name.startswith(".github/"):
            continue
        if top := next((each for each in above if each in whole), None):
            yield f"./{top}"
        elif real and name.endswith((".yaml", ".yml")) and _IS_OBJECT.search(text_of(tree, real)):
            yield f"./{name}"
