"""Terraform code, read without running anything. A literal is known, and anything else is unknown."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tree_sitter import Node

from bot.clusters import pools
from bot.clusters.inventory import Declaration, File, Inventory
from bot.clusters.taints import BadEntry
from bot.clusters.terraform.resources import PROVIDERS, READERS, Lined, Resource, line_of, pools_of
from bot.placement.pod.constraints import UNKNOWN
from bot.render.nomad.syntax import HclBlock, HclDocument, bare, descendants
from bot.support import limits
from bot.support.process import LimitExceeded

_FOREIGN_POOLS = re.compile(r"node[-_]?(group|pool)|(/|-)(aks|gke|kubernetes-engine|managedcluster)\b", re.IGNORECASE)
# A module of the registry is NAMESPACE/NAME/PROVIDER, and its repository NAMESPACE/terraform-PROVIDER-NAME.
_BY_GIT = re.compile(r".*github\.com[/:]([\w-]+)/terraform-([a-z]+)-([\w-]+)(?:\.git)?(//[^?]*)?(?:\?.*)?")
_MAY_HOLD_POOLS = re.compile(
    "|".join(re.escape(each) for each in (*READERS, "karpenter", "terraform-aws-eks"))
    + rf"|source *=.*(?i:{_FOREIGN_POOLS.pattern})"
)


def is_code(file: File) -> bool:
    return file.path.endswith((".tf", ".tofu"))


def read_code(files: Sequence[File]) -> Inventory:
    """The pools of one cluster's files. A file that has none may be among them."""
    found: dict[str, Declaration] = {}
    for each in (pool for file in files for pool in pools_in(file)):
        is_taken = each.name in found and not each.is_unseen
        found[f"{each.name}-{len(found)}" if is_taken else each.name] = each
    if not found:
        raise files[0].error(f"this Terraform code has no node pool of {PROVIDERS}")
    return Inventory(declarations=tuple(found.values()))


def pools_in(file: File) -> list[Declaration]:
    if not _MAY_HOLD_POOLS.search(file.text):
        return []
    try:
        document = HclDocument(file.text)
        if document.root.has_error:
            wrong = next(descendants(document.root, "ERROR"), document.root)
            raise file.error("this is not valid HCL; is a bracket or a quote left open?", document.lines(wrong)[0])
        resources = list(_resources(document))
        return [each._replace(path=file.path) for each in (*pools_of(resources), *_unread(resources))]
    except (BadEntry, LimitExceeded) as error:
        raise file.error(str(error)) from None


def _resources(document: HclDocument) -> Iterator[Resource]:
    for block in document.top.of_kind("resource", "module"):
        values = _values(document, block, 0)
        names = [document.text(each).strip('"') for each in block.node.named_children if each.type == "string_lit"]
        source = str(values.get("source")).removeprefix("registry.terraform.io/").rstrip("/")
        source = _BY_GIT.sub(r"\1/\3/\2\4", source)
        if names and values.get("count") != 0:
            yield Resource(names[0] if block.kind == "resource" else source, names[-1], values)


def _unread(resources: Sequence[Resource]) -> Iterator[Declaration]:
    """Stand-ins for the pools of Karpenter, and of modules that are neither known nor in the repository."""
    for kind, name, values in resources:
        if "karpenter" in f"{kind} {name}" or values.get("enable_karpenter") in (True, UNKNOWN):
            yield pools.unseen("karpenter")
        elif "/" in kind and kind not in READERS and not kind.startswith(".") and _FOREIGN_POOLS.search(_part(kind)):
            yield pools.pool(name, "autoscaler", UNKNOWN, UNKNOWN, elastic=True, line=line_of(values))


def _part(source: str) -> str:
    """A submodule is told by its own name: that of a module for GKE may only sign in to it."""
    return source.rpartition("//modules")[2]


def _values(document: HclDocument, block: HclBlock, depth: int) -> dict[str, Any]:
    """A block as a state has it: each kind of block inside it is a list."""
    found: dict[str, Any] = {each.name: _value(document, each.value, depth + 1) for each in block.attributes}
    for each in block.blocks:
        is_known = not each.attribute("for_each") and depth < limits.YAML_DEPTH
        if isinstance(listed := found.setdefault(each.kind, []), list):
            listed.append(_values(document, each, depth + 1) if is_known else UNKNOWN)
    return Lined(found, document.lines(block.node)[0])


def _value(document: HclDocument, node: Node, depth: int) -> Any:
    inner = bare(node)
    if depth > limits.YAML_DEPTH:
        return UNKNOWN
    if inner.type == "tuple":
        return [_value(document, each, depth + 1) for each in inner.named_children if each.type == "expression"]
    if inner.type == "object":
        pairs = ((each.child_by_field_name("key"), each.child_by_field_name("val")) for each in inner.named_children)
        found = {_key(document, key): _value(document, value, depth + 1) for key, value in pairs if key and value}
        return Lined(found, document.lines(inner)[0])
    if inner.type in ("string_lit", "numeric_lit", "bool_lit", "null_lit"):
        with suppress(ValueError):
            return json.loads(document.text(inner))
    return UNKNOWN


def _key(document: HclDocument, node: Node) -> str:
    text = document.text(node)
    return text if re.fullmatch(r"[\w-]+", text) else document.literal(node) or UNKNOWN
