"""What the bot remembers between jobs. Every row of a repository is keyed by that repository."""

import asyncio
import json
import logging
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from bot.forges.base import ForgeDown, Repo
from bot.forges.jobs import Job
from bot.model.review import Acknowledgement, Finding
from bot.support import limits

log = logging.getLogger(__name__)

_CLOCK = "CAST(extract(epoch FROM now()) AS DOUBLE PRECISION)"  # the database's, since those of replicas differ
_PULL = "repo = :repo AND number = :number"
_ACK = "repo, number, login, reason, comment, received, severity, clusters"


class DatabaseDown(ForgeDown):
    """The database cannot be read or written. A job waits for it as it does for the forge."""


class PullState(NamedTuple):
    head: str = ""  # what was last dealt with
    base_branch: str = ""
    inputs: str = ""  # a digest of what else that result depends on; empty if there was none
    base: str = ""  # the base branch's commit, as the forge gave it then
    pending: str = ""  # the commit that has our pending status
    allowed_by: str = ""  # who said /ok-to-test
    tip: str = ""  # the latest commit of the base branch for which that result is known to hold
    paths: str = "[]"  # the review's `inputs`, as JSON


class Accepted(NamedTuple):
    """An acknowledgement, and how bad its finding was then."""

    by: Acknowledgement
    severity: int
    clusters: frozenset[str]


class Unbound(NamedTuple):
    """An acknowledgement that release 0.1 or 0.2 stored under an id, which more than one finding may have."""

    id: str
    comment: int
    head: str  # of the pull request, at the upgrade


class Store:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._file = Path(engine.url.database or "") if engine.name == "sqlite" else None
        self._inode = self._file and self._file.stat().st_ino

    def is_in_place(self) -> bool:
        """Whether the database still exists. SQLite goes on writing to a deleted file, and all of that is lost."""
        try:
            return self._file is None or self._file.stat().st_ino == self._inode
        except OSError:
            return False

    async def is_ready(self) -> bool:
        """Whether a write succeeds."""
        write = "INSERT INTO placement_probe VALUES (1, :now) ON CONFLICT (id) DO UPDATE SET written = :now"
        try:
            return self.is_in_place() and await asyncio.wait_for(self._run(write, now=time.time()), 3) == []
        except (DatabaseDown, TimeoutError):
            return False

    async def pull(self, repo: Repo, number: int) -> PullState:
        query = f"SELECT {', '.join(PullState._fields)} FROM placement_pulls WHERE {_PULL}"
        rows = await self._run(query, repo=repo.key, number=number)
        return PullState(*rows[0]) if rows else PullState()

    async def update_pull(self, repo: Repo, number: int, **fields: str) -> None:
        """Set those fields of the pull request's state, and count it as seen."""
        names = [*fields, "seen"]
        await self._run(
            f"INSERT INTO placement_pulls (repo, number, {', '.join(names)}) "
            f"VALUES (:repo, :number, {', '.join(f':{name}' for name in names)}) "
            f"ON CONFLICT (repo, number) DO UPDATE SET {', '.join(f'{name} = :{name}' for name in names)}",
            repo=repo.key,
            number=number,
            seen=int(time.time()),
            **fields,
        )

    async def forget_reviews(self, repo: Repo, commit: str, keep: Collection[int]) -> None:
        """Mark the commit's other pull requests as unreviewed, since its new status leaves their verdicts out."""
        others = f"repo = :repo AND head = :head AND number NOT IN ({', '.join(map(str, [0, *keep]))})"
        await self._run(f"UPDATE placement_pulls SET head = '' WHERE {others}", repo=repo.key, head=commit)

    async def acknowledgements(self, repo: Repo, number: int) -> dict[str, Accepted]:
        """The pull request's acknowledgements, by the fingerprints of their findings."""
        columns = "finding, login, reason, severity, clusters"
        query = f"SELECT {columns} FROM placement_acks WHERE {_PULL} AND reason IS NOT NULL"
        return {
            finding: Accepted(Acknowledgement(login, reason), severity, frozenset(json.loads(clusters)))
            for finding, login, reason, severity, clusters in await self._run(query, repo=repo.key, number=number)
        }

    async def acknowledged_ids(self, job: Job) -> dict[str, str]:
        """Each fingerprint that was acknowledged before the job's comment, with the id that it had then."""
        query = f"SELECT finding, id FROM placement_acks WHERE {_PULL} AND (reason IS NOT NULL OR comment = :comment)"
        rows = await self._run(query, repo=job.repo.key, number=job.number, comment=job.comment)
        return {finding: id or finding for finding, id in rows}

    async def acknowledge(
        self, job: Job, finding: str, reason: str | None, severity: int = 0, clusters: Sequence[str] = (), id: str = ""
    ) -> None:
        """Acknowledge a fingerprint, or withdraw that if `reason` is None. The latest comment wins, also on retries."""
        await self.update_pull(job.repo, job.number)
        await self._run(
            f"INSERT INTO placement_acks (finding, id, {_ACK}) "
            "VALUES (:finding, :id, :repo, :number, :login, :reason, :comment, :received, :severity, :clusters) "
            "ON CONFLICT (repo, number, finding) DO UPDATE SET login = :login, reason = :reason, comment = :comment, "
            "received = :received, severity = :severity, clusters = :clusters, id = :id "
            # Ids alone do not order comments: on GitHub, inline ones are numbered apart.
            "WHERE (placement_acks.received, placement_acks.comment) <= (:received, :comment)",
            received=job.received,
            severity=int(severity),
            clusters=json.dumps(clusters),
            repo=job.repo.key,
            number=job.number,
            finding=finding,
            id=id,
            login=job.login,
            reason=reason,
            comment=job.comment,
        )

    async def unbound(self, repo: Repo, number: int) -> list[Unbound]:
        query = f"SELECT finding, comment, head FROM placement_acks WHERE {_PULL} AND id = '' AND reason IS NOT NULL"
        return [Unbound(*row) for row in await self._run(query, repo=repo.key, number=number)]

    async def bind(self, repo: Repo, number: int, id: str, finding: Finding | None) -> None:
        """Copy the acknowledgement that is stored under an id to its finding, if it has one, and mark it as bound."""
        row, fields = f"{_PULL} AND finding = :id", {"repo": repo.key, "number": number, "id": id}
        if finding:
            copy = f"SELECT :fingerprint, finding, {_ACK} FROM placement_acks WHERE {row}"
            query = f"INSERT INTO placement_acks (finding, id, {_ACK}) {copy} ON CONFLICT DO NOTHING"
            await self._run(query, fingerprint=finding.fingerprint, **fields)
        await self._run(f"UPDATE placement_acks SET id = finding WHERE {row}", **fields)

    async def earlier_commands(self, job: Job, commands: int) -> int:
        """Record the comment's commands, and return how many its author gave in the minute before it."""
        fields = {"repo": job.repo.key, "comment": job.comment, "login": job.login, "received": job.received}
        await self._run(
            "INSERT INTO placement_commands (repo, comment, login, commands, received) "
            "VALUES (:repo, :comment, :login, :commands, :received) ON CONFLICT DO NOTHING",
            commands=commands,
            **fields,
        )
        rows = await self._run(
            "SELECT sum(commands) FROM placement_commands "
            "WHERE repo = :repo AND login = :login AND received + 60 > :received "
            "AND (received, comment) < (:received, :comment)",
            **fields,
        )
        return int(rows[0][0] or 0)

    async def has_read(self, repo: Repo, comment: int) -> bool:
        query = "SELECT 1 FROM placement_commands WHERE repo = :repo AND comment = :comment"
        return bool(await self._run(query, repo=repo.key, comment=comment))

    async def has_answered(self, job: Job) -> bool:
        query = "SELECT 1 FROM placement_commands WHERE repo = :repo AND comment = :comment AND answered = 1"
        return bool(await self._run(query, repo=job.repo.key, comment=job.comment))

    async def mark_answered(self, job: Job) -> None:
        query = "UPDATE placement_commands SET answered = 1 WHERE repo = :repo AND comment = :comment"
        await self._run(query, repo=job.repo.key, comment=job.comment)

    async def failed_push(self, repo: Repo, head: str) -> str | None:
        """The commit against which a push review of `head` has failed, if one has."""
        query = "SELECT base FROM placement_failed_pushes WHERE repo = :repo AND head = :head"
        return next((base for (base,) in await self._run(query, repo=repo.key, head=head)), None)

    async def set_failed_push(self, repo: Repo, head: str, base: str) -> None:
        query = "INSERT INTO placement_failed_pushes VALUES (:repo, :head, :base, :seen) "
        query += "ON CONFLICT (repo, head) DO UPDATE SET base = :base, seen = :seen"
        await self._run(query, repo=repo.key, head=head, base=base, seen=int(time.time()))

    async def last_round(self, repo: Repo) -> str | None:
        """What the watch saw in its last round, or None if the repository is not watched."""
        rows = await self._run("SELECT memory FROM placement_watches WHERE repo = :repo", repo=repo.key)
        return rows[0][0] if rows else None

    async def set_last_round(self, repo: Repo, memory: str | None) -> None:
        query = "INSERT INTO placement_watches VALUES (:repo, :memory, :seen) "
        query += "ON CONFLICT (repo) DO UPDATE SET memory = :memory, seen = :seen"
        await self._run(query, repo=repo.key, memory=memory, seen=int(time.time()))

    async def holds_grant(self, repo: Repo, name: str) -> bool:
        """Whether the grants to that name are this repository's. They stay with the first repository that uses them."""
        fields = {"name": f"{repo.forge}:{name}", "repo": repo.key}
        await self._run("INSERT INTO placement_grants VALUES (:name, :repo) ON CONFLICT DO NOTHING", **fields)
        return bool(await self._run("SELECT 1 FROM placement_grants WHERE name = :name AND repo = :repo", **fields))

    async def forget_grants_but(self, kept: Collection[tuple[str, str]]) -> None:
        for (name,) in await self._run("SELECT name FROM placement_grants"):
            if tuple(name.split(":", 1)) not in kept:
                await self._run("DELETE FROM placement_grants WHERE name = :name", name=name)

    async def forget_old_rows(self) -> None:
        now = int(time.time())
        cutoff = now - (limits.JOB_HISTORY_DAYS + 1) * 86_400  # longer than catching up looks back
        await self._run("DELETE FROM placement_commands WHERE received < :cutoff", cutoff=cutoff)
        cutoff = now - limits.PULL_HISTORY_DAYS * 86_400
        for table in ("placement_pulls", "placement_failed_pushes", "placement_watches"):
            await self._run(f"DELETE FROM {table} WHERE seen < :cutoff", cutoff=cutoff)
        await self._run(
            "DELETE FROM placement_acks WHERE (repo, number) NOT IN (SELECT repo, number FROM placement_pulls)"
        )

    async def heartbeat(self, replica: str) -> None:
        await self._run(
            f"INSERT INTO placement_replicas (id, beat) VALUES (:id, {_CLOCK}) "
            f"ON CONFLICT (id) DO UPDATE SET beat = {_CLOCK}",
            id=replica,
        )

    async def live_replicas(self, seconds: int) -> set[str]:
        await self._run(f"DELETE FROM placement_replicas WHERE beat < {_CLOCK} - :seconds", seconds=seconds)
        return {row[0] for row in await self._run("SELECT id FROM placement_replicas")}

    def leave(self, replica: str) -> None:
        """Remove a replica's heartbeat. This blocks, since the queue has ended the event loop's threads by then."""
        self._execute("DELETE FROM placement_replicas WHERE id = :id", {"id": replica})

    async def _run(self, statement: str, **values: Any) -> Sequence[Any]:
        return await asyncio.to_thread(self._execute, statement, values)

    def _execute(self, statement: str, values: dict[str, Any]) -> Sequence[Any]:
        try:
            with self._engine.begin() as connection:
                result = connection.execute(sa.text(statement), values)
                return result.all() if result.returns_rows else []
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            log.warning("the database failed: %s", getattr(error, "orig", error))
            raise DatabaseDown("the bot's database failed") from None
