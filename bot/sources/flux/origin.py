"""Whether a `sourceRef` and a path mean a folder of this repository."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.downloads.references import repository_name
from bot.git.tree import is_within, join
from bot.render.manifests.objects import Manifest
from bot.sources.gitops.deployed import GraphPosition
from bot.sources.gitops.repository import ClusterRepository
from bot.support.shapes import as_map, as_maps, as_text

_BOOTSTRAP = "flux-system"


class FolderOrigin(NamedTuple):
    folder: str | None  # None: it is elsewhere
    source: Manifest | None = None  # the object that says where


def path_in_source(path: Any) -> str:
    """The path relative to the source's root. Flux keeps it inside the source, whatever it starts with."""
    return join("/", as_text(path)).lstrip("/")


def origin_of(position: GraphPosition, reference: Mapping[str, Any], path: str) -> FolderOrigin:
    repository, kind, name = position.graph.repository, as_text(reference.get("kind")), as_text(reference.get("name"))
    if kind == "ExternalArtifact":
        return _copied_from(position, name, path)
    # The root of an artifact is whichever folder was pushed, and is usually Flux's own manifests.
    is_artifact_root = kind in ("OCIRepository", "Bucket") and not path
    above = [each.manifest.spec for each in position.ancestors if each.manifest]
    if name in (_BOOTSTRAP, *(as_map(each, "sourceRef").get("name") for each in above)) and not is_artifact_root:
        return FolderOrigin(path)
    source = next((each for each in _nearest_first(position, kind) if each.name == name), None)
    url = as_text(source.spec.get("url")) if source and kind == "GitRepository" else ""
    bootstrap = [as_text(each.spec.get("url")) for each in repository.written(kind) if each.name == _BOOTSTRAP]
    if url and (bootstrap or repository.urls):
        is_same = repository_name(url) in map(repository_name, bootstrap)
        is_own = is_same or (bool(repository.urls) and repository.is_own(url, path))
    elif path:
        is_own = repository.has(path)
    else:
        # Every repository has a root, so it is ours only if no other source is taken for this repository.
        specs = [each.spec for each in repository.written("Kustomization")]
        names = {as_text(as_map(each, "sourceRef").get("name")) for each in specs if _has_path(repository, each)}
        is_own = not (is_artifact_root or above) and (name in names or not names)
    return FolderOrigin(path if is_own else None, source)


def _has_path(repository: ClusterRepository, spec: Mapping[str, Any]) -> bool:
    path = path_in_source(spec.get("path"))
    return bool(path) and repository.has(path)


def _copied_from(position: GraphPosition, artifact: str, path: str) -> FolderOrigin:
    """The origin of a path in an artifact, which an ArtifactGenerator copies from its sources."""
    for generator in _nearest_first(position, "ArtifactGenerator"):
        sources = {f"@{as_text(each.get('alias'))}": each for each in as_maps(generator.spec.get("sources"))}
        artifacts = [each for each in as_maps(generator.spec.get("artifacts")) if each.get("name") == artifact]
        for copy in reversed([copy for each in artifacts for copy in as_maps(each.get("copy"))]):
            alias, _, copied = as_text(copy.get("from")).partition("/")
            to, source = path_in_source(as_text(copy.get("to")).partition("/")[2]), sources.get(alias, {})
            if copied.endswith("**") and is_within(path, to) and source.get("kind") == "GitRepository":
                inner = path_in_source(f"{copied.removesuffix('**')}/{path.removeprefix(to)}")
                return FolderOrigin(origin_of(position, source, inner).folder, generator)
    return FolderOrigin(None)


def _nearest_first(position: GraphPosition, kind: str) -> list[Manifest]:
    built = [each for source in position.ancestors for each in source.manifests() if each.kind == kind]
    return built + sorted(
        position.graph.repository.written(kind), key=lambda each: not is_within(each.file, position.scope)
    )
