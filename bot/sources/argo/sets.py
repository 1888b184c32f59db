"""An ApplicationSet: the Applications that its generators and its template give."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.model.rendering import Rendering, Variant
from bot.model.review import Location, Skip, Values
from bot.render.manifests.files import failure_of
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest
from bot.render.manifests.output import Output
from bot.sources.argo.generators import Generators, NotExpanded, ParameterSet, kind_of
from bot.sources.argo.templates import fill, parsed
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.templates import TemplateError
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text

_KNOWN_FIELDS = {
    "spec": """generators template templatePatch goTemplate goTemplateOptions applyNestedSelectors syncPolicy strategy
        preservedFields ignoreApplicationDifferences"""
}


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    yield ApplicationSet(position, f"ApplicationSet/{manifest.name}", manifest, None)


class ApplicationSet(Deployed):
    known_fields = _KNOWN_FIELDS
    manifest: Manifest

    def is_parent(self) -> bool:
        return True

    def manifests(self) -> Sequence[Manifest]:
        return self._output.manifests

    def anchor(self, variant: Variant) -> Location:
        return Lines(self.context.tree, self.manifest).nearest(("spec", "generators"))

    def _render(self, overrides: Values | None) -> Rendering:
        return replace(self._output, manifests=()).rendering()

    def _borrowed(self) -> Sequence[str]:
        failure = self._output.failure
        return [failure.location.path] if failure and failure.location else []

    def files_read(self, variant: Variant) -> Collection[str]:
        return [*super().files_read(variant), *(file for each in self.manifests() for file in each.inputs)]

    @once
    def _output(self) -> Output:
        output, generators = Output(), Generators(self.repository, self.manifest)
        for generator in as_maps(self.manifest.spec.get("generators")):
            try:
                output += Output(tuple(self._applications(generator, generators.rows(generator), generators.is_go)))
            except NotExpanded as error:
                output += Output(skipped=(Skip(self.name, str(error)),), partial=True)
            except TemplateError as error:
                output += error.as_output(self.name)
            except FileError as error:
                output += Output(failure=failure_of(self.context.tree, error))
        return output

    def _applications(
        self, generator: Mapping[str, Any], rows: Sequence[ParameterSet], is_go: bool
    ) -> Iterator[Manifest]:
        spec = self.manifest.spec
        own = _without_blanks(as_map(generator, kind_of(generator), "template"))
        template = [values.merge(as_map(spec, "template"), own), as_text(spec.get("templatePatch"))]
        filled = fill(self.context, template, [each.parameters for each in rows], is_go)
        for row, (application, patch) in zip(rows, filled, strict=True):
            raw = values.merge(application, *map(as_map, parsed(patch, "templatePatch")))
            yield replace(
                self.manifest,
                text=yamlio.dump({**raw, "apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}),
                kind="Application",
                inputs=(*self.inputs, *row.files),
                generator=self.manifest,
                template_path=("spec", "template"),
            )


def _without_blanks(template: Mapping[str, Any]) -> dict[str, Any]:
    """The template without its empty fields. A generator's own template has to name the required ones."""
    return {key: _without_blanks(each) if isinstance(each, dict) else each for key, each in template.items() if each}
