"""Find and read a kustomization."""

import json
from functools import lru_cache
from typing import Any

from bot.git import Tree
from bot.render.manifests.files import KUSTOMIZATION_NAMES
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_text
from bot.support.text import decode


def names(value: Any) -> list[str]:
    """The paths in a list, or the one that stands alone."""
    return [name for each in (value if isinstance(value, list) else [value]) if (name := as_text(each))]


def kustomization_in(tree: Tree, folder: str) -> str | None:
    paths = (f"{folder}/{name}" if folder else name for name in KUSTOMIZATION_NAMES)
    return next((path for path in paths if real_path(tree, path) in tree.files), None)


def real_path(tree: Tree, path: str) -> str | None:
    """`Tree.resolve` for a normalised path. It is called for every entry, and most repositories have no link."""
    return tree.resolve(path) if tree.links or path.startswith(("..", "/")) else path


@lru_cache(maxsize=1024)
def read_kustomization(data: bytes, path: str) -> str:
    """As JSON, from which each reader gets a copy of its own to rewrite."""
    documents = yamlio.load_all(decode(data, path), path)
    if documents and not isinstance(documents[0], dict):
        raise FileError(path, 1, "it must be a map of keys and values")
    return json.dumps(documents[0] if documents else {})
