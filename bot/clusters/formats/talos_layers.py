"""Talos configs in layers: shared files, files for a role and a patch for each node, plain or as templates.

- A file that has a host name, or lies in `nodes/`, declares one node.
- A file with a node's name in its own or its folder's applies to that node.
- A file with a role's name there applies to the nodes of that role. A role's config with no such node is a pool.
- A file that starts a config, is the only shared file, or has a name such as `common` applies to every node.
- Any other patch may apply to any node, as if under a condition.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from bot.clusters.documents import parse
from bot.clusters.formats.talos import (
    ANY_LABEL,
    CONTROL_PLANE_TYPES,
    KINDS,
    declaration,
    is_resolved,
    patched,
    whole_config,
)
from bot.clusters.inventory import Declaration, File, Inventory, common_ground
from bot.clusters.taints import BadEntry
from bot.clusters.templates import DECIDED_LATER, is_template, readings
from bot.placement.pod.workloads import Raw
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_text

_TALOS = re.compile(
    rf"""(?m)^(?:machine|cluster):|^kind: *["']?(?:{"|".join(KINDS)})\b|^[- ] path: *["']?/(?:machine|cluster)/"""
)
_OTHER_FORMAT = re.compile(r"(?m)^(?:clusterName|nodes|metadata| {1,4}(?:hosts|children)):")
_ROLES = {
    "controlplane": re.compile(r"(?<![a-z])(control[-_]?planes?|controllers?|masters?|cp)(?![a-z])"),
    "worker": re.compile(r"(?<![a-z])workers?(?![a-z])"),
}
_FOR_ALL = re.compile(r"(?:^|/)(all|base|cluster|common|global|shared|machine-?config)[./]")
_ALONE = re.compile(rf"(?m)^[ \t]*{re.escape(DECIDED_LATER)}[ \t\r]*$")
_PRINTS_LABELS = re.compile(rf"(?m)(?:\bnodeLabels|^labels|^machine):\s*\n(?:\s+\S+: .+\n)*{_ALONE.pattern[4:]}")

Readings = Sequence[Sequence[Any]]  # the lists of documents that a layer may stand for


def read(file: File) -> Inventory | None:
    """None: layers are read together, by `read_layers`."""
    return None


def is_layer(file: File) -> bool:
    """Whether the file is a Talos config or a patch to one."""
    return bool(_TALOS.search(file.text)) and not _OTHER_FORMAT.search(file.text)


def are_whole(files: Sequence[File]) -> bool:
    """Whether each of these Talos files is a config of its own, and none a layer of another's."""
    layers = list(map(TalosLayer, files))
    return len({each.has_version for each in layers}) < 2 and all(
        each.type and len(each.readings) == 1 and each.is_yaml for each in layers
    )


def read_layers(files: Sequence[File]) -> Inventory:
    """A machine for each file that is one node's, and a pool for each role that has a file and no such machine."""
    layers = sorted(map(TalosLayer, files), key=lambda each: not each.has_version)
    nodes = [each for each in layers if each.is_node] or [each for each in layers if each.type and not each.role]
    if not any(each.is_node for each in nodes) and any(each.role for each in layers):
        nodes = []
    others = [each for each in layers if each not in nodes]
    found, roles = [], set[str]()
    for node in nodes:
        own = [each for each in others if each.is_named_after(node)]
        shared = [each for each in others if not any(map(each.is_named_after, nodes))]
        typed = [each.type for each in (node, *own) if each.type] or [node.role] * bool(node.role)
        possible = typed[-1:] or sorted({each.type for each in shared if each.type}) or list(_ROLES)
        roles.update(possible)
        found.append(_declared(node, possible, shared, [node, *own]))
    shared = [each for each in others if not any(map(each.is_named_after, nodes))]
    for role in (each for each in _ROLES if each not in roles):
        if layer := next((each for each in shared if each.role == role and (each.type or each.stem_is_role)), None):
            found.append(_declared(layer, [role], shared, []))
    if not found:
        raise files[0].error("it has no `machine.type` and no host name; list a Talos patch with the nodes' own files")
    return Inventory(declarations=tuple(found))


def layered(base: Raw, layers: Sequence[Readings], name: str) -> Declaration:
    """What holds of a machine however the templates of its layers come out. One layer is varied at a time."""
    usual = [each[0] for each in layers]
    varied = ([*usual[:at], other, *usual[at + 1 :]] for at, each in enumerate(layers) for other in each[1:])
    configs = ([document for layer in each for document in layer] for each in (usual, *varied))
    return common_ground([declaration(whole_config(base, each), name) for each in configs])


def _declared(
    named: "TalosLayer", roles: Sequence[str], shared: Sequence["TalosLayer"], own: Sequence["TalosLayer"]
) -> Declaration:
    def stack(role: str) -> Iterator[Readings]:
        for layer in sorted(shared, key=lambda each: (bool(each.role), not each.has_version)):
            # Nothing tells which nodes get a patch such as gpu.yaml.
            is_certain = layer.has_version or layer.type or layer.stem_is_role or _FOR_ALL.search(layer.file.path)
            if layer.role in ("", role) or (layer.has_version and not any(each.role == role for each in shared)):
                yield layer.readings if is_certain or layer.role or len(shared) == 1 else [*layer.readings, []]
        yield from (each.readings for each in own)
        yield [[{"machine": {"type": role}}]]

    try:
        found = common_ground([layered({}, list(stack(role)), named.stem) for role in roles])
    except BadEntry as error:
        raise named.file.error(str(error)) from None
    size = 1 if named.is_node else None
    return found._replace(path=named.file.path, line=named.file.line_of_name(found.name), size=size)


class TalosLayer:
    def __init__(self, file: File) -> None:
        self.file = file
        self.stem = re.sub(r"(\.(ya?ml|j2|jinja2?|tf?t?m?pl|gotmpl|sops|patch))+$", "", posixpath.basename(file.path))

    @cached_property
    def is_yaml(self) -> bool:
        with suppress(FileError):
            return bool(self.file.documents) and "{{" not in self.file.text
        return False

    @cached_property
    def readings(self) -> Readings:
        file = self.file
        if not is_template(file.text):
            return [file.documents]
        found, failure = [], None
        for text in readings(file.text, file.path):
            try:
                documents = parse(_ALONE.sub("", text), file.path, allow_duplicates=True)
                found.append([*documents, *[ANY_LABEL] * bool(_PRINTS_LABELS.search(text))])
            except FileError as error:
                failure = error
        if failure and not found:
            raise failure
        # What a branch that is no YAML by itself sets is unknown.
        return [*found, [ANY_LABEL]] if failure else found

    @cached_property
    def has_version(self) -> bool:
        """Whether it is the start of a config, which a patch is not."""
        return any(as_map(each).get("version") == "v1alpha1" for each in self.readings[0])

    @cached_property
    def type(self) -> str:
        """Its `machine.type`, where no template decides that."""
        stated = {as_text(as_map(patched({}, each), "machine").get("type")) for each in self.readings}
        return "controlplane" if stated <= set(CONTROL_PLANE_TYPES) else "worker" if stated == {"worker"} else ""

    @cached_property
    def role(self) -> str:
        """The role that its name or its folder speaks of."""
        steps = self.file.path.lower().split("/")[-1:-3:-1]
        return next((role for step in steps for role, words in _ROLES.items() if words.search(step)), "")

    @property
    def stem_is_role(self) -> bool:
        return any(each.fullmatch(self.stem.lower()) for each in _ROLES.values())

    @cached_property
    def hostname(self) -> str:
        name = as_text(as_map(patched({}, self.readings[0]), "machine", "network").get("hostname"))
        return name if is_resolved(name) else ""

    @property
    def is_node(self) -> bool:
        return bool(self.hostname) or ("nodes" in self.file.path.split("/")[-3:-1] and not self.stem_is_role)

    def is_named_after(self, node: "TalosLayer") -> bool:
        name = re.escape(node.hostname.partition(".")[0] or node.stem)
        return node.is_node and bool(re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", self._last_steps))

    @property
    def _last_steps(self) -> str:
        return "/".join(self.file.path.split("/")[-2:]).replace("talos/", "")
