"""References to charts and git folders outside the repository."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from bot.downloads.versions import is_exact, satisfies
from bot.support.shapes import as_maps, as_text


class ChartRef(NamedTuple):
    repository: str  # of a Helm repository, or `oci://` and the path without the chart's name
    name: str
    version: str = ""  # or a range, or any OCI tag
    digest: str = ""  # of the OCI manifest; it wins over the version
    plain_http: bool = False
    tag_filter: str = ""  # Flux's semverFilter

    @property
    def is_oci(self) -> bool:
        return self.repository.startswith("oci://")

    @property
    def is_pinned(self) -> bool:
        """False for a range, or a tag such as `latest`."""
        return bool(self.digest) or is_exact(self.version)

    def __str__(self) -> str:
        return f"{self.name} {self.version or self.digest[:19]}".strip()


class GitRef(NamedTuple):
    url: str
    path: str = ""
    revision: str = ""

    @property
    def is_pinned(self) -> bool:
        """False for a branch."""
        return is_exact(self.revision) or bool(re.fullmatch(r"[0-9a-f]{40}", self.revision))

    def __str__(self) -> str:
        return f"{self.path or repository_name(self.url)[1]} {self.revision}".strip()


def oci_chart(url: str, version: str, digest: str = "", plain_http: bool = False, tag_filter: str = "") -> ChartRef:
    """The chart at an address that ends in its name, or in that and a tag. The version may carry a digest after `@`."""
    repository, _, last = url.rstrip("/").rpartition("/")
    name, tag = re.split(r":|(?=@)|$", last, maxsplit=1)
    version = version or tag
    version, _, pinned = (f"@{version}" if version.startswith("sha256:") else version).partition("@")
    return ChartRef(repository, name, version, digest or pinned, plain_http, tag_filter)


def chart_in(repository: str, name: str, version: str, plain_http: bool = False) -> ChartRef:
    if repository.startswith("oci://"):
        return oci_chart(f"{repository.rstrip('/')}/{name}", version, plain_http=plain_http)
    return ChartRef(repository.rstrip("/"), name, version)


def dependency_chart(entry: Mapping[str, Any], lock: Mapping[str, Any]) -> ChartRef:
    """The chart for an entry of Chart.yaml, at its locked version while the entry still allows that."""
    repository, name, version = (as_text(entry.get(key)) for key in ("repository", "name", "version"))
    locked = [
        as_text(each.get("version"))
        for each in as_maps(lock.get("dependencies"))
        if each.get("name") == name and as_text(each.get("repository")).rstrip("/") == repository.rstrip("/")
    ]
    return chart_in(repository, name, next((each for each in locked if satisfies(each, version)), version))


def repository_name(url: str) -> tuple[str, str]:
    """The owner and name in a git address, which are the same over SSH and HTTPS."""
    steps = ["", *re.split(r"[/:]", url.lower().rstrip("/").removesuffix(".git"))]
    return steps[-2], steps[-1]


def is_remote(entry: str) -> bool:
    """Whether Kustomize would take this entry for an address rather than a path."""
    return bool(re.match(r"(?i)\s*([a-z][a-z0-9+.-]*:|github\.com[/:]|[^/]*@)", entry))


def remote_base(entry: str) -> GitRef | None:
    """The folder of a git repository that a Kustomize entry names. None for the address of one file."""
    address, _, query = entry.removeprefix("git::").partition("?")
    if address.startswith("github.com/"):
        address = f"https://{address}"
    options = parse_qs(query)
    revision = (options.get("ref") or options.get("version") or [""])[0]
    is_marked = bool(revision) or ".git/" in address or address.count("//") > 1
    if not is_marked and re.search(r"\.(ya?ml|json)$", address):
        return None
    for pattern in (r"(.+?[^:/])//(.*)", r"(.+?\.git)(?:/(.*))?", r"((?:\w+://[^/]+/|[^/]+:)[^/]+/[^/]+)(?:/(.*))?"):
        if found := re.fullmatch(pattern, address):
            return GitRef(found[1], found[2] or "", revision)
    return None
