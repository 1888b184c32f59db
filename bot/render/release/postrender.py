"""Kustomize patches over what Helm rendered."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.model.rendering import RenderFailure, Rendering
from bot.render import kustomize
from bot.render.context import Context
from bot.render.manifests.documents import documents, joined, read_output
from bot.support.shapes import as_map, as_maps, as_text

_HOOK = re.compile(r"""(?m)^ {1,8}["']?helm\.sh/hook["']?:""")


def _inline_patches(spec: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Flux's patches, of every API version, as Kustomize takes them. None of them can name a file."""
    bodies = [(each.get("patch"), each) for each in as_maps(spec.get("patches")) + as_maps(spec.get("patchesJson6902"))]
    for body, entry in bodies + [(each, {}) for each in as_maps(spec.get("patchesStrategicMerge"))]:
        target = {key: as_text(value) for key, value in as_map(entry, "target").items()}
        yield {"patch": body if isinstance(body, str) else json.dumps(body)} | ({"target": target} if target else {})


def kustomization_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    """The `patches`, `images` and `commonMetadata` of a Flux object, as the fields of a kustomization."""
    pairs = as_map(spec, "commonMetadata", "labels")
    fields = {"patches": list(_inline_patches(spec)), "images": as_maps(spec.get("images"))}
    return {key: value for key, value in (fields | {"labels": [{"pairs": pairs}] if pairs else []}).items() if value}


def post_render(context: Context, rendering: Rendering, kustomization: Mapping[str, Any], hooks: bool) -> Rendering:
    """The rendering after Kustomize. Without `hooks`, Helm's hooks pass unchanged."""
    parts = [(document, template) for document, template in documents(rendering.text) if "kind" in document]
    passed = [each for each in parts if not hooks and _HOOK.search(each[0])]
    taken = {f"{number}.yaml": each for number, each in enumerate(parts) if each not in passed}
    if not (taken and kustomization):
        return rendering
    files = {name: document.encode() for name, (document, _) in taken.items()}
    try:
        built = kustomize.build(context, files, {"": {"resources": list(files), **kustomization}}, "")
    except kustomize.BuildError as error:
        is_whole = not any(each.unchecked for each in rendering.skipped)  # else its target may be what is missing
        failure = RenderFailure(f"its post-renderer fails: {error}", certain=is_whole)
        return Rendering(failure=failure, skipped=rendering.skipped)
    patched = [(document, taken[origin][1] if origin in taken else "") for document, origin in built.documents]
    # The target may be an object of a dependency that is out of reach.
    unmatched = () if rendering.skipped else rendering.unmatched_patches + built.unmatched_patches
    return read_output(joined(patched + passed))._replace(skipped=rendering.skipped, unmatched_patches=unmatched)
