"""A ResourceSet of Flux Operator: objects that are templated once for each of its inputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.model.rendering import RenderFailure, Rendering, ValuePath, Variant
from bot.model.review import Location, Skip, Values
from bot.placement.pod.constraints import UNKNOWN
from bot.render.manifests.lines import Lines
from bot.render.manifests.objects import Manifest, manifests_in
from bot.render.manifests.output import Output
from bot.sources.gitops.deployed import Deployed, GraphPosition
from bot.sources.gitops.templates import TemplateError, run_templates
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.memo import once
from bot.support.shapes import as_map, as_maps, as_text

_ACTION = re.compile(r"<<(.*?)>>|\{\{", re.DOTALL)
_INPUTS = re.compile(r"""(?<![\w.$"])inputs\b""")
_KNOWN_FIELDS = {
    "spec": """inputs inputsFrom inputStrategy resources resourcesTemplate steps commonMetadata dependsOn
        serviceAccountName wait"""
}


def make(position: GraphPosition, manifest: Manifest) -> Iterator[Deployed]:
    yield ResourceSet(position, manifest.label, manifest, None)


class ResourceSet(Deployed):
    known_fields = _KNOWN_FIELDS
    manifest: Manifest

    def is_parent(self) -> bool:
        return True

    def manifests(self) -> Sequence[Manifest]:
        return self._output.manifests

    def anchor(self, variant: Variant) -> Location:
        return Lines(self.context.tree, self.manifest).nearest(("spec", "inputs"))

    def _render(self, overrides: Values | None) -> Rendering:
        return self._output.rendering()

    def _borrowed(self) -> Sequence[str]:
        return [file for each in self._providers if each for file in each.inputs]

    @once
    def _providers(self) -> list[Manifest | None]:
        """Each provider of inputs, or None for one whose inputs only the cluster knows."""
        written = self.repository.written("ResourceSetInputProvider")
        names = [each.get("name") for each in as_maps(self.manifest.spec.get("inputsFrom"))]
        found = ([each for each in written if each.name == name] for name in names)
        return [each[0] if len(each) == 1 and each[0].spec.get("type") == "Static" else None for each in found]

    @once
    def _output(self) -> Output:
        spec, templates = self.manifest.spec, dict(self._templates())
        inputs = as_maps(spec.get("inputs")) + [as_map(each.spec, "defaultValues") for each in self._providers if each]
        output = Output()
        if None in self._providers or as_map(spec, "inputStrategy").get("name") == "Permute":
            skip = Skip(self.name, "some of its inputs are known only to the cluster, or are permuted")
            output, inputs = Output(skipped=(skip,), partial=True), inputs if None in self._providers else []
            if not inputs:
                return output
        parameters = [{"inputs": {"id": UNKNOWN, "provider": {}, **each}} for each in inputs or [{}]]
        files, found = (*self._borrowed(), *self.inputs), dict[str, Manifest]()
        try:
            for row in run_templates(
                self.context, [_ACTION.sub(_as_go, each) for each in templates.values()], parameters
            ):
                for path, text in zip(templates, row, strict=True):
                    yamlio.compose_all(text, "what it generates")
                    for each in manifests_in(text, self.manifest.file, files):
                        found.setdefault(each.label, replace(each, generator=self.manifest, template_path=path))
        except TemplateError as error:
            return error.as_output(self.name)
        except FileError as error:
            return Output(failure=RenderFailure(f"what it generates is {error.cause}"))
        return output + Output(tuple(found.values()))

    def _templates(self) -> Iterator[tuple[ValuePath, str]]:
        steps = as_maps(self.manifest.spec.get("steps"))
        parts: list[ValuePath] = [("spec",), *(("spec", "steps", index) for index in range(len(steps)))]
        for at, part in zip(parts, [self.manifest.spec, *steps], strict=True):
            for index, resource in enumerate(as_maps(part.get("resources"))):
                yield (*at, "resources", index), yamlio.dump(resource)
            if text := as_text(part.get("resourcesTemplate")):
                yield (*at, "resourcesTemplate"), text


def _as_go(action: re.Match[str]) -> str:
    """The action between Go's usual delimiters. `inputs` is a function there, and `{{` is plain text."""
    return '{{ "{{" }}' if action[1] is None else "{{" + _INPUTS.sub("$.inputs", action[1]) + "}}"
