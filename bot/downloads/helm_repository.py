"""A chart from a Helm repository: `index.yaml`, then the archive that it lists."""

import json
import re
from collections.abc import Mapping
from typing import Any

from bot.downloads.hosts import host_of
from bot.downloads.http import Client, resolved
from bot.downloads.oci import Registry
from bot.downloads.references import ChartRef, oci_chart
from bot.downloads.versions import newest
from bot.support import yamlio
from bot.support.errors import DownloadFailed, FileError, VersionNotListed
from bot.support.shapes import as_map, as_maps, as_text, as_texts
from bot.support.text import decode
from bot.support.words import code


class RepositoryIndex:
    """A repository's `index.yaml`. It can be tens of megabytes, and may be JSON."""

    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._host = client, code(host_of(repository))
        self._data = client.get(_address(repository, "index.yaml")).content("`index.yaml`")
        try:
            self._json = json.loads(self._data)
        except (ValueError, RecursionError):
            self._json = None

    def download(self, chart: ChartRef) -> bytes:
        """The archive. As in Helm, it need not have the digest that is listed for it."""
        entries = {as_text(each.get("version")): each for each in reversed(self._entries(chart.name))}
        entry = entries.get(newest(entries, chart.version) or "", {})
        link = next(iter(as_texts(entry.get("urls"))), "")
        if not link:
            raise VersionNotListed(f"{self._host} lists no {code(chart)}")
        if link.startswith("oci://"):
            linked = oci_chart(link, "")
            version = linked.version or as_text(entry.get("version"))
            return Registry(self._client, linked._replace(version=version)).download()
        return self._client.get(_address(chart.repository, link)).content(code(chart))

    def _entries(self, name: str) -> list[Mapping[str, Any]]:
        try:
            index = as_map(self._json or next(iter(yamlio.load_all(_part_for(self._data, name), "")), None))
        except FileError as error:
            raise DownloadFailed(f"the index of {self._host} is unreadable: {error.cause}") from None
        if "entries" not in index:
            raise DownloadFailed(f"the index of {self._host} is unreadable: it has no `entries`")
        return as_maps(as_map(index, "entries").get(name))


def _address(repository: str, link: str) -> str:
    """The address of a link in an index. As in Helm, a relative one keeps the query of the repository's address."""
    base, mark, query = repository.partition("?")
    address = resolved(f"{base.rstrip('/')}/", link)
    return address if "://" in link or not mark else f"{address.partition('?')[0]}?{query}"


def _part_for(index: bytes, name: str) -> str:
    """The index with only that chart's entries, where it is laid out as Helm writes it. Else all of it."""
    if start := re.search(rb"(?m)^  %b:\r?\n(?=  - )" % re.escape(name.encode()), index):
        end = re.compile(rb"\n(?:  )?[^\s-]").search(index, start.end())
        index = b"entries:\n" + index[start.start() : end.start() if end else None]
    return decode(index)
