"""Take what cannot be known out of a job: unset variables, and what another tool fills in.

Every expression that depends on one is replaced whole, so no stand-in of ours is ever computed with.
"""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from bot.nomad.placeholders import OMITTED, UNKNOWN_NUMBER, Masked, is_unknown
from bot.placement.pod.constraints import UNKNOWN
from bot.render.nomad.syntax import Attribute, Edit, HclBlock, HclDocument, Reference, descendants, replacing
from bot.support import limits
from bot.support.cache import digest

# The blocks that can keep a group off a node.
_PLACING = frozenset("group task constraint volume network port resources device ephemeral_disk service".split())
_NUMBERS = "group.count port.static resources.cpu resources.cores resources.memory device.count ephemeral_disk.size"
# What stands in for a placement attribute that is no string. A flag gets the value that lets the most nodes fit.
_TYPED = {
    **dict.fromkeys(_NUMBERS.split(), f"{{}} = {UNKNOWN_NUMBER}"),
    **dict.fromkeys(("volume.read_only", "volume.per_alloc", "port.ignore_collision"), "{} = true"),
    "job.datacenters": f'{{}} = ["{UNKNOWN}"]',
    "constraint.distinct_hosts": f'operator = "{UNKNOWN}"',
}


class StandIns:
    def __init__(self, document: HclDocument, masked: Masked, given: Collection[str]) -> None:
        """`given` are the names of the variables that have a value."""
        self._document, self._masked = document, masked
        self._rejected: dict[int, int] = {}  # how often Nomad refused each attribute, by its offset
        self._variables = [each for each in document.top.of_kind("variable") if not self._is_set(each, given)]
        self._unset: set[Reference] = {("var", each.label) for each in self._variables}
        self._unset |= self._declared_elsewhere()
        self._unknown: set[Reference] = set()
        self._enclosing: set[Reference] = set()  # the maps that have an unknown entry
        self._spread_to_locals()
        self.drops_placement = False  # a block that may hold placement is there only on an unknown condition
        comments = (document.text(each) for each in descendants(document.root, "comment"))
        self.omits_text = any(each.startswith(OMITTED) for each in comments)

    @property
    def unset(self) -> list[str]:
        return sorted(name for root, name in self._unset if root == "var")

    def text(self) -> str:
        top, edits = self._document.top, [replacing(each.node) for each in self._variables]
        for block in top.of_kind("job", "locals"):
            edits += self._edits(block)
        return self._document.edited(edits)

    def reject(self, lines: Collection[int]) -> bool:
        """Take note that Nomad refuses the values on those lines. Returns whether one is unknown, for another run."""
        suspects = [
            each.node.start_byte
            for block in self._document.top.walk()
            for each in block.attributes
            if any(line in lines for line in self._document.lines(each.node)) and self._is_suspect(block, each)
        ]
        self._rejected |= {at: self._rejected.get(at, 0) + 1 for at in suspects}
        return bool(suspects)

    def _is_set(self, variable: HclBlock, given: Collection[str]) -> bool:
        if variable.label in given:
            return True
        default = variable.attribute("default")
        if default is None or self._is_conditional(default.node, variable):
            return False
        text = self._document.text(default.value)
        return "\n" in text or not is_unknown(text)

    def _declared_elsewhere(self) -> set[Reference]:
        """The variables and locals that a template uses without declaring them. Its tool may add that."""
        top, used = self._document.top, self._document.references(self._document.root)
        if not any(is_unknown(each[0]) for each in used):
            return set()
        declared = {("var", each.label) for each in top.of_kind("variable")}
        for kind, root in (("variables", "var"), ("locals", "local")):
            declared |= {(root, each.name) for block in top.of_kind(kind) for each in block.attributes}
        return {each[:2] for each in used if each[0] in ("var", "local") and each[1:]} - declared

    def _spread_to_locals(self) -> None:
        """Mark each local, or entry of one, that depends on something unknown, however indirectly."""
        document, reached = self._document, list(self._unset)
        users: dict[Reference, list[tuple[Reference, Reference]]] = {}  # by variable: who names which part of it
        for block in document.top.of_kind("locals"):
            for each in block.attributes:
                for path, leaf in document.leaves(each.value):
                    name, references = ("local", each.name, *path), document.references(leaf)
                    if self._is_conditional(each.node, block) or any(is_unknown(one[0]) for one in references):
                        reached.append(name)
                    for one in references:
                        users.setdefault(one[:2], []).append((name, one))
        for name in reached:
            if name not in self._unknown:
                self._unknown.add(name)
                self._enclosing.update(name[:end] for end in range(1, len(name)))
                using = [*users.get(name[:2], ()), *users.pop(name[:1], ())]
                reached += [user for user, part in using if part[: len(name)] == name[: len(part)]]

    def _is_tainted(self, expression: Node) -> bool:
        return any(
            is_unknown(each[0])
            or each in self._enclosing
            or any(each[:end] in self._unknown for end in range(2, min(len(each), limits.YAML_DEPTH) + 1))
            for each in self._document.references(expression)
        )

    def _is_conditional(self, node: Node, parent: HclBlock) -> bool:
        """Whether a condition of the template encloses it and not the block around it."""
        own, around = (self._masked.depth(self._document.lines(each)[0]) for each in (node, parent.node))
        return own > around

    def _is_suspect(self, block: HclBlock, attribute: Attribute) -> bool:
        return (
            is_unknown(self._document.text(attribute.value))
            or self._is_tainted(attribute.value)
            or self._is_conditional(attribute.node, block)
        )

    def _edits(self, block: HclBlock) -> Iterator[Edit]:
        seen: set[str] = set()
        for each in block.attributes:
            is_conditional = self._is_conditional(each.node, block)
            # Both branches of a condition were kept.
            yield from [replacing(each.node)] if is_conditional and each.name in seen else self._for(block, each)
            seen.add(each.name)
        for inner in block.blocks:
            source = inner.attribute("for_each")
            is_loop = source and (self._is_tainted(source.value) or source.node.start_byte in self._rejected)
            if is_loop or (inner.kind != "group" and self._is_conditional(inner.node, block)):
                self.drops_placement |= inner.kind in _PLACING
                yield replacing(inner.node)
            else:
                yield from self._edits(inner)

    def _for(self, block: HclBlock, attribute: Attribute) -> Iterator[Edit]:
        typed = _TYPED.get(f"{block.kind}.{attribute.name}")
        rejections = self._rejected.get(attribute.node.start_byte, 0)
        is_conditional = self._is_conditional(attribute.node, block)
        if typed and (rejections or is_conditional or self._is_tainted(attribute.value)):
            yield replacing(attribute.node, typed.format(attribute.name))
        elif rejections:
            yield replacing(attribute.node)  # it is no string, and no part of placement
        else:
            for _, leaf in self._document.leaves(attribute.value):
                if is_conditional or self._is_tainted(leaf):
                    yield replacing(leaf, self._string_for(leaf))

    def _string_for(self, expression: Node) -> str:
        """An unknown string that changes whenever the expression or a known part of it does, as the real one would."""
        document = self._document
        names = {each[:2] for each in document.references(expression) if each[0] in ("var", "local") and each[1:]}
        known = ", ".join(".".join(each) for each in sorted(names - self._unset))
        return f'"{UNKNOWN}-{digest(document.text(expression))[:12]}-${{sha1(jsonencode([{known}]))}}"'
