import asyncio

from bot.publish.hunks import hunks_of
from tests.support.projects import GitHubProject

LINES = [f"line {number}\n" for number in range(1, 41)]


def test_a_moved_file_shows_only_the_lines_around_its_change(github):
    project = GitHubProject(github, {"old.yaml": "".join(LINES), "same.yaml": "a\n"})
    changed = "".join([*LINES[:19], "changed\n", *LINES[20:]])
    head = project.head(project.propose({"old.yaml": None, "nü [w]*.yaml": changed, "added.yaml": "b\n"}))
    hunks = asyncio.run(hunks_of(project.remote.path, "main", head, {"nü [w]*.yaml", "added.yaml", "same.yaml"}))
    assert hunks == {"nü [w]*.yaml": [range(17, 24)], "added.yaml": [range(1, 2)]}
