"""The watch on a default branch, on both forges."""

import re
import secrets

import pytest

from bot.report.watch import MARKER
from demo.incident import inventory
from tests.support.loopback import eventually
from tests.support.projects import GitHubProject
from tests.support.running import bot_up, for_github
from tests.support.watched import CONFIG, HEALTHY, LOST, WATCHED, app


def push(site, project, files=None):
    """Push to the default branch, and wait for the round that follows."""
    commit = project.commit("main", files or {"README.md": secrets.token_hex(4)})
    site.bot.wait_for_job(f":{commit}:")
    return commit


def test_one_issue_opens_in_the_second_round_closes_itself_and_reopens(site):
    project = site.project(WATCHED)
    project.open_issue("owner", f"{MARKER}\nThis is not the bot's.")
    push(site, project)
    began = push(site, project, LOST)
    assert len(project.issues()) == 1

    def own():
        (issue,) = (each for each in project.issues() if each["user"]["login"] == project.bot)
        return issue

    head = push(site, project)
    body = own()["body"]
    assert own()["state"] == "open"
    assert body.startswith(MARKER)
    assert "Deployment/zigbee" in body
    assert re.search(rf"\*\*Since\*\* \d{{4}}-\d\d-\d\d \d\d:\d\d UTC, at `{began[:12]}`", body)
    assert "`nuc-1` lost the label `usb=zigbee`" in body
    assert f"/{head}/apps/zigbee.yaml#L" in body

    push(site, project, HEALTHY)
    assert own()["state"] == "closed"
    assert "zigbee" not in own()["body"]
    push(site, project, LOST)
    assert own()["state"] == "closed"
    push(site, project)
    assert own()["state"] == "open"

    push(site, project, {".placement.yaml": CONFIG})
    assert own()["state"] == "closed"
    assert "no longer watched" in own()["body"]


def test_an_issue_that_a_maintainer_closed_stays_closed_until_there_is_something_new(site):
    project = site.project(WATCHED | LOST)
    push(site, project), push(site, project)
    project.close_issue(project.issues()[0]["number"])
    push(site, project, {"apps/camera.yaml": app("camera", {"usb": "coral"})})
    assert [each["state"] for each in project.issues()] == ["closed"]
    push(site, project)
    (issue,) = project.issues()
    assert issue["state"] == "open"
    assert "Deployment/camera" in issue["body"]
    assert "Deployment/zigbee" in issue["body"]


@pytest.mark.parametrize(
    "files",
    [
        LOST | {".placement.yaml": f"# watch: true\n{CONFIG}"},
        LOST
        | {".placement.yaml": WATCHED[".placement.yaml"] + "ignore: [{rule: unschedulable, reason: In the post}]\n"},
    ],
    ids=["not watched", "ignored"],
)
def test_no_issue(site, files):
    project = site.project(WATCHED | files)
    push(site, project), push(site, project)
    assert project.issues() == []


@pytest.fixture
def timed(github, tmp_path):
    """A bot that gets no delivery, a repository that uses the bot's inventory, and a wait for two more rounds."""
    nodes = tmp_path / "work.yaml"
    nodes.write_text(inventory({"vault-1": {"usb": "zigbee", "employer.example/team": "hush"}}))
    (tmp_path / "index.yaml").write_text("work: {file: work.yaml, repositories: [granted/charts]}")
    config = "watch: true\nclusters:\n  work: {inventory: work}\n"
    project = GitHubProject(github, WATCHED | {".placement.yaml": config}, "granted")
    settings = {"PLACEMENT_INVENTORIES": str(tmp_path / "index.yaml"), "PLACEMENT_WATCH_SECONDS": "1"}
    with bot_up(for_github(github) | settings) as bot:

        def rounds():
            def finished():
                return sum(each["message"].startswith("finished") for each in bot.entries())

            wanted = finished() + 3  # the first may have begun already
            eventually(lambda: finished() >= wanted)

        rounds()
        yield bot, project, nodes, rounds


def test_rounds_need_no_delivery_survive_a_kill_and_keep_an_inventory_private(timed, github):
    bot, project, nodes, rounds = timed
    assert project.issues() == []
    nodes.write_text(inventory({"vault-1": {}}))
    (issue,) = eventually(project.issues)
    assert "1 node lost a label" in issue["body"]
    assert not re.search("vault|hush|employer", issue["body"])
    bot.kill()
    bot.start()
    rounds()
    assert project.issues() == [issue]
    assert "issues/update" not in dict(github.calls)


def test_without_the_permission_nothing_fails_and_the_issue_follows_once_it_is_given(timed, github):
    bot, project, nodes, _ = timed
    github.manifest["default_permissions"]["issues"] = "read"
    nodes.write_text(inventory({"vault-1": {}}))
    eventually(lambda: any("allowed to write issues" in each["message"] for each in bot.entries()))
    assert [each for each in bot.entries() if each["level"] == "error"] == []
    github.manifest["default_permissions"]["issues"] = "write"
    assert eventually(project.issues)


def test_replicas_and_a_redelivery_give_one_issue(github, postgres):
    project = GitHubProject(github, WATCHED)
    before, after = project.remote.commit("main"), project.commit("main", LOST)
    settings = for_github(github) | {"PLACEMENT_DATABASE_URL": postgres, "PLACEMENT_WATCH_SECONDS": "1"}
    with bot_up(settings) as one, bot_up(settings) as other:
        for bot in (one, other):
            github.webhook_url = bot.hook
            github.deliver(
                "push", project.remote, "owner", {"ref": "refs/heads/main", "before": before, "after": after}
            )
        eventually(lambda: sum(each.metric("placement_jobs_total", kind="watch") for each in (one, other)) > 5)
    assert [each["state"] for each in project.issues()] == ["open"]
