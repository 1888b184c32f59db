"""Make a commit in a bare clone, and push it to a pull request's branch or print it as a patch."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from bot.forges.base import Forge, PullRequest
from bot.publish.git import git, on_forge
from bot.support.errors import UserError

_AUTHOR = {"user.name": ["placement-bot"], "user.email": ["placement-bot@noreply.invalid"], "commit.gpgSign": ["false"]}
_PLAIN, _EXECUTABLE = "100644", "100755"


async def make_commit(clone: Path, parent: str, files: Mapping[str, bytes], message: str) -> str:
    """A child of `parent` in which those files, and no others, have those contents."""
    await git(clone, "read-tree", parent)
    for path, data in files.items():
        mode = await _mode(clone, parent, path)
        if mode not in (_PLAIN, _EXECUTABLE):
            raise UserError(f"{path} is a link or a folder, and a patch replaces only files")
        blob = await git(clone, "hash-object", "-w", "--no-filters", "--stdin", stdin=data)
        await git(clone, "update-index", "--add", "--cacheinfo", mode, blob.strip(), path)
    tree = (await git(clone, "write-tree")).strip()
    return (await git(clone, "commit-tree", tree, "-p", parent, config=_AUTHOR, stdin=message.encode())).strip()


async def has_executable(clone: Path, commit: str, paths: Iterable[str]) -> bool:
    return _EXECUTABLE in [await _mode(clone, commit, path) for path in paths]


async def push_commit(forge: Forge, clone: Path, pull: PullRequest, commit: str) -> None:
    """Fast-forward the pull request's branch from its head to a child of that. Raises GitFailed if it is refused.

    The lease forces nothing here. It refuses a branch that was rewound or deleted, which a plain push would restore.
    """
    branch = f"refs/heads/{pull.head_branch}"
    command = ["push", "--quiet", f"--force-with-lease={branch}:{pull.head}"]
    await on_forge(clone, forge, pull.repo.name, command, [f"{commit}:{branch}"])


async def patch_of(clone: Path, commit: str, *, binary: bool = False) -> str:
    """The commit as input for `git apply`. A binary patch is unreadable, but keeps any bytes through a paste."""
    with tempfile.NamedTemporaryFile("w", buffering=1) as attributes:
        attributes.write("* -diff\n" if binary else "")
        config = {"core.attributesFile": [attributes.name]}
        return await git(clone, "diff-tree", "--patch", "--binary", "--no-commit-id", commit, config=config)


async def _mode(clone: Path, commit: str, path: str) -> str:
    """The mode of a path, or that of a new file."""
    return (await git(clone, "ls-tree", commit, "--", f":(literal){path}"))[:6] or _PLAIN
