"""What each release left in a database and on a forge. Every later release must carry on from it."""

import contextlib
import sqlite3
import time
from pathlib import Path

import pytest

from demo.incident import BASE, CONSTANT, HELPER
from tests.support.github.operations import new_comment
from tests.support.github.state import user
from tests.support.projects import GitHubProject, verdict

RELEASED = Path(__file__).parent.parent / "released"


@pytest.mark.parametrize(("release", "files"), [("0.1", BASE | {".placement.yaml": ""}), ("0.2", BASE), ("0.3", BASE)])
def test_its_jobs_run_its_comments_are_edited_and_its_acknowledgement_holds(release, files, bot, github):
    stored = {each.name: each.read_text() for each in (RELEASED / release).iterdir()}
    (bot.directory / "data").mkdir()
    with contextlib.closing(sqlite3.connect(bot.directory / "data/placement.sqlite")) as database:
        database.executescript(stored["database.sql"])
        database.executescript(f"UPDATE placement_pulls SET seen = {int(time.time())}")
        ((key,),) = database.execute("SELECT repo FROM placement_pulls")
        jobs = dict(database.execute("SELECT status, workflow_uuid FROM workflow_status"))
    project = GitHubProject(github, files, organisation="released")
    project.remote.id = int(key.removeprefix("github-"))
    number = project.propose(CONSTANT)
    pull = project.remote.pulls[number]
    summary = new_comment(project.remote, pull, project.bot, stored["summary.md"])
    pull.reviews.append({"id": 1, "user": user(project.bot), "body": stored["review.md"]})
    if "inline.md" in stored:
        new_comment(project.remote, pull, project.bot, stored["inline.md"], path=HELPER, line=5)

    asked = new_comment(project.remote, pull, "owner", "/placement help")
    asked["id"] = int(jobs["ENQUEUED"].split(":")[2])

    bot.start()
    bot.wait_for_job(jobs["PENDING"])  # a review that was running
    bot.wait_for_job(jobs["ENQUEUED"])  # `/placement help`

    assert verdict(project, project.head(number)).state == "success"
    edited, reply = project.posted(number)
    assert edited["id"] == summary["id"]
    assert project.head(number)[:12] in edited["body"]
    assert f"accepted in release {release}" in edited["body"]
    assert "/placement recheck" in reply["body"]
    assert len(pull.reviews) == 1
    assert ["cknowledged" in each["body"] for each in pull.inline] == [True] * ("inline.md" in stored)
