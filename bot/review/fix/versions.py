"""Whether the repository's CI wants a chart's version raised with each change."""

import re
from collections.abc import Iterable
from contextlib import suppress

from bot.git import Tree
from bot.git.tree import is_within, join
from bot.support.errors import FileError

_CI_FILE = re.compile(r"(\.(github|gitea|forgejo|circleci|ci)/.*|\.gitlab-ci|(.*/)?\.?ct(-\w+)?)\.ya?ml|Makefile")
_LINTS = re.compile(rb"\bct +lint|command: *lint|check-version-increment: *true")
# chart-testing checks the version unless it is told not to, or is told which charts to lint.
_WAIVED = re.compile(rb"check-version-increment[:= ] *false|\bct +lint.*--(all|charts)\b")


def version_reminder(tree: Tree, patched: Iterable[str]) -> str:
    """A sentence for a patch of those files, or nothing if they are in no chart or CI does not ask."""
    charts = [join(file, "..") for file in tree.files if file.rpartition("/")[2] == "Chart.yaml"]
    if not any(is_within(file, chart) for file in patched for chart in charts):
        return ""
    text = b""
    for file in filter(_CI_FILE.fullmatch, tree.files):
        with suppress(FileError):
            text += tree.read(file) + b"\n"
    if _WAIVED.search(text) or not _LINTS.search(text):
        return ""
    return "CI runs `ct lint`, so raise `version` in `Chart.yaml` too, unless this branch has done so."
