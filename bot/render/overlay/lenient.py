"""A kustomization that builds although some of the objects that it patches are out of reach."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot.git.tree import join
from bot.render.manifests.files import read_yaml
from bot.support.shapes import as_map, as_maps, as_text, as_texts


def with_optional_patches(data: Mapping[str, Any], folder: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    """Kustomize refuses a patch for a missing object, unless the patch has a `target`. Raises FileError."""
    entries = [*({"path": each} for each in as_texts(data.get("patchesStrategicMerge"))), *as_maps(data.get("patches"))]
    rest = {key: value for key, value in data.items() if key != "patchesStrategicMerge"}
    return rest | {"patches": [each for entry in entries for each in _targeted(entry, folder, files)]}


def with_replicas_of(data: Mapping[str, Any], resources: str) -> dict[str, Any]:
    """The kustomization without its counts of replicas for objects that the text of `resources` does not name."""
    named = set(re.findall(r"""name"?: *["']?([\w.-]+)""", resources))
    return {**data, "replicas": [each for each in as_maps(data.get("replicas")) if as_text(each.get("name")) in named]}


def emptied_of(data: Mapping[str, Any]) -> dict[str, Any]:
    """The kustomization without objects. Kustomize refuses one that has no field at all."""
    return {key: data[key] for key in ("apiVersion", "kind") if key in data} | {"resources": [], "buildMetadata": []}


def _targeted(entry: Mapping[str, Any], folder: str, files: Mapping[str, bytes]) -> Iterator[Mapping[str, Any]]:
    if entry.get("target"):
        yield entry
        return
    path = join(folder, as_text(entry.get("path")))
    for patch in as_maps(read_yaml(files.get(path) or as_text(entry.get("patch")).encode(errors="replace"), path)):
        named = {"kind": patch.get("kind"), **as_map(patch, "metadata")}
        target = {key: re.escape(as_text(named[key])) for key in ("kind", "name", "namespace") if named.get(key)}
        yield {"target": target, "patch": json.dumps(patch)}
