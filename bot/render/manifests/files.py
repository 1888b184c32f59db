"""Reads the files of the repository, and says where one is broken."""

from bot.git import Tree
from bot.model.facts import RenderFailure
from bot.model.review import Location
from bot.support.errors import FileError

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def content(tree: Tree, path: str) -> bytes:
    """Nothing for a file that cannot be read. That is reported when something is built from it."""
    try:
        return tree.read_many([path])[0] if path in tree.files and path not in tree.links else tree.read(path)
    except FileError:
        return b""


def failure_of(tree: Tree, error: FileError) -> RenderFailure:
    return RenderFailure(str(error), Location(error.path, error.line or 1) if tree.exists(error.path) else None)
