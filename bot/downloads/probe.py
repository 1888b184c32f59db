"""Try each chart host as a review would, for `doctor`."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from bot.downloads.downloader import Downloads
from bot.downloads.helm_repository import RepositoryIndex
from bot.downloads.hosts import host_of, listed_hosts
from bot.downloads.http import Client
from bot.downloads.references import ChartRef
from bot.downloads.usage import references
from bot.git import Tree
from bot.model.options import Options
from bot.support import parallel
from bot.support.cache import Cache
from bot.support.errors import DownloadFailed
from bot.support.words import code


class HostCheck(NamedTuple):
    host: str
    ok: bool
    detail: str  # what was tried, or what to do


def try_hosts(tree: Tree | None = None, *, restrict: bool = True) -> list[HostCheck]:
    """Each host that the operator lists or that `tree` takes charts from. Where it names a chart, that is fetched."""
    tree = tree or Tree("", {}, lambda ids: [])
    downloads = Downloads(Options(restrict_hosts=restrict), tree, Cache(None))
    samples: dict[str, ChartRef | None] = {host: None for host in listed_hosts() if "*" not in host}
    charts = [each for each in references(tree) if isinstance(each, ChartRef) and "{" not in f"{each.repository}{each}"]
    for chart in sorted(charts, key=lambda each: bool(each.name)):
        with suppress(DownloadFailed):
            samples[str(host_of(chart.repository))] = chart
    return parallel.each(partial(_try, downloads), sorted(samples.items()), workers=8)


def _try(downloads: Downloads, sample: tuple[str, ChartRef | None]) -> HostCheck:
    host, chart = sample
    try:
        if chart and chart.name:
            downloads.chart(chart)
            return HostCheck(host, True, f"downloaded {code(chart)}")
        if chart and not chart.is_oci:
            RepositoryIndex(downloads.client, chart.repository)
            return HostCheck(host, True, "read its index")
        _knock(downloads, host)
        return HostCheck(host, True, "it answers; no chart was tried")
    except DownloadFailed as error:
        return HostCheck(host, False, str(error))


def _knock(downloads: Downloads, host: str) -> None:
    """Ask a host for anything, over HTTPS and then over HTTP, since the list does not say which it speaks."""
    try:
        downloads.client.get(f"https://{host}/v2/", anonymous=True)
    except DownloadFailed as error:
        if ":" not in host:
            raise
        try:
            Client(downloads.client.rule).get(f"http://{host}/v2/", anonymous=True)
        except DownloadFailed:
            raise error from None
