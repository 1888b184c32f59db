"""A chart from a Helm repository: `index.yaml`, then the archive that it lists."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from bot.downloads.hosts import host_of
from bot.downloads.http import Client, resolved
from bot.downloads.oci import Registry
from bot.downloads.references import ChartRef, oci_chart
from bot.downloads.versions import newest
from bot.support import yamlio
from bot.support.errors import DownloadFailed, FileError
from bot.support.shapes import as_map, as_maps, as_text
from bot.support.text import decode
from bot.support.words import code


def read_index(client: Client, repository: str) -> bytes:
    return client.get(_address(repository, "index.yaml")).content("`index.yaml`")


def download(client: Client, chart: ChartRef, index: bytes) -> bytes:
    host = code(host_of(chart.repository))
    try:
        entries = {as_text(each.get("version")): each for each in reversed(_entries(index, chart.name))}
    except FileError as error:
        raise DownloadFailed(f"the index of {host} is unreadable: {error.cause}") from None
    entry = entries.get(newest(entries, chart.version) or "", {})
    links = entry.get("urls")
    if not (isinstance(links, list) and links):
        raise DownloadFailed(f"{host} lists no {code(chart)}")
    link = as_text(links[0])
    if link.startswith("oci://"):
        name, tag = re.split(r":(?=[^/]*$)|$", link, maxsplit=1)
        return Registry(client, oci_chart(name, tag or as_text(entry.get("version")))).download()
    archive = client.get(_address(chart.repository, link)).content(code(chart))
    expected = as_text(entry.get("digest")).removeprefix("sha256:")
    if expected and hashlib.sha256(archive).hexdigest() != expected:
        raise DownloadFailed(f"the archive from {host} does not have the digest that its index lists")
    return archive


def _address(repository: str, link: str) -> str:
    """The address of a link in an index. As in Helm, a relative one keeps the query of the repository's address."""
    base, mark, query = repository.partition("?")
    address = resolved(f"{base.rstrip('/')}/", link)
    return address if "://" in link or not mark else f"{address.partition('?')[0]}?{query}"


def _entries(index: bytes, name: str) -> list[Mapping[str, Any]]:
    """A chart's entries in an index. One can be tens of megabytes, so only this chart's part is parsed."""
    if start := re.search(rb"(?m)^  %b:\r?\n(?=  - )" % re.escape(name.encode()), index):
        end = re.compile(rb"\n(?:  )?[^\s-]").search(index, start.end())
        index = b"entries:\n" + index[start.start() : end.start() if end else None]
    documents = yamlio.load_all(decode(index, "index.yaml"), "index.yaml")
    return as_maps(as_map(documents[0], "entries").get(name)) if documents else []
