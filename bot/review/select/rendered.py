"""Lay two outputs of another tool over the revisions, so that they are reviewed as files of the repository."""

import os
from pathlib import Path

from bot.git import Changed, Tree
from bot.render.manifests.files import MANIFESTS
from bot.render.manifests.output import read_plain
from bot.review.select.revisions import Outputs, Revisions
from bot.support import limits
from bot.support.errors import FileError, UserError


def with_outputs(revisions: Revisions, before: Path, after: Path) -> Revisions:
    """Both take the path of `after`, as two versions of one file do. Raises UserError."""
    root = _place_of(after, revisions.repository.work_tree)
    old, new = _read(before, root), _read(after, root)
    base, head, branch = revisions.tip.patched(old), revisions.head.patched(new), revisions.branch
    _check_syntax(base, old, before, root)
    _check_syntax(head, new, after, root)
    if not new:
        raise UserError(f"--rendered: {after} holds no .yaml, .yml or .json file")
    differing = (path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    return revisions._replace(
        base=base,
        head=head,
        changed=Changed({*revisions.changed, *differing}),
        branch=branch and branch._replace(head=branch.head.patched(new)),
        outputs=Outputs(root, tuple(old), tuple(new)),
    )


def _place_of(output: Path, work_tree: Path | None) -> str:
    """Its path in the repository. One that lies elsewhere goes by its name."""
    whole, top = Path(os.path.abspath(output)), work_tree and work_tree.resolve()
    return whole.relative_to(top).as_posix() if top and top in whole.parents else whole.name


def _read(output: Path, root: str) -> dict[str, bytes]:
    try:
        if not output.is_dir():
            return {root: _content(output)}
        files = (each for each in sorted(output.rglob("*")) if each.name.endswith(MANIFESTS) and each.is_file())
        # A link could bring a file of this machine into a comment.
        inside = (each for each in files if output.resolve() in each.resolve().parents)
        return {f"{root}/{each.relative_to(output).as_posix()}": _content(each) for each in inside}
    except OSError as error:
        raise FileError(str(error.filename), None, (error.strerror or "cannot be read").lower()) from None


def _content(file: Path) -> bytes:
    with file.open("rb") as stream:
        data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise FileError(str(file), None, f"larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB")
    return data


def _check_syntax(tree: Tree, files: dict[str, bytes], output: Path, root: str) -> None:
    """A broken output is a fault of the job that made it, and no finding."""
    if failure := read_plain(tree, files).failure:
        raise UserError(f"--rendered: {output}{failure.message.removeprefix(root)}")
