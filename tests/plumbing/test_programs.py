"""Starting, feeding and ending the programs that the bot runs."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bot.downloads import git
from bot.downloads.hosts import HostRule
from bot.downloads.http import Client
from bot.downloads.references import GitRef
from bot.support import limits, process
from bot.support.errors import DownloadFailed
from tests.support.loopback import eventually
from tests.support.processes import is_running, run_python

MORE_THAN_A_PIPE_HOLDS = "".join(f"{number}\n" for number in range(200_000))


@pytest.mark.parametrize("text", ["", "\n no newline at the end", MORE_THAN_A_PIPE_HOLDS], ids=len)
@pytest.mark.parametrize("is_jailed", [False, True])
def test_a_program_gets_its_input_whole(tmp_path, jail, is_jailed, text):
    jail(is_jailed)
    assert process.run_confined(Path("/bin/cat"), [], tmp_path, text.encode()) == (0, text, "")


def test_a_program_need_not_read_its_input(tmp_path):
    output = process.run_confined(Path("/bin/sh"), ["-c", "exit 3"], tmp_path, MORE_THAN_A_PIPE_HOLDS.encode())
    assert output == (3, "", "")


def test_unread_input_does_not_hold_up_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RENDER_SECONDS", 0.2)
    with pytest.raises(process.LimitExceeded):
        process.run_confined(Path("/bin/sleep"), ["60"], tmp_path, MORE_THAN_A_PIPE_HOLDS.encode())


def test_a_program_never_starts_if_the_bot_dies_before_the_watchdog_knows_of_it(tmp_path, jail):
    jail(False)
    script = """
        import pathlib, signal, sys
        from bot.support import process, watchdog

        def die(self, group):
            print(group, flush=True)
            signal.raise_signal(signal.SIGKILL)

        watchdog.Watchdog.watching = die
        process.run_confined(pathlib.Path("/bin/sh"), ["-c", ": > started"], pathlib.Path(sys.argv[1]))
    """
    ended = run_python(script, tmp_path)
    assert ended.returncode == -signal.SIGKILL
    eventually(lambda: not is_running(int(ended.stdout)))
    assert not (tmp_path / "started").exists()


@pytest.fixture
def silent_host():
    """A host that takes a connection and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}/org/repo"


def test_a_git_download_ends_at_its_time_limit(silent_host, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.2)
    with pytest.raises(DownloadFailed, match="git cannot fetch `HEAD`"):
        git.download(Client(HostRule(False, list)), GitRef(silent_host[1]))


def test_no_git_download_outlives_the_bot(silent_host, repo, tmp_path):
    server, url = silent_host
    repo.write({"app/kustomization.yaml": f"resources: ['{url}//base']\n"})
    command = [sys.executable, "-m", "bot", "audit", "--no-cache", "--repo", repo.path]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as bot:
        try:
            connection, _ = server.accept()
            connection.settimeout(30)
            with connection.makefile("rb") as request:
                assert request.readline().startswith(b"GET /org/repo.git/info/refs")
                while request.readline().strip():
                    pass
        finally:
            bot.kill()
    with connection:
        assert connection.recv(1) == b""
