"""Splits a renderer's output into objects and workloads. Only documents that can hold placement are parsed."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from bot.model.rendering import RenderFailure, Rendering
from bot.placement.cluster.entries import STATE_KINDS
from bot.placement.pod.workloads import Workload
from bot.placement.read.extraction import EMBEDDED_KIND, distinct, objects_in, workloads_of
from bot.placement.read.operator_table import operator_kinds
from bot.support import yamlio
from bot.support.errors import FileError

_SEPARATOR = re.compile(r"\n---[ \t\r]*(?=\n)")
_JSON_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(?:(\s*):)?')
_SOURCE = re.compile(r"\s*# Source: (.*?)\r?\n")
_KIND = re.compile(r"""\nkind: *["']?(\w+)""")
_NO_PODS = ("Secret", "CustomResourceDefinition", "Service", "Role", "ClusterRole", "PrometheusRule")
_WORDS = ("containers", "nodeSelector", "ffinity", "tolerations", "topologySpread", "replicas")
_RUNS_PODS = re.compile(r"Pod$|Set$|Job$|Deployment")


def documents(text: str) -> Iterator[tuple[str, str]]:
    """Each document, with the template that its comment names."""
    template = ""
    for document in _SEPARATOR.split("\n" + text):
        if source := _SOURCE.match(document):
            template = source[1]
        yield document, template


def joined(parts: Iterable[tuple[str, str]]) -> str:
    """The reverse of `documents`."""
    return "".join(f"---\n# Source: {template}\n{document.strip()}\n" for document, template in parts)


def may_hold_placement(document: str) -> bool:
    kinds = _KIND.findall("\n" + document)
    if len(kinds) != 1:
        return "kind" in document
    if kinds[0] == "ConfigMap":
        return bool(EMBEDDED_KIND.search(document))
    if kinds[0] in STATE_KINDS or kinds[0] in operator_kinds():
        return True
    return kinds[0] not in _NO_PODS and bool(_RUNS_PODS.search(kinds[0]) or any(word in document for word in _WORDS))


def read_output(text: str) -> Rendering:
    objects: list[tuple[Mapping[str, Any], str]] = []
    workloads: list[Workload] = []
    for document, template in documents(text):
        if may_hold_placement(document):
            try:
                found, placed = read_document(document, template)
            except FileError as error:
                return Rendering(failure=RenderFailure(f"the output of {error.path} is unreadable: {error.cause}"))
            objects += ((raw, template) for raw in found)
            workloads += placed
    return Rendering(distinct(workloads), tuple(objects), text)


def read_document(document: str, template: str) -> tuple[list[Mapping[str, Any]], list[Workload]]:
    """Its objects and their workloads. Small ones are cached, since most are the same in the next render."""
    return (_parse if len(document) < 20_000 else _parse.__wrapped__)(document, template)


@lru_cache(maxsize=512)
def _parse(document: str, template: str) -> tuple[list[Mapping[str, Any]], list[Workload]]:
    found = list(objects_in(yamlio.load_all(document, template or "the renderer")))
    return found, [workload for raw in found for workload in workloads_of(raw, template)]


def as_yaml(text: str) -> str:
    """JSON, one document or several in a row, as YAML with the same lines. Any other text is returned as it is."""
    if text.lstrip()[:1] not in ("{", "["):
        return text
    rest, parts = text, []
    try:
        while rest.strip():
            end = json.JSONDecoder().raw_decode(rest, len(rest) - len(rest.lstrip()))[1]
            parts.append(_JSON_STRING.sub(_yaml_string, rest[:end]).replace("\t", " "))
            rest = rest[end:]
    except (ValueError, RecursionError):
        return text
    return parts[0] + "".join(re.sub(r"\n?(?=[ ]*[{\[])", "\n--- ", each, count=1) for each in parts[1:])


def _yaml_string(found: re.Match[str]) -> str:
    """YAML has no surrogate pairs, takes no raw control character, and wants a key's colon on the key's line."""
    escaped = json.loads(found[1]).encode("unicode_escape").decode("ascii").replace('"', '\\"')
    quoted = '"' + re.sub(r"(?<!\\)\\ud[89a-f]..", "?", escaped) + '"'
    return f"{quoted}: {found[2]}" if found[2] is not None else quoted
