"""Kustomize patches over what Helm rendered."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bot.model.facts import RenderFailure
from bot.model.rendering import Rendering
from bot.render import kustomize
from bot.render.context import Context
from bot.render.manifests.documents import documents, joined, read_output
from bot.support.shapes import as_map, as_maps, as_text

_HOOK = re.compile(r"""(?m)^ {1,8}["']?helm\.sh/hook["']?:""")


def inline_patches(spec: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Flux's patches, of every API version, as Kustomize takes them. None of them can name a file."""
    bodies = [(each.get("patch"), each) for each in as_maps(spec.get("patches")) + as_maps(spec.get("patchesJson6902"))]
    for body, entry in bodies + [(each, {}) for each in as_maps(spec.get("patchesStrategicMerge"))]:
        target = {key: as_text(value) for key, value in as_map(entry, "target").items()}
        yield {"patch": body if isinstance(body, str) else json.dumps(body)} | ({"target": target} if target else {})


def post_render(context: Context, rendering: Rendering, patches: Sequence[Mapping[str, Any]], hooks: bool) -> Rendering:
    parts = [(document, template) for document, template in documents(rendering.text) if "kind" in document]
    passed = [each for each in parts if not hooks and _HOOK.search(each[0])]
    taken = {f"{number}.yaml": each for number, each in enumerate(parts) if each not in passed}
    if not (taken and patches):
        return rendering
    files = {name: document.encode() for name, (document, _) in taken.items()}
    try:
        built = kustomize.build(context, files, {"": {"resources": list(files), "patches": list(patches)}}, "")
    except kustomize.BuildError as error:
        return Rendering(failure=RenderFailure(f"its post-renderer fails: {error}"))
    patched = [(document, taken[origin][1] if origin in taken else "") for document, origin in built]
    return replace(read_output(joined(patched + passed)), skipped=rendering.skipped)
