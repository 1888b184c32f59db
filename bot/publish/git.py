"""Run git against a forge. The token is passed only in git's environment, and is never written to disk."""

import asyncio
import base64
import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bot.forges.base import Forge, ForgeDown
from bot.support import limits
from bot.support.environment import without_secrets
from bot.support.errors import MachineFault, UserError
from bot.support.watchdog import watched

_FINAL = re.compile(r"not our ref|couldn't find remote ref|unadvertised object|(?:error:|HTTP) 40[0134]")
_OUTAGE = re.compile(r"unable to access|RPC failed|early EOF|hung up|unexpected disconnect|expected |could not read f")


class GitFailed(UserError):
    """A git command failed in a way that a retry will not mend."""

    output = ""  # all that git said


class TooLarge(UserError):
    def __str__(self) -> str:
        return f"the repository is larger than the limit of {limits.REPOSITORY_BYTES // limits.MIB} MiB"


async def fetch(
    repo: Path,
    forge: Forge,
    name: str,
    base: str | None,
    head: str | None,
    fork: str | None = None,
    *,
    deepen: bool = False,
) -> str | None:
    """Fetch a commit, and a branch or commit to compare it with. Returns the latter's commit."""
    command = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]
    deepening = [*command, "--unshallow"] if deepen else command
    wanted_base = [f"+{base}:refs/placement/base"] if base else []
    wanted_head = [f"+{head}:refs/placement/head"] if head else []
    try:
        await on_forge(repo, forge, name, deepening, wanted_base + wanted_head)
    except GitFailed:
        # After a push to a closed pull request, only the fork has the commit.
        if fork in (None, name):
            raise
        await on_forge(repo, forge, name, deepening, wanted_base)
        await on_forge(repo, forge, str(fork), command, wanted_head)
    return (await git(repo, "rev-parse", "refs/placement/base")).strip() if base else None


async def base_of_push(repo: Path, before: str, after: str) -> str:
    """The commit to compare a push with. It is always in the pushed commit's own history, since it supplies the policy.

    For a new or rewound branch that is the first parent, or the commit itself if it has none.
    """
    with contextlib.suppress(GitFailed):
        if before and (shared := await merge_base(repo, before, after)) != after:
            return shared
    return (await git(repo, "rev-list", "--first-parent", "--max-count=2", after)).split()[-1]


async def merge_base(repo: Path, one: str, other: str) -> str:
    """The latest commit that both have in their history. Raises GitFailed if there is none."""
    return (await git(repo, "merge-base", one, other)).strip()


async def changed_paths(repo: Path, before: str, after: str) -> list[str]:
    return (await git(repo, "diff-tree", "-r", "--name-only", "-z", before, after)).split("\0")[:-1]


async def git(repo: Path, *arguments: str, config: Mapping[str, list[str]] | None = None, stdin: bytes = b"") -> str:
    env = without_secrets() | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"} | config_variables(config or {})
    command, caps = ["git", "-C", str(repo), *arguments], [f"-f {limits.REPOSITORY_BYTES // 512}"]
    # A thread of its own, so that slow fetches cannot use up those that the database needs.
    with (
        watched(command, Path(), env, ulimits=caps, output=subprocess.PIPE) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            output, errors = await asyncio.wrap_future(thread.submit(process.communicate, stdin, limits.FETCH_SECONDS))
        except subprocess.TimeoutExpired:
            limit = f"the limit of {limits.FETCH_SECONDS} seconds"
            raise UserError(f"git {arguments[0]} takes longer than {limit}") from None
        finally:
            if process.returncode is None:  # else the block would wait for the thread
                kill_group(process.pid)
    if process.returncode:
        raise _failure(arguments[0], errors.decode(errors="replace").replace(str(repo), "."))
    return output.decode(errors="replace")


def config_variables(config: Mapping[str, list[str]]) -> dict[str, str]:
    """The environment variables that add those settings to git's config."""
    pairs = [(key, value) for key, values in config.items() for value in values]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(pairs))}
    for index, (key, value) in enumerate(pairs, first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def kill_group(leader: int) -> None:
    """Stop a process that leads its own session, and its children."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


async def on_forge(repo: Path, forge: Forge, name: str, command: list[str], refspecs: list[str]) -> None:
    """Run `git fetch` or `git push` against the forge's repository of that name."""
    url = forge.clone_url(name)
    credentials = base64.b64encode(f"x-access-token:{await forge.token()}".encode()).decode()
    config = {
        # The empty value drops the header that a CI job's checkout left behind.
        f"http.{url}.extraHeader": ["", f"Authorization: Basic {credentials}"],
        "http.followRedirects": ["false"],
        "credential.helper": [""],
        "gc.autoDetach": ["false"],
    }
    await git(repo, *command, url, *refspecs, config=config)


def _failure(command: str, errors: str) -> Exception:
    if f"signal {signal.SIGXFSZ.value}" in errors or "File too large" in errors:
        return TooLarge()
    message = f"git {command} failed: {errors.strip().partition(chr(10))[0].removeprefix('fatal: ')}"
    if re.search("No space left|Disk quota exceeded|Read-only file system", errors) and "remote: " not in errors:
        return MachineFault(message)
    if _OUTAGE.search(errors) and not _FINAL.search(errors):
        return ForgeDown(message)
    failure = GitFailed(message)
    failure.output = errors
    return failure
