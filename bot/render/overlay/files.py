"""Find and read a kustomization."""

import json
from functools import lru_cache

from bot.git import Tree
from bot.render.manifests.files import KUSTOMIZATION_NAMES, read_map


def kustomization_in(tree: Tree, folder: str) -> str | None:
    paths = (f"{folder}/{name}" if folder else name for name in KUSTOMIZATION_NAMES)
    return next((path for path in paths if real_path(tree, path) in tree.files), None)


def real_path(tree: Tree, path: str) -> str | None:
    """`Tree.resolve` for a normalised path. It is called for every entry, and most repositories have no link."""
    return tree.resolve(path) if tree.links or path.startswith(("..", "/")) else path


@lru_cache(maxsize=1024)
def read_kustomization(data: bytes, path: str) -> str:
    """The kustomization as JSON, from which each reader gets a copy of its own to rewrite."""
    return json.dumps(read_map(data, path))
