"""How a review is run: the operator's choices, as opposed to the repository's."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple


def offline_in(environment: Mapping[str, str]) -> bool:
    return environment.get("PLACEMENT_OFFLINE", "").lower() not in ("", "0", "false")


class LiveCluster(NamedTuple):
    """A running cluster to read an inventory from."""

    context: str = ""  # of a kubeconfig; empty for its current one
    kubeconfig: str = ""  # empty for kubectl's default
    account: str = ""  # instead: the folder with the service account of the pod that the bot runs in


class Options(NamedTuple):
    config_file: Path | None = None  # instead of the repository's `.placement.yaml`
    offline: bool = False  # download no chart
    cache_dir: Path | None = None  # None: no caches. The server gives each repository its own
    inventories: Mapping[str, Path] = MappingProxyType({})  # kept on the server and granted to this repository
    repository_urls: tuple[str, ...] = ()  # the addresses by which manifests may name this repository
    restrict_hosts: bool = False  # fetch only from hosts that the base branch uses or the operator lists
    progress: Callable[[int, int, str], None] | None = None  # sources done, their number, the latest one
    live: Mapping[str, LiveCluster] = MappingProxyType({})  # by the name of an inventory or of a listed cluster
    reread_live: bool = False  # ask a live cluster even if it answered within the last minute
