"""The process that a review runs in: warm, without secrets or another review's state, and no longer than the server."""

import asyncio
import os
import signal
import subprocess

import pytest

from bot.model.options import Options
from bot.review import review
from bot.server import worker
from demo.incident import BASE, CONSTANT
from tests.support.loopback import eventually
from tests.support.projects import GitHubProject
from tests.support.repos import Repo

MODULES = "set(__import__('sys').modules)"


@pytest.fixture(autouse=True)
def own_fork_server():
    worker.FORK_SERVER.stop()
    yield
    worker.FORK_SERVER.stop()


def in_worker(scratch, *calls):
    async def run():
        async with worker.started(scratch) as process:
            return [await process.call(*each) for each in calls]

    return asyncio.run(run())


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def test_a_review_with_a_patch_has_nothing_left_to_import(tmp_path):
    repo = Repo(tmp_path / "repo", BASE)
    repo.git("checkout", "-q", "-b", "change")
    repo.commit(CONSTANT)
    call = (
        review,
        repo.path,
        "main",
        "change",
        Options(offline=True, cache_dir=tmp_path / "cache", inventories={}, live={}),
    )
    before, result, after = in_worker(tmp_path, (eval, MODULES), call, (eval, MODULES))
    assert any(each.fix and each.fix.patch for each in result.findings)
    assert after - before == set()


def test_a_worker_has_no_secret_no_file_of_the_server_and_nothing_of_the_worker_before(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACEMENT_WEBHOOK_SECRET", "hush")
    first, second = tmp_path / "first", tmp_path / "second"
    with (tmp_path / "database").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        in_worker(first, (exec, "import sys; sys.left = 1"))
        left, variables, scratch, descriptors = in_worker(
            second,
            (eval, "hasattr(__import__('sys'), 'left')"),
            (eval, "dict(__import__('os').environ)"),
            (eval, "__import__('tempfile').gettempdir()"),
            (os.listdir, "/dev/fd"),
        )
    assert (left, "hush" in variables.values(), variables["TMPDIR"], scratch) == (False, False, *[str(second)] * 2)
    assert len(descriptors) == 5  # the standard three, the socket for calls, and the listing's own


def test_a_cancelled_call_ends_its_process_even_while_it_holds_the_interpreter(tmp_path):
    pids, mark = [], tmp_path / "busy"

    async def call():
        async with worker.started(tmp_path) as process:
            pids.append(process.pid)
            await process.call(exec, f"open({str(mark)!r}, 'w').close(); sum(range(10**14))")

    async def run():
        task = asyncio.create_task(call())
        await asyncio.to_thread(eventually, mark.exists)
        task.cancel()

    asyncio.run(run())
    eventually(lambda: not is_running(pids[0]))


def test_a_fork_server_that_has_ended_is_replaced(tmp_path):
    (first,) = in_worker(tmp_path, (os.getppid,))
    os.kill(first, signal.SIGKILL)
    eventually(lambda: not is_running(first))
    assert in_worker(tmp_path, (os.getppid,)) != [first]


def test_a_review_and_its_helm_end_with_a_killed_server(bot, github, gate):
    bot.env |= gate.settings
    bot.start()
    github.webhook_url = bot.hook
    GitHubProject(github, BASE).propose(CONSTANT)
    gate.wait()
    pids = [bot.fork_server(), *bot.workers(), *gate.pids()]
    assert len(pids) > 2
    bot.kill()
    eventually(lambda: not any(map(is_running, pids)))


def test_a_fetch_ends_with_a_killed_server(bot, github, tmp_path):
    program, pid = tmp_path / "git", tmp_path / "pid"
    real = subprocess.check_output(["sh", "-c", "command -v git"], text=True).strip()
    program.write_text(f'#!/bin/sh\n[ "$3" = fetch ] && echo $$ > {pid} && exec sleep 300\nexec {real} "$@"\n')
    program.chmod(0o755)
    bot.env["PATH"] = f"{tmp_path}:{bot.env['PATH']}"
    bot.start()
    github.webhook_url = bot.hook
    GitHubProject(github, BASE).propose(CONSTANT)
    fetch = int(eventually(lambda: pid.exists() and pid.read_text()))
    bot.kill()
    eventually(lambda: not is_running(fetch))
