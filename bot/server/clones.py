"""A directory for each repository: a kept bare clone, its caches and its scratch space."""

import asyncio
import contextlib
import fcntl
import logging
import os
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from bot.forges.base import Forge, Repo, RepoDetails
from bot.publish.git import GitFailed, TooLarge, fetch, git
from bot.support import limits

log = logging.getLogger(__name__)


class Clone:
    def __init__(self, directory: Path) -> None:
        self.path, self.cache, self.scratch = directory / "git", directory / "cache", directory / "tmp"

    async def fetch(
        self, forge: Forge, repo: RepoDetails, base: str | None, head: str | None, fork: str | None = None
    ) -> str | None:
        """Fetch both sides in full, and return the base's commit. A partial clone would fetch file by file."""
        if repo.size > limits.REPOSITORY_BYTES:
            raise TooLarge
        was_kept = self.path.exists()
        try:
            if not was_kept:
                self.path.mkdir()
                await git(
                    self.path, "init", "--quiet", "--bare", "--template=", f"--object-format={repo.object_format}"
                )
            # Without its HEAD, git would look for a repository in the directories above.
            elif not (self.path / "HEAD").exists():
                raise GitFailed("the clone is incomplete")
            commit = await fetch(self.path, forge, repo.name, base, head, fork)
            if await asyncio.to_thread(_size, self.path) > limits.REPOSITORY_BYTES:
                raise TooLarge
        except (GitFailed, TooLarge) as error:
            await asyncio.to_thread(shutil.rmtree, self.path)
            if not was_kept:
                raise
            # A crash may have left it locked or damaged, and abandoned branches may have filled it.
            log.warning("cloning again: %s", error)
            return await self.fetch(forge, repo, base, head, fork)
        return commit


class Clones:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextlib.asynccontextmanager
    async def open(self, repo: Repo) -> AsyncIterator[Clone]:
        directory = self._root / repo.key
        directory.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as lock:
            while not lock.enter_context(try_lock(directory)):
                lock.close()
                await asyncio.sleep(0.1)
            clone = Clone(directory)
            await asyncio.to_thread(shutil.rmtree, clone.scratch, ignore_errors=True)
            clone.scratch.mkdir(exist_ok=True)
            os.utime(directory)
            yield clone

    def evict(self) -> None:
        """Empty the directories that are idle, and the least recently used ones while the total is over the limit."""
        idle, total = time.time() - limits.CLONE_IDLE_DAYS * 86_400, 0
        for directory in sorted(self._root.iterdir(), key=lambda each: -each.stat().st_mtime):
            used = directory.stat().st_mtime
            total += _size(directory)
            if total > limits.DISK_BYTES or used < idle:
                with try_lock(directory) as is_locked:
                    if is_locked:
                        # The directory itself stays, since it is the lock.
                        for part in directory.iterdir():
                            shutil.rmtree(part)
                        os.utime(directory, (used, used))


@contextlib.contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Lock a file or directory until the block ends. Yields False if another holds the lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        yield False
    else:
        yield True
    finally:
        os.close(descriptor)


def _size(directory: Path) -> int:
    total = 0
    for folder, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.lstat(f"{folder}/{name}").st_size
    return total
