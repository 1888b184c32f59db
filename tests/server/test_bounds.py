"""The schema, and what keeps the database and the disk from growing."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.forges.base import Repo
from bot.forges.github.app import GitHubApp
from bot.forges.http import new_session
from bot.forges.jobs import Job
from bot.model.review import Finding, Severity, Status
from bot.publish.git import TooLarge
from bot.server import database, worker
from bot.server.clones import Clones
from bot.server.queue import Queue
from bot.server.settings import database_url, read_settings
from bot.server.store import PullState, Store
from bot.support import limits
from bot.support.errors import UserError
from tests.support.projects import GitHubProject
from tests.support.running import for_github

ONE, OTHER = Repo("github", 1, "org/one"), Repo("forgejo", 1, "org/one")


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/new/placement.sqlite"
    return database_url({"PLACEMENT_DATABASE_URL": request.getfixturevalue("postgres")})


def test_a_migration_runs_once_among_replicas_and_an_older_release_refuses_the_result(url, monkeypatch):
    database.open_database(url)
    with monkeypatch.context() as later, ThreadPoolExecutor() as replicas:
        later.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE placement_later (a TEXT)",)))
        list(replicas.map(database.open_database, [url] * 3))
        assert database.check_database(url) == len(database.MIGRATIONS)
    with pytest.raises(UserError, match="upgrade placement-bot"):
        database.open_database(url)


def test_acknowledgements_stay_with_their_repository_keep_their_order_and_age_out(url, monkeypatch):
    async def run(store):
        def comment(number):
            return Job("comment", ONE, "d", 0, number=5, comment=number, login="owner")

        await store.acknowledge(comment(1), "aaaaaa", "why", 2, ("edge",))
        await store.acknowledge(comment(3), "bbbbbb", None)
        await store.acknowledge(comment(2), "bbbbbb", "delayed by a retry")
        await store.update_pull(ONE, 5, head="abc")
        await store.forget_old_rows()
        assert await store.acknowledgements(ONE, 5) == {"aaaaaa": (("owner", "why"), 2, {"edge"})}
        assert await store.acknowledgements(OTHER, 5) == {}
        monkeypatch.setattr(limits, "PULL_HISTORY_DAYS", -1)
        await store.forget_old_rows()
        assert (await store.acknowledgements(ONE, 5), await store.pull(ONE, 5)) == ({}, PullState())

    asyncio.run(run(Store(database.open_database(url))))


def test_an_ack_from_before_fingerprints_is_migrated_and_bound_once(url, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(database, "MIGRATIONS", database.MIGRATIONS[:2])
        with database.open_database(url).begin() as connection:
            connection.exec_driver_sql(
                "INSERT INTO placement_pulls (repo, number, head, seen) VALUES ('github-1', 5, 'abc', 0)"
            )
            connection.exec_driver_sql(
                "INSERT INTO placement_acks VALUES ('github-1', 5, 'aaaaaa', 'owner', 'why', 9, 2, '[]', 0)"
            )
    finding = Finding("aaaaaa", "home-only", Severity.WARNING, Status.NEW, "app", None, "", fingerprint="aaaaaa11")

    async def run(store):
        assert await store.unbound(ONE, 5) == [("aaaaaa", 9, "abc")]
        await store.bind(ONE, 5, "aaaaaa", finding)
        assert await store.unbound(ONE, 5) == []
        assert (await store.acknowledgements(ONE, 5))["aaaaaa11"] == (("owner", "why"), 2, set())

    asyncio.run(run(Store(database.open_database(url))))


def test_finished_jobs_are_forgotten_beyond_the_limits(github, tmp_path, monkeypatch):
    monkeypatch.setenv("PLACEMENT_DATA_DIR", str(tmp_path))
    ran = []

    async def work(job):
        ran.append(job.delivery)

    async def run():
        queue = Queue(read_settings(for_github(github)), "local", work)
        await queue.start()

        async def deliver(*deliveries):
            for each in deliveries:
                await queue.add(Job("pull", ONE, each, 0, number=1))
            while await queue.unfinished():
                await asyncio.sleep(0.05)

        try:
            await queue.add(Job("pull", ONE, "a", 0, number=1), pause=1)
            assert [await queue.will_review(*each) for each in ((ONE, 1), (ONE, 10), (OTHER, 1))] == [
                True,
                False,
                False,
            ]
            await deliver()
            await asyncio.sleep(1)  # SQLite's clock counts seconds
            await deliver("b", "a")
            monkeypatch.setattr(limits, "JOB_HISTORY_ROWS", 1)
            await queue.forget_old_jobs()
            await deliver("a", "b")
            monkeypatch.setattr(limits, "JOB_HISTORY_ROWS", 10)
            monkeypatch.setattr(limits, "JOB_HISTORY_DAYS", -1)
            await queue.forget_old_jobs()
            await deliver("b")
        finally:
            await queue.stop()

    asyncio.run(run())
    assert ran == ["a", "b", "a", "b"]


def test_idle_and_least_recent_clones_go_but_not_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DISK_BYTES", 150)
    clones, now = Clones(tmp_path), time.time()

    def fill(name, size, days):
        (tmp_path / name / "git").mkdir(parents=True)
        (tmp_path / name / "git/pack").write_bytes(b"x" * size)
        os.utime(tmp_path / name, (now - days * 86_400,) * 2)

    def kept():
        clones.evict()
        return {each.parent.name for each in tmp_path.glob("*/git")}

    async def run():
        fill("recent", 100, 1)
        fill("idle", 1, limits.CLONE_IDLE_DAYS + 1)
        assert kept() == {"recent"}
        fill("older", 100, 2)
        async with clones.open(ONE):
            fill(ONE.key, 100, 3)
            assert kept() == {"recent", ONE.key}

    asyncio.run(run())


def test_a_repository_that_is_larger_than_the_forge_says_is_stopped_and_not_kept(github, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "REPOSITORY_BYTES", 50_000)
    project = GitHubProject(github, {"noise": os.urandom(100_000).hex()})

    async def run():
        async with new_session() as session, Clones(tmp_path).open(project.repo) as clone:
            forge = GitHubApp(session, github.credentials).open(project.repo)
            with pytest.raises(TooLarge):
                await clone.fetch(forge, await forge.details(), None, project.remote.commit("main"))
            assert not clone.path.exists()

    asyncio.run(run())


def test_a_review_is_stopped_at_its_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "REVIEW_SECONDS", 0.2)

    async def run():
        async with worker.started(tmp_path) as process:
            await process.call(time.sleep, 600)

    with pytest.raises(UserError, match="longer than the limit"):
        asyncio.run(run())


def test_a_review_is_stopped_at_its_memory_limit(tmp_path):
    async def run():
        async with worker.started(tmp_path) as process:
            await process.call(bytes, limits.REVIEW_DATA_BYTES)

    with pytest.raises(UserError, match="more than the limit of 2048 MiB of memory"):
        asyncio.run(run())
