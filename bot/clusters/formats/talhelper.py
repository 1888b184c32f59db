"""talhelper's `talconfig.yaml`, with the patch files that it names."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from bot.clusters.documents import parse
from bot.clusters.formats.talos import ANY_LABEL, GENERATED, declaration, is_resolved, patched
from bot.clusters.formats.topf import is_topf
from bot.clusters.inventory import Declaration, File, Inventory, common_ground, is_true
from bot.clusters.platforms import label_in
from bot.clusters.taints import BadEntry
from bot.placement.pod.labels import ARCH
from bot.placement.pod.parsing import labels
from bot.placement.pod.workloads import Raw
from bot.support.errors import FileError
from bot.support.shapes import as_map, as_maps, as_text, as_texts

_VARIABLE = re.compile(r"(?<!\$)\$\{(\w+)\}")
_TEMPLATE = re.compile(r"\{\{.*?\}\}")


def read(file: File) -> Inventory | None:
    nodes = as_maps(file.first.get("nodes"))
    if is_topf(file) or ("clusterName" not in file.first and not any("hostname" in node for node in nodes)):
        return None
    if not nodes or not all(as_text(node.get("hostname")) for node in nodes):
        raise BadEntry("a talconfig.yaml needs `nodes`, each with a `hostname`; is the file cut short?")
    config = _Talconfig(file)
    return Inventory(
        declarations=tuple(config.machine(each, at) for at, each in enumerate(as_maps(config.top.get("nodes")), 1))
    )


class _Talconfig:
    def __init__(self, file: File) -> None:
        self.file = file
        self.patch_files: dict[str, list[Any]] = {}
        self.top = as_map(self._parse(file.text, file.path)[0])

    def machine(self, node: Raw, number: int) -> Declaration:
        hostname, role = as_text(node.get("hostname")), as_text(node.get("controlPlane"))
        name = hostname if "ENC[" not in hostname else f"node-{number}"
        roles = [is_true(role)] if is_resolved(role) else [True, False]
        return common_ground([self._machine(node, each, name) for each in roles])

    def _machine(self, node: Raw, control_plane: bool, name: str) -> Declaration:
        hostname = as_text(node.get("hostname"))
        group = as_map(self.top, "controlPlane" if control_plane else "worker")
        # A node's setting replaces its group's whole, an empty one too.
        # Only patches add up, and those for all nodes come last.
        own = {
            name: group.get(name) if node.get(name) is None else node[name]
            for name in ("nodeLabels", "nodeTaints", "machineSpec")
        }
        config = {
            "machine": {
                "type": "controlplane" if control_plane else "worker",
                "network": {} if is_true(node.get("ignoreHostname")) else {"hostname": hostname},
                **own,
            },
            "cluster": GENERATED
            | {key: value for key, value in self.top.items() if key.startswith("allowSchedulingOn")},
        }
        owners = [node] if is_true(node.get("overridePatches")) and node.get("patches") else [group, node]
        documents = [each for owner in (*owners, self.top) for each in self._patches(owner)]
        try:
            found = declaration(patched(config, documents), name)
        except BadEntry as error:
            raise BadEntry(f"node {name}: {error}") from None
        return found._replace(
            implied=found.implied + label_in(ARCH, [as_text(as_map(own["machineSpec"]).get("arch"))]),
            size=None if found.machine else len(as_text(node.get("ipAddress")).split(",")),
            line=self.file.line_of_name(hostname),
        )

    def _patches(self, owner: Raw) -> Iterator[Any]:
        # The first two are how older releases of talhelper took patches.
        yield from filter(None, (owner.get("inlinePatch"), owner.get("configPatches")))
        for patch in as_texts(owner.get("patches")):
            if patch.startswith("ENC["):
                yield from (ANY_LABEL, {"cluster": {"allowSchedulingOnControlPlanes": True}})
                continue
            if not patch.startswith("@"):
                yield from self._parse(patch, f"{self.file.path} (an inline patch)")
                continue
            path = self._beside(patch[1:].strip())
            if path not in self.patch_files:
                try:
                    content = File(path, self.file.read).text
                except FileError as error:
                    raise FileError(path, error.line, f"{error.cause}; {self.file.path} names it as a patch") from None
                self.patch_files[path] = self._parse(content, path)
            yield from self.patch_files[path]

    def _parse(self, content: str, path: str) -> list[Any]:
        """The documents, with the variables of talenv.yaml filled in. Any other variable is left, and is unknown."""
        content = _VARIABLE.sub(lambda found: self._variables.get(found[1], f"${found[1]}"), content)
        return parse(_TEMPLATE.sub("$template", content), path)

    @cached_property
    def _variables(self) -> Mapping[str, str]:
        for name in ("talenv.yaml", "talenv.yml"):
            with suppress(FileError):
                values = labels(File(self._beside(name), self.file.read).first)
                return {key: value for key, value in values.items() if re.fullmatch(r"[-\w./]{0,253}", value)}
        return {}

    def _beside(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file.path), name))
