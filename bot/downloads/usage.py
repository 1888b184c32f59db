"""The charts and bases that a revision's files name, as they are written."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.downloads.hosts import DOCKER_HUB, host_of
from bot.downloads.references import ChartRef, chart_in, is_remote, oci_chart, remote_base
from bot.git import Tree
from bot.support import values, yamlio
from bot.support.errors import DownloadFailed, FileError
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.text import decode

_WORDS = (b"toolkit.fluxcd.io", b"argoproj.io")
_NAMES = ("Chart.yaml", "requirements.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization")


def used_hosts(tree: Tree) -> set[str]:
    hosts = set()
    for each in references(tree):
        with suppress(DownloadFailed):
            hosts.add(str(host_of(each if isinstance(each, str) else each.repository)))
    return hosts | DOCKER_HUB if hosts & DOCKER_HUB else hosts


def references(tree: Tree) -> Iterator[ChartRef | str]:
    """Each chart, and the address of anything else. A chart's name is empty where only its repository is known."""
    for path in tree.files:
        name = path.rpartition("/")[2]
        if name in _NAMES or name.endswith((".yaml", ".yml")):
            with suppress(FileError):
                data = tree.read(path)
                if name in _NAMES or any(word in data for word in _WORDS):
                    for document in yamlio.load_all(decode(data, path), path):
                        yield from _listed(as_map(document)) if name in _NAMES else _declared(as_map(document))


def argo_chart(source: Mapping[str, Any]) -> ChartRef | None:
    """The chart that one source of an Application names, unless it is in git."""
    url, name, version = (as_text(source.get(key)) for key in ("repoURL", "chart", "targetRevision"))
    if name:
        return chart_in(url if "://" in url else f"oci://{url}", name, version)
    return oci_chart(url, version) if url.startswith("oci://") else None


def flux_chart(spec: Mapping[str, Any]) -> ChartRef:
    """The chart that an OCIRepository names."""
    ref = {key: as_text(value) for key, value in as_map(spec, "ref").items()}
    version = ref.get("semver") or ref.get("tag") or ("" if ref.get("digest") else "latest")
    plain_http = spec.get("insecure") is True
    return oci_chart(as_text(spec.get("url")), version, ref.get("digest", ""), plain_http, ref.get("semverFilter", ""))


def _listed(document: Mapping[str, Any]) -> Iterator[ChartRef | str]:
    for field, key in (("dependencies", "repository"), ("helmCharts", "repo")):
        for entry in as_maps(document.get(field)):
            yield chart_in(as_text(entry.get(key)), as_text(entry.get("name")), as_text(entry.get("version")))
    for _, entry in values.walk([document.get(field) for field in ("resources", "bases", "components")]):
        if isinstance(entry, str) and is_remote(entry):
            yield base.url if (base := remote_base(entry)) else entry


def _declared(document: Mapping[str, Any]) -> Iterator[ChartRef | str]:
    kind, spec = document.get("kind"), as_map(document, "spec")
    if kind == "OCIRepository":
        yield flux_chart(spec)
    elif kind == "HelmRepository":
        yield ChartRef(as_text(spec.get("url")).rstrip("/"), "", plain_http=spec.get("insecure") is True)
    elif kind == "GitRepository":
        yield as_text(spec.get("url"))
    elif kind in ("Application", "ApplicationSet"):
        for _, source in values.walk(spec):
            if isinstance(source, dict) and "repoURL" in source:
                yield argo_chart(source) or as_text(source["repoURL"])
