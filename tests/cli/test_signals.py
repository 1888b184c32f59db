"""Signals to the bot and to Helm."""

import os
import signal
import subprocess
import sys

import pytest

from demo.incident import BASE, CONSTANT
from tests.support.loopback import eventually
from tests.support.repos import Repo


@pytest.fixture
def check(tmp_path, gate):
    """A `check` whose Helm is running."""
    repo = Repo(tmp_path / "repo", BASE)
    repo.write(CONSTANT)
    command = [sys.executable, "-m", "bot", "check", "--no-cache", "--repo", repo.path]
    with subprocess.Popen(command, env=os.environ | gate.settings, stderr=subprocess.PIPE, text=True) as process:
        gate.wait()
        yield process
        process.kill()


def is_running(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout[:1] not in "Z"


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_no_helm_outlives_the_bot(check, gate, number, code):
    assert any(map(is_running, gate.pids()))
    check.send_signal(number)
    assert check.wait(30) == code
    eventually(lambda: not any(map(is_running, gate.pids())), 10)
    assert "Traceback" not in check.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_helm_is_no_finding(check, gate, number):
    gate.kill_with(number)
    assert check.wait(30) == 2
    assert check.stderr.read() == f"placement-bot: helm was killed by {number.name}\n"
