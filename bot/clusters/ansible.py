"""An Ansible inventory in YAML or INI: its hosts, their groups and their variables. No template is run."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bot.clusters.documents import parse
from bot.clusters.inventory import File
from bot.git.tree import join
from bot.support.errors import FileError
from bot.support.shapes import as_map

_MOST_HOSTS = 5000
_SECTION = re.compile(r"(?m)^\[([-\w.]+)(?::(vars|children))?\][ \t\r]*(?:#.*)?$")
_RANGE = re.compile(r"\[(\d{1,4}):(\d{1,4})\]")
_VARIABLES_FILE = re.compile(r"(?:^|/)[^./]+$|\.(?:ya?ml|json)$")


@dataclass
class _Group:
    hosts: set[str] = field(default_factory=set)
    children: set[str] = field(default_factory=set)
    variables: dict[str, Any] = field(default_factory=dict)


def project_of(inventory: File) -> str:
    """The folder of the playbooks and roles that go with an inventory."""
    return re.sub(r"(^|/)inventor(y|ies)(/[^/]+)?$", "", inventory.folder)


class Hosts:
    """It has no hosts where the file is no Ansible inventory."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._groups: dict[str, _Group] = {"all": _Group()}
        self.own: dict[str, dict[str, Any]] = {}  # each host with the variables that the inventory gives it
        if _SECTION.search(file.text):
            self._read_ini()
        elif "hosts" in file.text:
            top: Mapping[str, Any] = {}
            with suppress(FileError):  # it may be of another format
                top = file.first
            for name, group in top.items() if "kind" not in top else ():
                self._read_group(name, as_map(group))

    def groups_of(self, host: str) -> list[str]:
        """Its groups in the order in which their variables apply: `all`, then parents before their children."""
        found = [name for name, group in self._groups.items() if host in group.hosts]
        for name in found:
            found += [each for each, group in self._groups.items() if name in group.children and each not in found]
        return sorted({"all", *found}, key=lambda name: (name != "all", self._depths.get(name, 0), name))

    def variables_of(self, host: str) -> dict[str, Any]:
        groups = self.groups_of(host)
        layers = (
            *(self._groups[each].variables for each in groups),
            *(layer for each in groups for layer in self._beside("group_vars", each)),
            self.own[host],
            *self._beside("host_vars", host),
        )
        return {name: value for layer in layers for name, value in layer.items()}

    def unused_variables(self) -> list[Mapping[str, Any]]:
        """Those of the groups that have no host. The inventory may be older than the cluster."""
        used = {group for host in self.own for group in self.groups_of(host)}
        return [each for (folder, name), each in self._variable_files if folder == "group_vars" and name not in used]

    @cached_property
    def _depths(self) -> Mapping[str, int]:
        depths, level = dict[str, int](), set(self._groups)
        for depth in range(len(self._groups)):
            depths |= dict.fromkeys(level, depth)
            level = {child for name in level - {"all"} for child in self._groups[name].children}
        return depths

    def _beside(self, folder: str, name: str) -> Iterator[Mapping[str, Any]]:
        """The variables of a group or host from beside the inventory, and from above it, where playbooks lie."""
        for owner, variables in self._variable_files:
            if owner == (folder, name):
                yield variables

    @cached_property
    def _variable_files(self) -> list[tuple[tuple[str, str], Mapping[str, Any]]]:
        file, found = self._file, []
        for root in dict.fromkeys([file.folder, project_of(file)]):
            for folder in ("group_vars", "host_vars"):
                for path in file.below(join(root, folder)):
                    name = re.sub(r"(\.sops)?\.(ya?ml|json)$", "", path.rpartition(f"{folder}/")[2].partition("/")[0])
                    if (folder == "group_vars" or name in self.own) and _VARIABLES_FILE.search(path):
                        # A file that Ansible Vault has encrypted is one text, and gives no variable.
                        documents = parse(file.other(path).text, path, allow_duplicates=True)
                        found += [((folder, name), as_map(each)) for each in documents]
        return found

    def _read_group(self, name: str, raw: Mapping[str, Any]) -> None:
        group = self._groups.setdefault(name, _Group())
        group.variables |= as_map(raw, "vars")
        for pattern, variables in as_map(raw, "hosts").items():
            self._add(group, pattern, as_map(variables))
        for child, content in as_map(raw, "children").items():
            group.children.add(child)
            self._read_group(child, as_map(content))

    def _read_ini(self) -> None:
        group, part = self._groups["all"], None
        for number, line in enumerate(map(str.strip, self._file.text.splitlines()), 1):
            if section := _SECTION.match(line):
                group, part = self._groups.setdefault(section[1], _Group()), section[2]
            elif not line or line[0] in "#;":
                continue
            elif part == "vars":
                name, _, value = line.partition("=")
                group.variables[name.strip()] = value.strip()
            elif part == "children":
                group.children.add(child := line.split()[0])
                self._groups.setdefault(child, _Group())
            else:
                try:
                    pattern, *words = shlex.split(line, comments=True)
                except ValueError:
                    raise self._file.error("a quote is not closed", number) from None
                self._add(group, pattern, dict(each.partition("=")[::2] for each in words))

    def _add(self, group: _Group, pattern: str, variables: Mapping[str, Any]) -> None:
        hosts = [pattern]
        if found := _RANGE.search(pattern):
            numbers = (str(each).zfill(len(found[1])) for each in range(int(found[1]), int(found[2]) + 1))
            hosts = [pattern.replace(found[0], each, 1) for each in numbers]
        for host in (re.sub(r"^([^:]+):\d+$", r"\1", each) for each in hosts):
            if len(self.own) > _MOST_HOSTS:
                raise self._file.error(f"it has more than the limit of {_MOST_HOSTS} hosts")
            group.hosts.add(host)
            self.own.setdefault(host, {}).update(variables)
