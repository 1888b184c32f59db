"""Revisions, merge bases and trees of one repository, bare or not."""

import os
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from bot.git.tree import FILE, LINK, SUBMODULE, Changed, Tree, blob_id
from bot.support import limits
from bot.support.errors import FileError, UserError

# Git can store a path such as `../x`, which a checkout would refuse.
_UNSAFE_STEP = re.compile(r"/(?:\.\.?|\.git|)/")
_LISTED = re.compile(r"(\d+ )\w+ ([^\t]+)\t([^\0]+)\0")  # a row of ls-tree: mode, type, id and path
_BATCH = 200  # this many ids fit any pipe, so asking never blocks
_KEPT_BYTES = 16 * limits.MIB


class Repository:
    def __init__(self, path: Path | str, env: Mapping[str, str] | None = None) -> None:
        self.path = Path(path)
        self._env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._listings: dict[str, Mapping[str, str]] = {}
        self._blobs: dict[str, bytes | None] = {}
        self._kept = 0

    def git(self, *arguments: str, may_fail: bool = False) -> str:
        command = ["git", "-C", str(self.path), *arguments]
        try:
            done = subprocess.run(command, capture_output=True, env=self._env, stdin=subprocess.DEVNULL, check=False)
        except FileNotFoundError:
            raise UserError("git is not on PATH; install it") from None
        if done.returncode > int(may_fail):
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise UserError(f"{self.path}: {cause}")
        return done.stdout.decode(errors="replace")

    def find(self, revision: str) -> str | None:
        found = self.git("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}", may_fail=True)
        return found.strip() or None

    def resolve(self, revision: str) -> str:
        if sha := self.find(revision):
            return sha
        raise UserError(f'{self.path}: no commit is called "{revision}"; check the name, or fetch it first')

    def default_branch(self) -> str:
        """The commit of the remote's default branch, else of main or master."""
        for name in ("origin/HEAD", "main", "master", "origin/main", "origin/master"):
            if sha := self.find(name):
                return sha
        raise UserError(f"{self.path}: cannot tell the default branch; name it with --base")

    def merge_base(self, first: str, second: str) -> str:
        if sha := self.git("merge-base", "--end-of-options", first, second, may_fail=True).strip():
            return sha
        raise UserError(
            f"{self.path}: {first[:12]} and {second[:12]} share no history; "
            "in a shallow clone, fetch more of it (git fetch --unshallow)"
        )

    @cached_property
    def work_tree(self) -> Path | None:
        if self.git("rev-parse", "--is-inside-work-tree").strip() != "true":
            return None
        return Path(self.git("rev-parse", "--show-toplevel").rstrip("\n"))

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """Those of the paths, from the working tree's root, that git ignores."""
        root = self.work_tree or self.path
        return [path for path in paths if self.git("check-ignore", "--", str(root / path), may_fail=True)]

    def tree(self, revision: str | None) -> Tree:
        """The files at a revision. None is the working tree, or HEAD where there is none."""
        if revision is None and self.work_tree:
            return self._working_tree(self.work_tree)
        return self.tree_of(self.resolve(revision or "HEAD"))

    def tree_of(self, sha: str) -> Tree:
        """The files of a commit that is already resolved."""
        if sha not in self._listings:
            known = next(iter(self._listings), None)
            self._listings[sha] = self._derived(known, sha) if known else self._listed(sha)
        return Tree(sha, self._listings[sha], self._read_blobs)

    @staticmethod
    def changed(before: Tree, after: Tree) -> Changed:
        """The paths that differ, and the links that lead to them."""
        changed = Changed(path for path, _ in before.files.items() ^ after.files.items())
        return changed.through([*before.link_references(), *after.link_references()])

    def close(self) -> None:
        with self._lock:
            if self._reader:
                self._reader.communicate()
                self._reader = None

    def __del__(self) -> None:
        self.close()

    def _listed(self, sha: str) -> dict[str, str]:
        rows = _LISTED.findall(self.git("ls-tree", "-rz", "--full-tree", sha))
        files = {path: mode + blob for mode, blob, path in rows}
        if _is_safe("/".join(files)):  # one search instead of one for each path
            return files
        return {path: entry for path, entry in files.items() if _is_safe(path)}

    def _derived(self, known: str, sha: str) -> dict[str, str]:
        """A commit's files, from its difference to a listed commit. That is faster and shares memory."""
        files = dict(self._listings[known])
        words = self.git("diff-tree", "-r", "-z", "--no-renames", known, sha, "--", ":/").split("\0")
        rows = [(entry.split(), path) for entry, path in zip(words[::2], words[1::2], strict=False)]
        for _, path in rows:
            files.pop(path, None)
        for (_, mode, _, blob, _), path in rows:
            if mode != "000000" and _is_safe(path):
                files[path] = f"{mode} {blob}"
        return files

    def _working_tree(self, root: Path) -> Tree:
        def listed(*flags: str) -> list[str]:
            return self.git("ls-files", "-z", "--full-name", *flags, "--", ":/").split("\0")[:-1]

        rows = (row.partition("\t") for row in listed("--stage"))
        files = {path: entry[:-2] for entry, _, path in rows}
        algorithm = self.git("rev-parse", "--show-object-format").strip()
        loose: dict[str, bytes | None] = {}
        for path in listed("--modified", "--others", "--exclude-standard"):
            file = root / path
            if file.is_dir() and files.get(path, "").startswith(SUBMODULE):
                continue
            files.pop(path, None)
            if file.is_symlink():
                data, mode = os.fsencode(os.readlink(file)), LINK
            elif file.is_file():
                with file.open("rb") as stream:
                    data, mode = stream.read(limits.FILE_BYTES + 1), FILE
            else:
                continue
            files[path] = f"{mode} {blob_id(data, algorithm)}"
            loose[path] = data if len(data) <= limits.FILE_BYTES else None
        return Tree(self.find("HEAD") or "", files, self._read_blobs, loose)

    def _read_blobs(self, ids: Sequence[str]) -> list[bytes | None]:
        """The contents of those blobs, with None for one that is over the size limit."""
        with self._lock:
            if self._kept > _KEPT_BYTES:
                self._blobs, self._kept = {}, 0
            wanted = [each for each in dict.fromkeys(ids) if each not in self._blobs]
            for start in range(0, len(wanted), _BATCH):
                self._fetch(wanted[start : start + _BATCH])
            return [self._blobs[each] for each in ids]

    def _fetch(self, ids: Sequence[str]) -> None:
        if self._reader is None:
            command = ["git", "-C", str(self.path), "cat-file", "--batch"]
            pipe = subprocess.PIPE
            self._reader = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=self._env)
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        requests.write("\n".join([*ids, ""]).encode())
        requests.flush()
        missing = []
        for each in ids:
            header = replies.readline().split()
            if len(header) != 3:
                missing.append(each)
            elif (size := int(header[2])) <= limits.FILE_BYTES:
                self._blobs[each] = replies.read(size + 1)[:-1]
                self._kept += size
            else:
                for offset in range(0, size + 1, limits.MIB):
                    replies.read(min(limits.MIB, size + 1 - offset))
                self._blobs[each] = None
        if missing:
            raise FileError(str(self.path), None, f"git lacks the object {missing[0]}; fetch the repository again")


def _is_safe(path: str) -> bool:
    return not _UNSAFE_STEP.search(f"/{path}/")
