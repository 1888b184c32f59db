"""Hold custom resources to the repository's own CustomResourceDefinitions, which outrank the table of operators."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from bot.git import Tree
from bot.model.facts import Facts
from bot.model.rendering import Rendering
from bot.placement.definitions import KIND, schemas_in, workloads_by_schema
from bot.placement.extraction import distinct, objects_in
from bot.placement.workloads import Raw, Workload
from bot.render.manifests.documents import documents
from bot.render.manifests.files import content, text_of
from bot.sources.gitops.scan import is_sample
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.memo import memoized
from bot.support.shapes import as_text


def with_definitions(facts: Facts, rendering: Rendering, tree: Tree) -> Facts:
    """The facts by the definitions in the render itself, or else by those in any file of the repository."""

    def schemas_of(api_version: str, kind: str) -> list[Raw]:
        return schemas_among([rendering.text], api_version, kind) or _schemas_in_files(tree, api_version, kind)

    held = held_to_schemas(facts, rendering.objects, schemas_of)
    return held if held.key == facts.key else facts  # the key of a switch's facts finds their runner


def held_to_schemas(
    facts: Facts, objects: Iterable[tuple[Raw, str]], schemas_of: Callable[[str, str], Sequence[Raw]]
) -> Facts:
    """The facts in which each custom resource has lost the fields that its schema lacks, and has a problem for each."""
    custom = {(each.kind, each.name) for each in facts.workloads if not each.native}
    workloads = list(facts.workloads)
    for raw, template in objects if custom else ():
        api_version, kind = as_text(raw.get("apiVersion")), as_text(raw["kind"])
        is_custom = "." in api_version and any(kind == each for each, _ in custom)
        if is_custom and (found := workloads_by_schema(raw, template, schemas_of(api_version, kind))):
            own = [at for at, each in enumerate(workloads) if _object_of(each) == _object_of(found[0])]
            if own:
                workloads[own[0] : own[-1] + 1] = found
    if workloads == list(facts.workloads):
        return facts
    held = distinct(replace(each, key=each.key.partition("#")[0]) for each in workloads)
    return replace(facts, workloads=held, effective_workloads=tuple(_effective(facts, held)))


def _effective(facts: Facts, held: Sequence[Workload]) -> Iterator[Workload]:
    """The effective workloads with their held placement. One that differs from its render in other ways is left out."""
    before, after = ({each.key: each.placement for each in side} for side in (facts.workloads, held))
    for each in facts.effective_workloads:
        if before.get(each.key) == after.get(each.key):
            yield each
        elif each.key in after and each.placement == before.get(each.key):
            yield replace(each, placement=after[each.key])


def schemas_among(texts: Iterable[str], api_version: str, kind: str) -> list[Raw]:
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
    return schemas_among(_texts_in(tree), api_version, kind)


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


def _object_of(workload: Workload) -> tuple[str, str, str]:
    return workload.kind, workload.namespace, workload.name
