"""Where a field of a built object is written: in its own file, or in a patch that may sit inside another file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from bot.git import Tree
from bot.git.tree import join
from bot.model.rendering import ValuePath
from bot.model.review import Location
from bot.placement.pod.parsing import labels
from bot.render.manifests.files import text_of
from bot.render.manifests.objects import Manifest
from bot.render.manifests.patches import matches, pointer
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.memo import memoized, once
from bot.support.shapes import as_map, as_text


class _Piece(NamedTuple):
    """A YAML document, which may be the text of a string in another."""

    node: yaml.Node
    file: str
    offset: int = 0
    is_flat: bool = False  # in a quoted string, all of whose lines count as its first

    def location(self, node: yaml.Node) -> Location:
        return Location(self.file, self.offset + (0 if self.is_flat else yamlio.line_of(node)))

    def inside(self, string: yaml.ScalarNode) -> list["_Piece"]:
        line, is_flat = self.location(string).line, self.is_flat or string.style != "|"
        nodes = [node for node in _composed(string.value) if not isinstance(node, yaml.ScalarNode)]
        return [_Piece(node, self.file, line, is_flat) for node in nodes]

    def find(self, node: yaml.Node, path: ValuePath) -> Location | None:
        start = node
        for depth, step in enumerate(path):
            if isinstance(node, yaml.ScalarNode):
                return next(filter(None, (each.find(each.node, path[depth:]) for each in self.inside(node))), None)
            if not (found := yamlio.find(node, (step,))):
                return None
            start, node = found
        return self.location(start)


class Lines:
    def __init__(self, tree: Tree, manifest: Manifest) -> None:
        self._tree, self._manifest = tree, manifest

    def locate(self, path: ValuePath) -> Location | None:
        if generator := self._manifest.generator:
            return Lines(self._tree, generator).locate((*self._manifest.template_path, *path))
        for piece in reversed(self._pieces):
            for prefix, node in reversed(list(_settings(piece.node))):
                if tuple(map(str, path[: len(prefix)])) == prefix and (found := piece.find(node, path[len(prefix) :])):
                    return found
        return None

    def nearest(self, path: ValuePath) -> Location:
        """The line of that field, else of the closest one above it."""
        found = (self.locate(path[:depth]) for depth in range(len(path), 1, -1))
        return next(filter(None, found), None) or Location(self._manifest.file or self._manifest.inputs[-1], 1)

    def of_value(self, path: ValuePath) -> Location:
        """The line that holds the field's value, which is another where a variable or a template put it there."""
        field, value = self.nearest(path), as_text(values.get(self._manifest.raw, path))
        whole = re.compile(rf"(?<![\w.-]){re.escape(value)}(?![\w.-])")
        holding = [
            Location(file, number)
            for file in self._manifest.inputs
            for number, line in enumerate(text_of(self._tree, file).split("\n"), 1)
            if value and value in line and whole.search(line.partition(" #")[0])
        ]
        return field if field in holding or not holding else holding[-1]

    def swallowed_nulls(self, path: ValuePath) -> Iterator[tuple[ValuePath, Location]]:
        """The nulls that are written below `path` and are not in the built object."""
        built = values.get(self._manifest.raw, path)
        # A strategic merge patch is named in a kustomization or in a Flux or Argo CD object.
        is_patched = any(_names_patches(self._tree, file) for file in self._manifest.inputs)
        for piece in self._pieces if is_patched else ():
            if found := yamlio.find(piece.node, path):
                for inner, start, node in yamlio.walk(found[1]):
                    is_null = node.tag.endswith(":null") and all(isinstance(step, str) for step in inner)
                    if is_null and values.get(built, inner, values.MISSING) is values.MISSING:
                        yield inner, piece.location(start)

    @once
    def _pieces(self) -> list[_Piece]:
        """The object and the patches that apply to it, in order."""
        manifest = self._manifest
        found: list[tuple[_Piece, Mapping[str, Any]]] = []
        targets: dict[str, list[Mapping[str, Any]]] = {}
        for file in manifest.inputs:
            for node in _composed(text_of(self._tree, file)):
                found += _with_patches(_Piece(node, file), {}, targets)
        found = [(piece, each) for piece, own in found for each in ([own] if own else targets.get(piece.file, [{}]))]
        names = {piece: _scalar(piece.node, "metadata", "name") for piece, _ in found}
        kin = [piece for piece, target in found if not target and _scalar(piece.node, "kind") == manifest.kind]
        # A prefix or a variable may have changed the name.
        same = [each for each in kin if names[each] == manifest.name] or [
            each for each in kin if names[each] in manifest.name or "${" in names[each]
        ]
        return [piece for piece, target in found if (_selects(target, manifest) if target else piece in same)]


@memoized
def _names_patches(tree: Tree, file: str) -> bool:
    return "patches" in text_of(tree, file)


def _with_patches(
    piece: _Piece, target: Mapping[str, Any], targets: dict[str, list[Mapping[str, Any]]]
) -> Iterator[tuple[_Piece, Mapping[str, Any]]]:
    """A document and each patch inside it, with its target. The targets of patch files go to `targets`."""
    yield piece, target
    for field in (("patches",), ("spec", "patches"), ("patchesJson6902",), ("patchesStrategicMerge",)):
        listed = yamlio.find(piece.node, field)
        for entry in listed[1].value if listed and isinstance(listed[1], yaml.SequenceNode) else ():
            data = as_map(yamlio.construct(entry))
            body = found[1] if (found := yamlio.find(entry, ("patch",))) else entry
            if file := as_text(data.get("path")):
                targets.setdefault(join(join(piece.file, ".."), file), []).append(as_map(data, "target"))
            elif isinstance(body, yaml.ScalarNode):
                for inner in piece.inside(body):
                    yield from _with_patches(inner, as_map(data, "target"), targets)


def locate_target(tree: Tree, files: Iterable[str], target: Mapping[str, Any]) -> Location | None:
    """The line of a patch's `target` in the last of the files that has it, also inside another patch."""

    def search(piece: _Piece) -> Iterator[Location]:
        for path, start, node in yamlio.walk(piece.node):
            if path[-1] == "target" and labels(yamlio.construct(node)) == labels(target):
                yield piece.location(start)
            elif isinstance(node, yaml.ScalarNode) and "target" in node.value:
                yield from (found for inner in piece.inside(node) for found in search(inner))

    texts = ((file, text) for file in files if "target" in (text := text_of(tree, file)))
    found = [at for file, text in texts for node in _composed(text) for at in search(_Piece(node, file))]
    return found[-1] if found else None


def _settings(node: yaml.Node) -> Iterator[tuple[tuple[str, ...], yaml.Node]]:
    """What a document sets, and at which path: all of it, or the value of each JSON patch operation."""
    if not isinstance(node, yaml.SequenceNode):
        yield (), node
        return
    for operation in node.value:
        if value := yamlio.find(operation, ("value",)):
            yield pointer(_scalar(operation, "path")), value[1]


def _selects(target: Mapping[str, Any], manifest: Manifest) -> bool:
    return matches(target.get("kind"), manifest.kind) and matches(target.get("name"), manifest.name)


def _scalar(node: yaml.Node, *path: str) -> str:
    found = yamlio.find(node, path)
    return as_text(found[1].value) if found else ""


@lru_cache(maxsize=512)  # many objects share their inputs
def _composed(source: str) -> list[yaml.Node]:
    try:
        return yamlio.compose_all(source, "")
    except FileError:
        return []
