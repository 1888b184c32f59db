"""Tell the files that no patch may edit: an edit breaks an encrypted file, and is lost from a generated file."""

import re
from collections.abc import Iterator

from bot.git import Tree
from bot.git.tree import glob_matches, join
from bot.support.text import decode

_NAME = re.compile(r"(?i)[./](sops|enc|encrypted|dec|decrypted|gen|generated)\.|[/_-]generated[./]")
_CIPHERTEXT = re.compile(r"""\A\0|\A-----BEGIN |ENC\[\w+,|\$ANSIBLE_VAULT;|(?m:^sops:)|"sops"\s*:\s*\{""")
_HEADER = re.compile(r"(?:\s*+(?:#.*+|---|\{\{-?\s*/\*(?s:.*?)\*/\s*-?\}\})){0,10}")
_GENERATED = re.compile(
    r"(?im)\b(do not|don't|never) (edit|modify)|@generated|(^[#\W]*|\b(code|file)( is| was| has been)? )"
    r"(auto(matically)?.?)?(generated|rendered)\b"
)
# With one of these endings, a file beside it is what it is made from.
_SOURCES = (".j2", ".jinja", ".jinja2", ".tmpl", ".gotmpl", ".tftpl", ".tpl", ".template", ".in", ".jsonnet", ".cue")
# Git passes a file with a `filter` through a program, such as git-crypt, transcrypt or LFS.
_ATTRIBUTES = ("filter", "linguist-generated", "gitlab-generated")


def is_protected(tree: Tree, path: str) -> bool:
    """True if the file at this real path is encrypted or generated, or would be once it exists."""
    text = decode(tree.read(path), errors="replace") if tree.exists(path) else ""
    header = _HEADER.match(text)
    return bool(
        _NAME.search(f"/{path}")
        or _CIPHERTEXT.search(text)
        or (header and _GENERATED.search(header[0]))
        or any(tree.exists(path + ending) for ending in _SOURCES)
        or any(is_set for name, is_set in dict(_attributes(tree, path)).items() if name in _ATTRIBUTES)
    )


def _attributes(tree: Tree, path: str) -> Iterator[tuple[str, bool]]:
    """Each git attribute that a line gives the path, and whether the line sets it. Later lines win."""
    steps = path.split("/")
    for depth in range(len(steps)):
        file = join("/".join(steps[:depth]), ".gitattributes")
        lines = decode(tree.read(file), errors="replace").splitlines() if tree.exists(file) else []
        for pattern, *attributes in filter(None, map(str.split, lines)):
            glob = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
            if glob_matches(glob, "/".join(steps[depth:])):
                for attribute in attributes:
                    name, _, value = attribute.partition("=")
                    yield name.lstrip("-!"), not name.startswith(("-", "!")) and value != "false"
