"""The charts and bases that a revision's files name, as they are written."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from bot.downloads.hosts import DOCKER_HUB, host_of
from bot.downloads.references import ChartRef, chart_in, is_remote, oci_chart, remote_base
from bot.git import Tree
from bot.model.source_kinds import HELMFILE, KINDS, OBJECT_KINDS, Download, SourceKind
from bot.support import values, yamlio
from bot.support.errors import DownloadFailed, FileError
from bot.support.memo import memoized
from bot.support.shapes import as_map, as_text
from bot.support.text import decode

_GROUPS = {kind.group for kind in OBJECT_KINDS.values() if kind.downloads}


def used_hosts(tree: Tree) -> set[str]:
    hosts = set()
    for each in references(tree):
        with suppress(DownloadFailed):
            hosts.add(str(host_of(each if isinstance(each, str) else each.repository)))
    return hosts | DOCKER_HUB if hosts & DOCKER_HUB else hosts


@memoized
def references(tree: Tree) -> list[ChartRef | str]:
    """Each chart, and the address of anything else. A chart's name is empty where only its repository is known."""
    texts = dict(_texts(tree))
    helmfiles = "\n".join(text for path, text in texts.items() if re.search(HELMFILE.files, path))
    found: list[ChartRef | str] = []
    for path, text in texts.items():
        kinds = [kind for kind in KINDS if kind.files and re.search(kind.files, path)]
        if "repositories:" in text and path.rpartition("/")[2] in helmfiles:
            kinds.append(HELMFILE)  # one of its bases
        if kinds or any(group in text for group in _GROUPS):
            documents = _documents(text)
            found += _named_in(documents, kinds)
            for _, value in values.walk(documents):  # a List or a ResourceSet holds more objects
                group, name = (as_text(as_map(value).get(key)) for key in ("apiVersion", "kind"))
                if kind := OBJECT_KINDS.get((group.partition("/")[0], name)):
                    found += _named_in(value, [kind])
    return found


def _texts(tree: Tree) -> Iterator[tuple[str, str]]:
    for path in tree.files:
        if path.endswith((".yaml", ".yml", ".gotmpl", ".lock", "Kustomization")):
            with suppress(FileError):
                yield path, decode(tree.read(path), path)


def _documents(text: str) -> list[Any]:
    """The documents of a YAML file, or of a Go template with its actions left out."""
    for attempt in (text, re.sub(r"\{\{.{0,500}?\}\}", "", text)):
        with suppress(FileError):
            return yamlio.load_all(attempt, "")
    return []


def _named_in(data: Any, kinds: Iterable[SourceKind]) -> Iterator[ChartRef | str]:
    for keys in (each for kind in kinds for each in kind.downloads):
        for path, value in values.walk(data):
            if path[-1] == keys.within and not any(str(step).startswith("values") for step in path):
                entries = value if isinstance(value, list) else [value]
                yield from filter(None, (_reference(entry, keys) for entry in entries))


def _reference(entry: Any, keys: Download) -> ChartRef | str:
    def given(names: str) -> str:
        return next(filter(None, (as_text(values.get(entry, tuple(each.split(".")))) for each in names.split())), "")

    if not keys.url:
        address = as_text(entry) if is_remote(as_text(entry)) else ""
        return base.url if address and (base := remote_base(address)) else address
    url, name, version = given(keys.url), given(keys.chart), given(keys.version)
    plain_http = "true" in (given("insecure"), given("plainHTTP"))
    if url and (name or keys.is_repository):
        repository = url if "://" in url else f"oci://{url}"
        return chart_in(repository, name, version, plain_http) if name else ChartRef(repository.rstrip("/"), "")
    return oci_chart(url, version, plain_http=plain_http) if url.startswith("oci://") else url
