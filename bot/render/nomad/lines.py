"""Find the line of a job file, or of a var file, that a part of a group's placement comes from."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from bot.model.review import Location
from bot.render.nomad.syntax import Attribute, HclBlock, HclDocument, Reference
from bot.render.nomad.variables import Definition, VarFile

# The attributes of each block that a field's name can stand for. Others of the same name, as in `env`, do not count.
_HOLDERS = {
    "job": ("datacenters", "node_pool"),
    "group": ("count",),
    "task": ("driver", "kill_signal"),
    "volume": ("source",),
    "network": ("mode",),
    "port": ("static", "host_network"),
    "resources": ("cpu", "cores", "memory"),
    "ephemeral_disk": ("size",),
    "template": ("change_signal",),
    "vault": ("change_signal",),
}


class JobLines:
    def __init__(self, path: str, document: HclDocument, var_files: Sequence[VarFile]) -> None:
        self._path, self._document = path, document
        self._given = {name: each for file in var_files for name, each in file.definitions.items()}

    def find(self, group: str, field: str, text: str, near: str = "") -> Location:
        """The line with `text` in that field of the group, preferring a block that also has `near`."""
        own, blocks = self._scope(group)
        options = [(block, each) for block in blocks for each in _attributes(block, field)]

        def rank(option: tuple[HclBlock, Attribute]) -> tuple[bool, bool]:
            beside = (self._with(each.value, near) for each in option[0].attributes)
            return bool(self._with(option[1].node, text)), bool(near) and any(beside)

        if options:
            block, best = max(options, key=rank)
            if found := self._with(best.node, text):
                return found
            if beside := next(filter(None, (self._with(each.node, near) for each in block.attributes)), None):
                return beside
            if field != block.kind:
                return list(self._trail(best.node))[-1].location
        named = sorted((each for each in blocks if each.kind == field), key=lambda each: each.label != text)
        if found_block := next(iter(named or own), None):
            return self._at(found_block.node)
        return self._with(self._document.root, text) or Location(self._path, 1)

    def _scope(self, group: str) -> tuple[list[HclBlock], list[HclBlock]]:
        """The group's block and its job's, and all the blocks that bear on the group."""
        jobs = self._document.top.of_kind("job")[:1]
        groups = [each for job in jobs for each in job.of_kind("group", "task")]
        own = [each for each in groups if each.label == group] or [each for each in groups if not each.label] or groups
        shared = [each for job in jobs for each in job.blocks if each not in groups]
        return [*own, *jobs], [*(inner for each in (*own, *shared) for inner in each.walk()), *jobs]

    def _with(self, node: Node, text: str) -> Location | None:
        """The line on the way to an expression's value that has the text, or one of its comma-separated parts."""
        for word in filter(None, dict.fromkeys([text, text.partition(",")[0]])):
            pattern = re.compile(rf"(?<![\w.-]){re.escape(word)}(?![\w.-])")
            for (path, line), written in self._trail(node):
                if found := pattern.search(written):
                    return Location(path, line + written.count("\n", 0, found.start()))
        return None

    def _trail(self, node: Node) -> Iterator[Definition]:
        """An expression, and then what defines each variable and local that it depends on."""
        waiting, seen = [node], set[Reference]()
        for each in waiting:
            yield Definition(self._at(each), self._document.text(each))
            for reference in (name[:2] for name in self._document.references(each) if name[:2] not in seen):
                seen.add(reference)
                if reference[0] == "var" and (given := self._given.get(reference[-1])):
                    yield given
                else:
                    waiting += self._definitions(reference)

    def _definitions(self, reference: Reference) -> list[Node]:
        top, name = self._document.top, reference[-1]
        found = [
            each.attribute(name) for each in top.of_kind({"var": "variables", "local": "locals"}.get(reference[0], ""))
        ]
        if reference[0] == "var":
            found += [each.attribute("default") for each in top.of_kind("variable") if each.label == name]
        return [each.value for each in found if each]

    def _at(self, node: Node) -> Location:
        return Location(self._path, self._document.lines(node)[0])


def _attributes(block: HclBlock, field: str) -> list[Attribute]:
    if block.kind == field and field in ("constraint", "affinity", "spread", "volume"):
        return block.attributes
    return [each for each in block.attributes if each.name == field and field in _HOLDERS.get(block.kind, ())]
