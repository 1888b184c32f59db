"""What a job works with: its forge, the store, and the repository's clone with a process to review it in."""

import asyncio
import logging
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bot.config import NAME, Config
from bot.forges.base import Forge, ForgeClient, RepoDetails
from bot.forges.jobs import Job
from bot.model.options import LiveCluster, Options
from bot.publish.policy import read_policy
from bot.server.clones import Clone, Clones
from bot.server.inventories import Grants
from bot.server.store import Store
from bot.server.worker import Worker, started

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Services:
    clients: dict[str, ForgeClient]
    store: Store
    clones: Clones
    grants: Grants
    offline: bool
    watch_seconds: int


class Checkout(NamedTuple):
    worker: Worker
    path: Path
    base: str | None
    options: Options


class Workspace(AsyncExitStack):
    def __init__(self, services: Services, job: Job) -> None:
        super().__init__()
        self._services, self.job, self.store = services, job, services.store
        self.watch_seconds = services.watch_seconds
        self.forge: Forge = services.clients[job.repo.forge].open(job.repo)
        self._clone: Clone | None = None
        self._worker: Worker | None = None
        self._commits: dict[str, str] = {}  # what each branch or commit was when it was last fetched

    async def clone(self) -> Clone:
        if self._clone is None:
            self._clone = await self.enter_async_context(self._services.clones.open(self.job.repo))
        return self._clone

    async def worker(self) -> Worker:
        """The process to review in."""
        if self._worker is None or self._worker.has_ended:
            self._worker = await self.enter_async_context(started((await self.clone()).scratch))
        return self._worker

    async def fetch(self, repo: RepoDetails, base: str | None, head: str | None, fork: str | None = None) -> str | None:
        """Fetch a branch or commit and a head to compare with it. Returns the former's commit."""
        commit = await (await self.clone()).fetch(self.forge, repo, base, head, fork)
        if base and commit:
            self._commits[base] = commit
        return commit

    async def commit_of(self, repo: RepoDetails, revision: str) -> str:
        """The commit of a branch, or a commit itself, which is fetched if this job has not done so yet."""
        if revision not in self._commits:
            await self.fetch(repo, revision, None)
        return self._commits[revision]

    async def check_out(self, repo: RepoDetails, base: str | None, head: str, fork: str | None = None) -> Checkout:
        clone, worker = await self.clone(), await self.worker()
        granted = self._services.grants.get((self.job.repo.forge, repo.name.lower()), {})
        if granted and not await self.store.holds_grant(self.job.repo, repo.name.lower()):
            log.warning("the inventories of this name were granted to another repository, which had it before")
            granted = {}
        options = Options(
            offline=self._services.offline,
            cache_dir=clone.cache,
            restrict_hosts=True,
            repository_urls=repo.urls,
            inventories={name: each for name, each in granted.items() if isinstance(each, Path)},
            live={name: each for name, each in granted.items() if isinstance(each, LiveCluster)},
        )
        return Checkout(worker, clone.path, await self.fetch(repo, base, head, fork), options)

    async def has_config(self, ref: str) -> bool:
        """Whether the file exists. The API says so, since a repository that has not opted in is never cloned."""
        return await self.forge.read_file(NAME, ref) is not None

    async def policy(self, repo: RepoDetails, revision: str) -> Config:
        commit = await self.commit_of(repo, revision)
        return await asyncio.to_thread(read_policy, (await self.clone()).path, commit)
