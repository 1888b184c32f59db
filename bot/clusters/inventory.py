"""An inventory file, and the values that every format reads it into."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.clusters.documents import read_documents
from bot.git import Tree
from bot.git.tree import join
from bot.nomad.clients import Client
from bot.placement.cluster.entries import Entries
from bot.placement.cluster.nodes import Node, Taint
from bot.placement.cluster.policies import PodFilter
from bot.placement.cluster.state import PodSecurity
from bot.placement.pod.constraints import Requirement, Term
from bot.placement.pod.quantities import Amounts
from bot.placement.pod.workloads import Raw
from bot.placement.read.extraction import objects_in
from bot.support.errors import FileError
from bot.support.text import decode


class Declaration(NamedTuple):
    """A pool or a machine as a file declares it, without the labels that its platform adds."""

    name: str
    platform: str | None = None
    labels: Mapping[str, str] = MappingProxyType({})
    taints: tuple[Taint, ...] = ()
    implied: Term = ()  # what its other settings, such as the machine type, imply about its labels
    machine: bool = False  # one node, of this name
    size: int | None = None  # the most nodes that it can have
    elastic: bool = False
    match: Mapping[str, str] = MappingProxyType({})  # identifies its nodes, if no platform label does
    path: str = ""
    line: int = 1
    allocatable: Amounts = MappingProxyType({})  # of each node
    maybe: tuple[str, ...] = ()  # patterns of the label keys that a template may give it
    hides_taints: bool = False  # it may have taints besides `taints`
    refused_labels: tuple[str, ...] = ()  # the keys among `labels` that it cannot give itself
    refused_taints: tuple[Taint, ...] = ()  # declared, and left out of `taints` because it cannot give them to itself
    pod_security: PodSecurity | None = None  # of the API server that it runs
    largest: Amounts = MappingProxyType({})  # the most that one of its nodes can give
    startup_taints: tuple[Taint, ...] = ()
    later: tuple[str, ...] = ()  # the label keys that its nodes get, and that its autoscaler does not know of
    selects: tuple[PodFilter, ...] = ()  # the pods of a Fargate profile
    is_unseen: bool = False  # it stands for the pools of an autoscaler, of which nothing is known


def common_ground(possible: Sequence[Declaration]) -> Declaration:
    """What holds of a pool that is declared in one of these ways. A label that only some give it is unknown."""
    first = possible[0]
    keys = [{*each.labels, *(fact.key for fact in each.implied)} for each in possible]
    labels = {
        key: value for key, value in first.labels.items() if all(each.labels.get(key) == value for each in possible)
    }
    implied = tuple(fact for fact in first.implied if all(fact in each.implied for each in possible))
    always = set.intersection(*keys)
    taints = tuple(taint for taint in first.taints if all(taint in each.taints for each in possible))
    return first._replace(
        labels=labels,
        taints=taints,
        implied=(
            *implied,
            *(Requirement(key, "Exists") for key in sorted(always - {*labels, *(each.key for each in implied)})),
        ),
        machine=all(each.machine and each.name == first.name for each in possible),
        maybe=tuple(sorted((set.union(*keys) - always).union(*(each.maybe for each in possible)))),
        hides_taints=any(each.hides_taints or each.taints != taints for each in possible),
        pod_security=first.pod_security if all(each.pod_security == first.pod_security for each in possible) else None,
        refused_labels=tuple(
            key for key in first.refused_labels if all(key in each.refused_labels for each in possible)
        ),
        refused_taints=tuple(
            one for one in first.refused_taints if all(one in each.refused_taints for each in possible)
        ),
    )


class Inventory(NamedTuple):
    nodes: tuple[Node, ...] = ()  # observed
    declarations: tuple[Declaration, ...] = ()
    entries: Entries = MappingProxyType({})  # its classes, volumes, claims, limits and pods
    knows_taints: bool = True
    notes: tuple[str, ...] = ()
    taken: str = ""  # when its pods were listed, in ISO 8601
    clients: tuple[Client, ...] = ()  # Nomad's nodes, observed or declared


def merged(parts: Sequence[Inventory]) -> Inventory:
    sections = dict.fromkeys(name for each in parts for name in each.entries)
    return Inventory(
        tuple(node for each in parts for node in each.nodes),
        tuple(declared for each in parts for declared in each.declarations),
        {name: [entry for each in parts for entry in each.entries.get(name, ())] for name in sections},
        all(each.knows_taints for each in parts),
        tuple(dict.fromkeys(note for each in parts for note in each.notes)),
        min((each.taken for each in parts if each.taken), default=""),
        tuple(client for each in parts for client in each.clients),
    )


class File:
    def __init__(
        self, path: str, read: Callable[[str], bytes], below: Callable[[str], list[str]] = lambda _: []
    ) -> None:
        self.path, self.folder = path, posixpath.dirname(path)
        self.below = below  # lists the files in a folder, at any depth
        self.read = read  # reads another file that this one names
        self.text = decode(read(path), path)

    def other(self, path: str) -> "File":
        return File(path, self.read, self.below)

    def replacing(self, pattern: str, text: str) -> "File":
        return File(self.path, lambda _: re.sub(pattern, lambda _: text, self.text).encode())

    @cached_property
    def documents(self) -> list[Any]:
        return read_documents(self.text, self.path)

    @cached_property
    def objects(self) -> list[Raw]:
        return list(objects_in(self.documents))

    @property
    def first(self) -> Raw:
        """The first document, where that is a map."""
        return self.documents[0] if self.documents and isinstance(self.documents[0], dict) else {}

    @cached_property
    def is_agent_file(self) -> bool:
        """Whether it configures a Nomad agent."""
        text = self.text
        if self.path.endswith(".json"):
            is_small_map = len(text) < 100_000 and text.lstrip().startswith("{") and "terraform_version" not in text
            return is_small_map and '"enabled"' in text and bool(re.search(r'"(client|server)"\s*:[\s\[]*\{', text))
        return self.path.endswith(".hcl") or ("client" in text and bool(re.search(r"(?m)^ *client *=? *\{", text)))

    @property
    def is_for_nomad(self) -> bool:
        """Whether it holds Nomad's node objects, or is an agent file."""
        if "Datacenter" not in self.text or re.search(r"apiVersion|terraform_version|(?m:^(nodes|pools):)", self.text):
            return self.is_agent_file
        return all(re.search(rf'\b{key}"? *:', self.text) for key in ("Name", "Datacenter")) or self.is_agent_file

    def holds_only_other_kinds(self, kinds: Collection[str]) -> bool:
        """Whether the file holds Kubernetes objects, but none of these kinds."""
        with suppress(FileError):
            held = {raw["kind"] for raw in self.objects if isinstance(raw["kind"], str)}
            return bool(held) and "machine" not in self.first and held.isdisjoint(kinds)
        return False

    def line_of_name(self, word: str) -> int:
        """The number of the first line that gives `word` as a name."""
        found = re.search(rf"""(?im)(?:name|host)"?:[ \t]*["']?{re.escape(word)}(?![-\w])""", self.text)
        return self.text.count("\n", 0, found.start()) + 1 if found else 1

    def error(self, cause: str, line: int | None = None) -> FileError:
        return FileError(self.path, line, cause)


def files_below(tree: Tree, folder: str) -> list[str]:
    return [join(folder, name) for name, real in tree.under(folder).items() if real]


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on")
