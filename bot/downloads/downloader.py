"""All that one review downloads, each thing once."""

import io
import json
import re
import tarfile
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from bot.downloads.hosts import HostRule, host_of
from bot.downloads.references import ChartRef, GitRef, chart_in
from bot.downloads.usage import used_hosts
from bot.downloads.versions import is_exact, satisfies
from bot.git import Tree
from bot.model.options import Options
from bot.placement.constraints import UNKNOWN
from bot.support.cache import Cache, digest
from bot.support.errors import DownloadFailed, FileError, UserError
from bot.support.memo import Memo
from bot.support.shapes import as_maps, as_text
from bot.support.words import code

if TYPE_CHECKING:
    from bot.downloads.http import Client


class Downloads:
    """Fetches charts, files and git folders. Its methods raise DownloadFailed.

    The HTTP client is slow to import, so that waits for the first download.
    """

    def __init__(self, options: Options, trusted: Tree, store: Cache, memo: Memo) -> None:
        self._offline, self._store, self._memo = options.offline, store, memo
        self._rule = memo.get(HostRule, lambda: HostRule(options.restrict_hosts, cache(lambda: used_hosts(trusted))))

    def dependency(self, entry: Mapping[str, Any], lock: Mapping[str, Any]) -> bytes:
        """The archive for an entry of Chart.yaml, at its locked version while the entry still allows that."""
        repository, name, version = (as_text(entry.get(key)) for key in ("repository", "name", "version"))
        if repository.startswith(("@", "alias:")):
            raise DownloadFailed(f"{code(repository)} is a name on its author's machine; write the address instead")
        locked = [
            as_text(each.get("version"))
            for each in as_maps(lock.get("dependencies"))
            if each.get("name") == name and as_text(each.get("repository")).rstrip("/") == repository.rstrip("/")
        ]
        return self.chart(
            chart_in(repository, name, next((each for each in locked if satisfies(each, version)), version))
        )

    def chart(self, chart: ChartRef) -> bytes:
        def download() -> bytes:
            from bot.downloads import helm_repository, oci

            if chart.is_oci:
                return oci.Registry(self.client, chart).download()
            index = self._memo.get(chart.repository, lambda: helm_repository.read_index(self.client, chart.repository))
            return helm_repository.download(self.client, chart, index)

        return self._get(chart.repository, chart, bool(chart.digest) or is_exact(chart.version), download)

    def file(self, url: str) -> bytes:
        return self._get(url, ("file", url), False, lambda: self.client.get(url).content("that file"))

    def folder(self, ref: GitRef) -> dict[str, bytes]:
        """Files of another git repository, by their paths in it."""

        def download() -> bytes:
            from bot.downloads import git

            return git.download(self.client, ref)

        is_fixed = is_exact(ref.revision) or bool(re.fullmatch(r"[0-9a-f]{40}", ref.revision))
        with tarfile.open(fileobj=io.BytesIO(self._get(ref.url, ref, is_fixed, download))) as archive:
            return {each.name: content.read() for each in archive if (content := archive.extractfile(each))}

    @property
    def client(self) -> "Client":
        from bot.downloads.http import Client

        try:
            return self._memo.get(Client, lambda: Client(self._rule))
        except FileError as error:
            # It is the operator's file, and must not pass for a fault of the repository.
            raise UserError(str(error)) from None

    def _get(self, url: str, what: tuple[object, ...], is_fixed: bool, download: Callable[[], bytes]) -> bytes:
        """The download, made once a review so that both sides agree. Only a fixed version is kept on disk."""
        identity = json.dumps(what)
        if UNKNOWN in identity:
            raise DownloadFailed("its address or version comes from a variable whose value is unknown")
        host, key = host_of(url), digest("download", identity)

        def fetch() -> bytes:
            self._rule.check_name(host)
            if is_fixed and (stored := self._store.get(key)):
                return stored
            if self._offline:
                raise DownloadFailed(f"it comes from {code(host)}, and this run is offline")
            data = download()
            if is_fixed:
                self._store.put(key, data)
            return data

        return self._memo.get(key, fetch)
