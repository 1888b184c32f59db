"""Hold custom resources to the repository's own CustomResourceDefinitions, which outrank the table of operators."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from bot.git import Tree
from bot.model.rendering import Rendering
from bot.placement.pod.workloads import Raw, Workload
from bot.placement.read.definitions import KIND, schemas_in, workloads_by_schema
from bot.placement.read.extraction import distinct, objects_in
from bot.render.manifests.documents import documents
from bot.render.manifests.files import content, text_of
from bot.sources.gitops.scan import is_sample
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.memo import memoized
from bot.support.shapes import as_text


def held_to_definitions(rendering: Rendering, tree: Tree) -> tuple[Workload, ...]:
    """The workloads, where each custom resource has lost the fields that its schema lacks, and has a problem for each.

    The schema is the one in the render itself, or else the one in any file of the repository.
    """
    custom = {each.kind for each in rendering.workloads if not each.native}
    workloads = list(rendering.workloads)
    for raw, template in rendering.objects:
        api_version, kind = as_text(raw.get("apiVersion")), as_text(raw["kind"])
        if "." in api_version and kind in custom:
            schemas = _schemas_among([rendering.text], api_version, kind) or _schemas_in_files(tree, api_version, kind)
            found = workloads_by_schema(raw, template, schemas)
            if own := [at for at, each in enumerate(workloads if found else ()) if _is_same_object(each, found[0])]:
                workloads[own[0] : own[-1] + 1] = found
    if workloads == list(rendering.workloads):
        return rendering.workloads
    return distinct(replace(each, key=each.key.partition("#")[0]) for each in workloads)


def _schemas_among(texts: Iterable[str], api_version: str, kind: str) -> list[Raw]:
    """The schemas for a kind in these YAML texts. Definitions are large, so only those that name it are parsed."""
    names_kind = re.compile(rf"""kind"?: *["']?{re.escape(kind)}\b""")
    group = api_version.rpartition("/")[0]
    parts = (document for text in texts if KIND in text for document, _ in documents(text))
    wanted = (each for each in parts if KIND in each and group in each and names_kind.search(each))
    return [schema for each in wanted for key, schema in _schemas(each) if key == (api_version, kind)]


@lru_cache(maxsize=8)  # both sides, and each variant, usually have the same
def _schemas(document: str) -> list[tuple[tuple[str, str], Raw]]:
    try:
        found = objects_in(yamlio.load_all(document, KIND))
    except FileError:
        return []  # a template, for one
    return [each for raw in found if raw["kind"] == KIND for each in schemas_in(raw)]


@memoized
def _schemas_in_files(tree: Tree, api_version: str, kind: str) -> list[Raw]:
    return _schemas_among(_texts_in(tree), api_version, kind)


@memoized
def _texts_in(tree: Tree) -> list[str]:
    paths = [
        path
        for path in tree.files
        if path.endswith((".yaml", ".yml")) and "templates/" not in path and not (is_sample(path) or path in tree.links)
    ]
    with suppress(FileError):
        tree.read_many(paths)  # in one exchange with git, which keeps them
    return [text_of(tree, path) for path in paths if KIND.encode() in content(tree, path)]


def _is_same_object(one: Workload, other: Workload) -> bool:
    return (one.kind, one.namespace, one.name) == (other.kind, other.namespace, other.name)
