"""Reads the files of the repository, and says where one is broken."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bot.git import Tree
from bot.model.rendering import RenderFailure
from bot.model.review import Location, Skip
from bot.support import yamlio
from bot.support.errors import FileError
from bot.support.text import decode
from bot.support.words import code

ENCRYPTED = "it is encrypted with git-crypt"
MANIFESTS = (".yaml", ".yml", ".json")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_ARCHIVED = re.compile(r"(?i)(^|/)([._]?(archived?|attic|deprecated|graveyard)|[._](old|disabled|unused))/")


def content(tree: Tree, path: str) -> bytes:
    """A file's bytes, or none if it cannot be read. That is reported when something is built from it."""
    try:
        return tree.read_many([path])[0] if path in tree.files and path not in tree.links else tree.read(path)
    except FileError:
        return b""


def text_of(tree: Tree, path: str) -> str:
    """A file's text for searching: empty if it cannot be read, and with a stand-in for each invalid byte."""
    return decode(content(tree, path), errors="replace")


def is_encrypted(data: bytes) -> bool:
    """Whether git-crypt has encrypted a file, as it does with all that it keeps in a commit."""
    return data.startswith(b"\0GITCRYPT\0")


def encrypted_skip(source: str, path: str) -> Skip:
    return Skip(source, f"{code(path)} was left out: {ENCRYPTED}")


def read_yaml(data: bytes, path: str) -> list[Any]:
    """The documents of a YAML file. Raises FileError."""
    return yamlio.load_all(decode(data, path), path)


def read_map(data: bytes, path: str) -> Mapping[str, Any]:
    """The first document of a YAML file, which must be a map. Raises FileError."""
    documents = read_yaml(data, path) or [{}]
    if not isinstance(documents[0], dict):
        raise FileError(path, 1, "it must be a map of keys and values")
    return documents[0]


def failure_of(tree: Tree, error: FileError) -> RenderFailure:
    if is_encrypted(content(tree, error.path)):
        return RenderFailure(f"{error.path}: {ENCRYPTED}", Location(error.path, 1), certain=False, is_syntax=True)
    location = Location(error.path, error.line or 1) if tree.exists(error.path) else None
    return RenderFailure(str(error), location, is_syntax=True)


def kustomization_in(tree: Tree, folder: str) -> str | None:
    paths = (f"{folder}/{name}" if folder else name for name in KUSTOMIZATION_NAMES)
    return next((path for path in paths if real_path(tree, path) in tree.files), None)


def real_path(tree: Tree, path: str) -> str | None:
    """`Tree.resolve` for a normalised path. It is quicker in a repository without links."""
    return tree.resolve(path) if tree.links or path.startswith(("..", "/")) else path


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, outermost first, without the root."""
    return [path[:end] for end, letter in enumerate(path) if letter == "/"]


def line_with(tree: Tree, files: Iterable[str], text: str, after: str = "") -> Location | None:
    """The first line of those files that holds the text. One below the first match of the pattern `after` wins."""
    for file in files:
        written = text_of(tree, file)
        start = re.search(after, written)
        for at in (written.find(text, start.start() if start else 0), written.find(text)):
            if at >= 0:
                return Location(file, written.count("\n", 0, at) + 1)
    return None


def is_archived(path: str) -> bool:
    """Whether a file lies in a folder at the top, or a hidden one, of what no longer runs."""
    found = _ARCHIVED.search(path)
    return bool(found and (found.start() == 0 or found[2][0] in "._"))
