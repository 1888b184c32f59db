"""`check --post` and `audit --post`, in a checkout like that of an Actions job."""

import json
import os
import re
import secrets
import subprocess
import sys

import pytest

from bot.support import tools
from demo.incident import BASE, CONSTANT
from tests.support.gitops import deployment
from tests.support.projects import GiteaProject, GitHubProject
from tests.support.watched import HEALTHY, LOST, WATCHED


@pytest.fixture(params=["gitea", "github"])
def job(request, tmp_path):
    """A project, and a function that runs the job for an event on a checkout that is one commit deep."""
    server = request.getfixturevalue(request.param)
    if request.param == "gitea":
        account = f"job-{secrets.token_hex(3)}"
        server.add_user(account)
        project = GiteaProject(server, BASE, account)
        source, api, token = project.web_url, f"{server.url}/api/v1", server.tokens[account]
    else:
        project = GitHubProject(server, BASE)
        project.bot = "github-actions[bot]"
        source, api, token = f"file://{project.remote.path}", server.api_url, server.new_token(project.bot)

    def run(event, payload, token=token, command="check", flags=()):
        checkout = tmp_path / secrets.token_hex(3)
        left_behind = f"http.{server.url}/.extraheader=Authorization: basic c3RhbGU="
        subprocess.run(["git", "clone", "--quiet", "--depth=1", source, checkout], check=True)
        subprocess.run(["git", "-C", checkout, "config", *left_behind.split("=", 1)], check=True)
        (tmp_path / "event.json").write_text(json.dumps(payload))
        env = os.environ | {
            "PLACEMENT_HELM": str(tools.find("helm")),
            "PLACEMENT_DATA_DIR": str(tmp_path / "data"),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_REPOSITORY": project.name,
            "GITHUB_API_URL": api,
            "GITHUB_TOKEN": token,
        }
        command = [sys.executable, "-m", "bot", command, "--post", "--repo", checkout, *flags]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return project, run


def test_a_pull_request_job_posts_once_however_often_it_runs(job):
    project, run = job
    number = project.propose(CONSTANT)
    project.commit("main", {"README.md": "Meanwhile.\n"})
    for _ in range(2):
        done = run("pull_request", {"pull_request": {"number": number}})
        assert (done.returncode, done.stderr) == (1, "")
    (comment,) = project.posted(number)
    assert "hardcoded" in comment["body"]
    assert "/placement" not in comment["body"]
    assert len(project.inline(number)) == 1
    assert project.statuses(project.head(number))[-1].state == "failure"


def test_two_rendered_outputs_are_posted_like_any_review(job, tmp_path):
    project, run = job
    number = project.propose({"main.cue": "// Another tool reads this.\n"})
    project.commit("main", {"README.md": "Meanwhile.\n"})
    outputs = {tmp_path / "before.yaml": deployment(), tmp_path / "after.yaml": deployment(nodeSelector=["a"])}
    for file, text in outputs.items():
        file.write_text(text)
    done = run("pull_request", {"pull_request": {"number": number}}, flags=["--rendered", *outputs])
    assert (done.returncode, done.stderr) == (1, "")
    (comment,) = project.posted(number)
    assert "invalid-constraint" in comment["body"] and "after.yaml:" in comment["body"]
    assert project.statuses(project.head(number))[-1].state == "failure"


def test_a_push_job_sets_a_status_and_other_jobs_are_told_why_not(job):
    project, run = job
    before, after = project.commit("main", {"README.md": "Words.\n"}), project.commit("main", CONSTANT)
    for start in (before, "0" * 40):
        assert run("push", {"before": start, "after": after}).returncode == 1
    assert ["node.webgrip.io/pool" in each.line for each in project.statuses(after)] == [True, True]

    for done, says in [(run("schedule", {}), "schedule event has neither"), (run("push", {}, ""), "the job's token")]:
        assert done.returncode == 2
        assert says in done.stderr


def test_no_job_turns_a_commit_green_that_fails_in_another_pull_request(job):
    project, run = job
    project.protect("main")
    project.commit("lenient", {".placement.yaml": "fail_on: never\n"}, start="main")
    number = project.propose(CONSTANT)
    second, head = project.propose_again(number, "lenient"), project.head(number)
    done = run("pull_request", {"pull_request": {"number": second}})
    assert (done.returncode, done.stderr) == (1, f"placement-bot: the commit fails in pull request {number}\n")
    assert f"in #{number}" in project.statuses(head)[-1].line
    assert run("push", {"before": head, "after": head}).returncode == 1
    assert not project.merge(number)
    assert project.posted(number) == []


@pytest.mark.parametrize("job", ["github"], indirect=True)
def test_a_job_with_an_apps_token_knows_its_own_comments(job):
    project, run = job
    project.bot = "homelab-app[bot]"
    number = project.propose(CONSTANT)
    for _ in range(2):
        done = run("pull_request", {"pull_request": {"number": number}}, project.github.new_token(project.bot))
        assert (done.returncode, done.stderr) == (1, "")
    assert (len(project.posted(number)), len(project.inline(number))) == (1, 1)
    assert [each.state for each in project.statuses(project.head(number))] == ["failure", "failure"]


@pytest.mark.parametrize("job", ["github"], indirect=True)
def test_a_merge_queues_job_sets_the_check_and_a_drafts_job_may_be_silent(job):
    project, run = job
    base = project.commit("main", {".placement.yaml": BASE[".placement.yaml"] + "drafts: status\n"})
    head = project.commit("queue", CONSTANT, start="main")
    assert run("merge_group", {"merge_group": {"base_sha": base, "head_sha": head}}).returncode == 1
    assert [each.state for each in project.statuses(head)] == ["failure"]

    number = project.propose(CONSTANT, draft=True)
    assert run("pull_request", {"pull_request": {"number": number}}).returncode == 1
    assert (project.posted(number), project.inline(number), project.merge(number)) == ([], [], False)


def test_a_scheduled_audit_keeps_one_issue(job):
    project, run = job

    def audit(files):
        project.commit("main", files)
        done = run("schedule", {}, command="audit")
        assert (done.returncode, done.stderr) == (0, "")
        return [(each["state"], each["body"]) for each in project.issues()]

    assert audit(dict.fromkeys(BASE) | WATCHED) == []
    ((state, body),) = audit(LOST)
    assert state == "open"
    assert "`nuc-1` lost the label `usb=zigbee`" in body
    ((_, later),) = audit({"README.md": "Words.\n"})
    assert re.search("Since.*", body)[0] in later
    assert [state for state, _ in audit(HEALTHY)] == ["closed"]


@pytest.mark.parametrize("job", ["github"], indirect=True)
def test_a_scheduled_audit_finds_its_issue_under_the_token_of_an_app(job, github):
    project, run = job
    project.commit("main", dict.fromkeys(BASE) | WATCHED | LOST)
    for _ in range(2):
        assert run("schedule", {}, github.new_token("own-app[bot]"), "audit").returncode == 0
    assert len(project.issues()) == 1
