"""All that one review downloads, each thing once."""

import io
import json
import tarfile
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from bot.downloads.archives import kept_archive, kept_archives
from bot.downloads.hosts import HostRule, host_of
from bot.downloads.references import ChartRef, GitRef
from bot.downloads.usage import references, used_hosts
from bot.git import Tree
from bot.model.options import Options
from bot.placement.pod.constraints import UNKNOWN
from bot.support.cache import Cache, digest
from bot.support.errors import DownloadFailed, FileError, UserError, VersionNotListed
from bot.support.words import code

if TYPE_CHECKING:
    from bot.downloads.http import Client

T = TypeVar("T")

STORED_SECONDS = 3600  # how long a stored download is used without asking its host. A version can be published anew
_LATEST = digest("latest download")


class Downloads:
    """Fetches charts, files and git folders. Its methods raise DownloadFailed.

    aiohttp is slow to import, so the modules that use it wait for the first download.
    """

    def __init__(self, options: Options, trusted: Tree, store: Cache) -> None:
        self._offline, self._trusted, self._store = options.offline, trusted, store
        self._rule = self._once(HostRule, lambda: HostRule(options.restrict_hosts, cache(lambda: used_hosts(trusted))))

    def at_hand(self) -> object:
        """A cache key for what can be had without a host. It changes with each download that is stored."""
        archives = [(each.name, each.lstat().st_mtime_ns) for each in kept_archives()]
        return archives, self._offline, self._offline and self._store.get(_LATEST)

    def dependency(self, chart: ChartRef) -> bytes:
        """A chart's dependency. Only a bump raises VersionNotListed, so one that was withdrawn stops no review."""
        try:
            return self.chart(chart)
        except VersionNotListed as error:
            raise error if self._is_bump(chart) else DownloadFailed(str(error)) from None

    def _is_bump(self, chart: ChartRef) -> bool:
        """Whether the base branch does not name this version, and names another of the chart that can be had."""
        earlier = [each for each in references(self._trusted) if isinstance(each, ChartRef) and each.name == chart.name]
        if chart not in earlier:
            for each in earlier:
                with suppress(DownloadFailed):
                    return bool(self.chart(each))
        return False

    def chart(self, chart: ChartRef) -> bytes:
        if kept := kept_archive(chart, self._once(kept_archives, kept_archives)):
            return kept
        if chart.repository.startswith(("@", "alias:")):
            why = f"{code(chart.repository)} is a name on its author's machine; write the address instead"
            raise DownloadFailed(why)

        def download() -> bytes:
            from bot.downloads.helm_repository import RepositoryIndex
            from bot.downloads.oci import Registry

            if chart.is_oci:
                return Registry(self.client, chart).download()
            return self._once(chart.repository, lambda: RepositoryIndex(self.client, chart.repository)).download(chart)

        return self._get(chart.repository, chart, chart.is_pinned, download)

    def file(self, url: str) -> bytes:
        name = code(url.partition("?")[0].split("/", 3)[-1])
        return self._get(url, ("file", url), False, lambda: self.client.get(url).content(name, names_version=True))

    def folder(self, ref: GitRef) -> dict[str, bytes]:
        """Files of another git repository, by their paths in it."""

        def download() -> bytes:
            from bot.downloads import git

            return git.download(self.client, ref)

        with tarfile.open(fileobj=io.BytesIO(self._get(ref.url, ref, ref.is_pinned, download))) as archive:
            return {each.name: content.read() for each in archive if (content := archive.extractfile(each))}

    @property
    def client(self) -> "Client":
        from bot.downloads.http import Client

        try:
            return self._once(Client, lambda: Client(self._rule))
        except FileError as error:
            # It is the operator's file, and must not pass for a fault of the repository.
            raise UserError(str(error)) from None

    def _get(self, url: str, what: tuple[object, ...], is_pinned: bool, download: Callable[[], bytes]) -> bytes:
        """The download, made once a review so that both sides agree. Only a pinned version is kept on disk."""
        identity = json.dumps(what)
        if UNKNOWN in identity:
            raise DownloadFailed("its address or version comes from a variable whose value is unknown")
        host, key, time_key = host_of(url), digest("download", identity), digest("downloaded at", identity)

        def fetch() -> bytes:
            self._rule.check_name(host)
            stored = self._store.get(key) if is_pinned else None
            if stored and (self._offline or time.time() - float(self._store.get(time_key) or 0) < STORED_SECONDS):
                return stored
            if self._offline:
                raise DownloadFailed(f"it comes from {code(host)}, and this run is offline")
            data = download()
            if is_pinned:
                self._store.put(key, data)
                self._store.put(time_key, b"%d" % time.time())
                self._store.put(_LATEST, f"{key} {time.time()}".encode())
            return data

        return self._once(key, fetch)

    def _once(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result or the failure of `work`, which runs once a review."""

        def outcome() -> T | DownloadFailed:
            try:
                return work()
            except DownloadFailed as error:
                return error

        found = self._store.memo.get(key, outcome)
        if isinstance(found, DownloadFailed):
            raise found
        return found
