"""An ApplicationSet: the Applications that its list and git-directory generators give."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.git.tree import glob_matches
from bot.model.facts import RenderFailure, Variant
from bot.model.rendering import Rendering
from bot.model.review import Location, Skip, Values
from bot.render.manifests.files import folders_above
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output
from bot.sources.argo.templates import TemplateError, fill
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.support import limits, values, yamlio
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.words import code


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    yield ApplicationSet(position, f"ApplicationSet/{manifest.name}", manifest, None)


class ApplicationSet(Deployed):
    manifest: Manifest

    @property
    def _is_go(self) -> bool:
        return self.manifest.spec.get("goTemplate") is True

    def is_parent(self) -> bool:
        return True

    def manifests(self) -> Sequence[Manifest]:
        return self._output.manifests

    def anchor(self, variant: Variant) -> Location:
        return Lines(self.context.tree, self.manifest).nearest(("spec", "generators"))

    def _render(self, overrides: Values | None) -> Rendering:
        return replace(self._output, manifests=()).rendering()

    @once
    def _output(self) -> Output:
        output, spec = Output(), self.manifest.spec
        for generator in as_maps(spec.get("generators")):
            kind = next((key for key in generator if key != "selector"), "")
            options = as_map(generator, kind)
            parameters = None if "selector" in generator else self._parameters(kind, options)
            if parameters is None or len(parameters) > limits.GENERATED_APPLICATIONS:
                name = f"{kind} files" if options.get("files") else kind
                skip = Skip(self.name, f"its {code(name)} generator was not expanded")
                output += Output(skipped=(skip,), partial=True)
                continue
            template = values.merge(as_map(spec, "template"), _without_blanks(as_map(options, "template")))
            try:
                filled = fill(self.context, template, as_text(spec.get("templatePatch")), parameters, self._is_go)
            except TemplateError as error:
                return Output(failure=RenderFailure(f"its template cannot be filled: {error}"))
            output += Output(tuple(map(self._application, filled)))
        return output

    def _application(self, filled: Mapping[str, Any]) -> Manifest:
        raw = {**filled, "apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
        return replace(self.manifest, text=yamlio.dump(raw), kind="Application", generator=self.manifest)

    def _parameters(self, kind: str, options: Mapping[str, Any]) -> list[Mapping[str, Any]] | None:
        if kind == "list" and not options.get("elementsYaml"):
            return as_maps(options.get("elements"))
        if kind != "git" or not options.get("directories"):
            return None
        entries = as_maps(options["directories"])
        patterns = [(as_text(each.get("path")).replace("**", "*"), each.get("exclude") is True) for each in entries]
        # Argo CD does not look into hidden folders.
        folders = {folder for path in self.context.tree.files for folder in folders_above(path)}
        found = [
            folder
            for folder in sorted(folders)
            if "/." not in f"/{folder}"
            and {excludes for pattern, excludes in patterns if glob_matches(pattern, folder)} == {False}
        ]
        if not self.repository.is_own(
            as_text(options.get("repoURL")), found[0] if found else patterns[0][0] if patterns else ""
        ):
            return None
        return [self._of_folder(folder, options) for folder in found]

    def _of_folder(self, folder: str, options: Mapping[str, Any]) -> Mapping[str, Any]:
        steps = folder.split("/")
        names = {
            "basename": steps[-1],
            "basenameNormalized": re.sub(r"[^-a-z0-9.]", "-", steps[-1].lower()).strip("-."),
        }
        own: dict[str, Any] = (
            {"path": {"path": folder, "segments": steps, **names}}
            if self._is_go
            else {"path": folder}
            | {f"path.{key}": value for key, value in names.items()}
            | {f"path[{index}]": step for index, step in enumerate(steps)}
        )
        if prefix := as_text(options.get("pathParamPrefix")):
            own = {prefix: own}
        return own | {"values": as_map(options, "values")}


def _without_blanks(template: Mapping[str, Any]) -> dict[str, Any]:
    """The template without its empty fields. A generator's own template has to name the required ones."""
    return {key: _without_blanks(each) if isinstance(each, dict) else each for key, each in template.items() if each}
