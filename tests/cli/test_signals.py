"""Signals to the bot and to Helm."""

import os
import signal
import subprocess
import sys

import pytest

from demo.incident import BASE, CONSTANT
from tests.support.loopback import eventually
from tests.support.processes import is_running, run_python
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


@pytest.mark.parametrize("moment", ["stop()", "Finalized()"], ids=["while a command loads", "in a finalizer"])
def test_a_signal_stops_the_bot_quietly_at_any_moment(moment):
    ended = run_python(f"""
        import signal, sys, time
        import bot.__main__, bot.cli

        def stop(*_):
            signal.raise_signal(signal.SIGTERM)

        class Finalized:
            __del__ = stop

        def load(name):
            {moment}
            time.sleep(20)
            print("went on")

        bot.cli.import_module = load
        sys.argv[1:] = ["check"]
        bot.__main__.run()
    """)
    assert (ended.returncode, ended.stdout, ended.stderr) == (143, "", "")
