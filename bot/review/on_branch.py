"""Carry lines and patches from the merge, which was judged, back to the pull request's branch."""

from bot.git import Tree
from bot.git.merge import merge_file
from bot.model.review import Finding, Fix, Location, Status
from bot.review.fix.diff import as_fix
from bot.review.judge.locate import kept_lines
from bot.review.select.revisions import Branch, Revisions
from bot.support.words import code


def on_branch(finding: Finding, revisions: Revisions) -> Finding:
    """The finding with its line at head, or at the merge base if it is resolved, and with a patch that fits head."""
    branch, judged = revisions.branch, finding.location
    if branch is None or judged is None:
        return finding
    if finding.status is Status.RESOLVED:
        return finding._replace(location=_same_line(judged, revisions.tip, branch.fork, judged.path) or judged)
    finding = finding._replace(fix=finding.fix and _rebased(finding.fix, revisions.head, branch))
    if finding.affected and (moved := line_on_branch(finding.affected, revisions)):
        message, summary = (
            each.replace(code(finding.affected), code(moved)) for each in (finding.message, finding.summary)
        )
        finding = finding._replace(affected=moved, message=message, summary=summary)
    if location := line_on_branch(judged, revisions):
        return finding._replace(location=location)
    remark = f" The base branch has since gained the line that it comes from, {code(judged)}."
    return finding._replace(
        location=_first_edit(judged.path, branch), message=finding.message + remark, summary=finding.summary + remark
    )


def line_on_branch(location: Location, revisions: Revisions) -> Location | None:
    """The same line at head. None if only the base branch has it."""
    if (branch := revisions.branch) is None or not location.line:
        return location
    return _same_line(location, revisions.head, branch.head, branch.renamed.get(location.path, location.path))


def _same_line(location: Location, judged: Tree, other: Tree, path: str) -> Location | None:
    if judged.files.get(location.path) == other.files.get(path):
        return Location(path, location.line)
    line = kept_lines(_read(other, path), _read(judged, location.path)).get(location.line)
    return Location(path, line) if line else None


def _first_edit(preferred: str, branch: Branch) -> Location | None:
    """The first line that the pull request edits: in the preferred file, else in a YAML file, else in any."""
    edited = [path for path, _ in branch.head.files.items() - branch.fork.files.items()]
    path = min(edited, key=lambda each: (each != preferred, not each.endswith((".yaml", ".yml")), each), default=None)
    if path is None:
        return None
    kept = kept_lines(_read(branch.fork, path), content := _read(branch.head, path))
    return Location(path, next((at for at in range(1, len(content.splitlines()) + 1) if at not in kept), 1))


def _rebased(fix: Fix, judged: Tree, branch: Branch) -> Fix | None:
    """The fix with its patch made for head. The patch goes if it needs lines that only the base branch has."""
    contents = {}
    for path, patched in fix.contents:
        at_head = branch.renamed.get(path, path)
        own, original = _read(branch.head, at_head), _read(judged, path)
        rebased = merge_file(own, original, patched)
        if rebased is None or merge_file(rebased, own, original) != patched:
            rest = fix._replace(patch=None, hunks=(), contents=(), summary="", settles=())
            return None if rest == Fix() else rest
        contents[at_head] = rebased
    if not contents:
        return fix
    new = as_fix(branch.head, contents)
    return fix._replace(patch=new.patch, hunks=new.hunks, contents=new.contents)


def _read(tree: Tree, path: str) -> bytes:
    return tree.read(path) if tree.exists(path) else b""
