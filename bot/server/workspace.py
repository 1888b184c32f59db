"""What a job works with: its forge, the store, and the repository's clone with a process to review it in."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bot.config import NAME, Config, parse_config
from bot.forges.base import Forge, ForgeClient, RepoDetails
from bot.forges.jobs import Job
from bot.model.options import Options
from bot.server.clones import Clone, Clones
from bot.server.inventories import Grants
from bot.server.store import Store
from bot.server.worker import Worker, started
from bot.support.errors import ConfigError


@dataclass(frozen=True)
class Services:
    clients: dict[str, ForgeClient]
    store: Store
    clones: Clones
    grants: Grants
    offline: bool


class Checkout(NamedTuple):
    worker: Worker
    path: Path
    base: str | None
    options: Options


class Workspace(AsyncExitStack):
    def __init__(self, services: Services, job: Job) -> None:
        super().__init__()
        self._services, self.job, self.store = services, job, services.store
        self.forge: Forge = services.clients[job.repo.forge].open(job.repo)
        self._opened: tuple[Clone, Worker] | None = None

    async def warm_up(self) -> tuple[Clone, Worker]:
        """Lock the clone and start the review's process. That takes a moment, so call this early."""
        if self._opened is None:
            clone = await self.enter_async_context(self._services.clones.open(self.job.repo))
            self._opened = clone, await self.enter_async_context(started(clone.scratch))
        return self._opened

    async def check_out(self, repo: RepoDetails, base: str | None, head: str, fork: str | None = None) -> Checkout:
        clone, worker = await self.warm_up()
        options = Options(
            offline=self._services.offline,
            cache_dir=clone.cache,
            restrict_hosts=True,
            repository_urls=repo.urls,
            inventories=dict(self._services.grants.get((self.job.repo.forge, repo.name.lower()), {})),
        )
        return Checkout(worker, clone.path, await clone.fetch(self.forge, repo, base, head, fork), options)

    async def config_text(self, ref: str) -> bytes | None:
        """The config file, read through the API so that a repository which has not opted in is never cloned."""
        return await self.forge.read_file(NAME, ref)


def policy(text: bytes) -> Config | None:
    """The parsed config, or None if it is broken. The review then says why."""
    try:
        return parse_config(text)
    except ConfigError:
        return None
