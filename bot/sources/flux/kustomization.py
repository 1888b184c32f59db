"""A Flux Kustomization."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git import Changed, Tree
from bot.git.tree import join
from bot.model.rendering import RenderFailure
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.parsing import labels
from bot.render.manifests.files import KUSTOMIZATION_NAMES, folders_above, kustomization_in, line_with, text_of
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output
from bot.render.release.postrender import kustomization_of
from bot.sources.flux.artifact import Artifact
from bot.sources.flux.origin import origin_of, path_in_source
from bot.sources.flux.substitution import ExpansionTooLarge, Variables, installation_files, is_strict
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.folder import Folder
from bot.sources.gitops.unrenderable import UnrenderableSource
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.words import code

_DISABLED = re.compile(r"""(?m)^    kustomize\.toolkit\.fluxcd\.io/substitute: ["']?disabled""")
_IS_OBJECT = re.compile(r"""(?m)^kind:|[{,] *"?kind"?:.*apiVersion|apiVersion"?:.*, *"?kind"?:""")
_KNOWN_FIELDS = {
    "spec": """path sourceRef patches patchesStrategicMerge patchesJson6902 images components ignoreMissingComponents
        targetNamespace namePrefix nameSuffix commonMetadata postBuild kubeConfig decryption
        dependsOn interval retryInterval timeout prune deletionPolicy force wait healthChecks healthCheckExprs
        serviceAccountName suspend buildMetadata ignore validation""",
    "spec.postBuild": "substitute substituteFrom substituteStrategy",
}


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    path, label = path_in_source(manifest.spec.get("path")), manifest.label
    if position.parent is None:
        # A root applies itself, and so fills in its own variables.
        own = Variables(labels(as_map(manifest.spec, "postBuild").get("substitute")), is_open=False)
        path = path if own.unset_in(path) else path_in_source(own.substitute(path))
    folder, source = origin_of(position, as_map(manifest.spec, "sourceRef"), path)
    if UNKNOWN in path:
        yield UnrenderableSource(position, label, manifest, "its path comes from a variable whose value is unknown")
    elif folder is None:
        why = f"{code(path or '.')} is not in this repository, and was not built"
        yield UnrenderableSource(position, label, manifest, why, source.inputs[:1] if source else ())
    else:
        yield Kustomization(position, label, manifest, position.graph.context.tree.resolve(folder) or folder)


class Kustomization(Folder):
    known_fields = _KNOWN_FIELDS
    manifest: Manifest

    def __init__(self, position: GraphPosition, label: str, manifest: Manifest, folder: str) -> None:
        super().__init__(position, label, manifest, folder)
        self._artifact = Artifact.of(self.repository, as_text(as_map(manifest.spec, "sourceRef").get("name")))

    def _edits(self) -> Mapping[str, Any]:
        spec, tree = self.manifest.spec, self.context.tree
        components = as_texts(spec.get("components"))
        if spec.get("ignoreMissingComponents"):
            components = [each for each in components if kustomization_in(tree, join(self.folder, each))]
        scanned = () if kustomization_in(tree, self.folder) else _scan(tree, self.folder, self._artifact)
        edits = {
            "resources": list(dict.fromkeys(scanned)),
            "namespace": as_text(spec.get("targetNamespace")),
            "namePrefix": as_text(spec.get("namePrefix")),
            "nameSuffix": as_text(spec.get("nameSuffix")),
            "components": components,
        }
        return {key: value for key, value in edits.items() if value} | kustomization_of(spec)

    def _build(self) -> Output:
        output = super()._build()
        if output.failure and self._artifact.includes_others:
            return replace(output, failure=output.failure._replace(certain=False))
        if lacking := next(filter(self._artifact.lacks, self.layout.files), None):
            why = f"it needs {code(lacking)}, which Flux leaves out of the source's artifact"
            return output + Output(failure=RenderFailure(why, self._where))
        return output

    def _is_affected(self, changed: Changed) -> bool:
        return not changed.isdisjoint(self._artifact.files) or super()._is_affected(changed)

    def _fingerprint(self, changed: Changed) -> object:
        return super()._fingerprint(changed) if changed.isdisjoint(self._artifact.files) else None

    def _finish(self, output: Output) -> Output:
        variable = [each for each in output.manifests if "$" in each.text and not _DISABLED.search(each.text)]
        unset = [(name, each) for each in variable for name in self._variables.unset_in(each.text)]
        variables = self._variables if variable else Variables({}, False)
        if unset and is_strict(self.repository):
            name, holder = unset[0]
            why = f"the variable {code(name)} in {code(holder.label)} has no value and no default"
            output += Output(failure=RenderFailure(why, line_with(self.context.tree, holder.inputs, "${" + name)))
            variables = variables._replace(known={**variables.known, **{name: UNKNOWN for name, _ in unset}})
        try:
            filled = {
                each: replace(each, text=variables.substitute(each.text), assumed=variables.assumed_in(each.text))
                for each in variable
            }
        except ExpansionTooLarge:
            return Output(failure=RenderFailure("its variables expand beyond the limit on output"))
        if broken := next((each for each in filled.values() if self.repository.deploys(each) and not each.raw), None):
            return Output(failure=RenderFailure(f"{code(broken.label)} is not valid YAML once its variables are in"))
        return replace(output, manifests=tuple(filled.get(each, each) for each in output.manifests))

    def _borrowed(self) -> Sequence[str]:
        return [file for _, found in self._references if found and found.kind == "ConfigMap" for file in found.inputs]

    def _consulted(self) -> Sequence[str]:
        variables = (file for _, found in self._references if found for file in found.inputs)
        sources = (
            each.file for kind in ("GitRepository", "ArtifactGenerator") for each in self.repository.written(kind)
        )
        versions = installation_files(self.repository) if self.manifest.spec.get("postBuild") else ()
        return [*super()._consulted(), *self._artifact.files, *variables, *sources, *versions]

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
        always = as_map(self.manifest.spec, "postBuild").get("substituteStrategy") == "Always"
        # The one name that a generator takes from an encrypted file is the word for unknown.
        optional = [each.get("optional") is True for each, found in self._references if not found or UNKNOWN in known]
        return Variables(
            {name: value.replace("\n", "") for name, value in known.items()},
            bool(optional),
            always,
            bool(optional) and all(optional),
        )


def _scan(tree: Tree, folder: str, artifact: Artifact) -> Iterator[str]:
    """What Flux lists for a folder without a kustomization: each manifest, and each subfolder that has one."""
    files = {name: real for name, real in tree.under(folder).items() if not artifact.lacks(join(folder, name))}
    ends = [name.rpartition("/") for name in files]
    whole = {inner for inner, _, name in ends if name in KUSTOMIZATION_NAMES}
    charts = {join(inner, "templates") for inner, _, name in ends if name == "Chart.yaml"}
    for name, real in sorted(files.items()):
        if charts.intersection(above := folders_above(name)):
            continue
        if top := next((each for each in above if each in whole), None):
            yield f"./{top}"
        elif real and name.endswith((".yaml", ".yml")) and _IS_OBJECT.search(text_of(tree, real)):
            yield f"./{name}"
