"""What stands in a pull request stays true, and commands are read as people type them."""

import re

import pytest
import yaml

from bot.report.markdown import MARKER
from demo.incident import BASE, CONSTANT, HELPER
from tests.support.github.operations import reply_to
from tests.support.loopback import eventually
from tests.support.projects import verdict

CONFIG = ".placement.yaml"


@pytest.fixture(scope="session")
def project(site):
    return site.project(BASE | {CONFIG: BASE[CONFIG] + "drafts: status\n"})


def reviewed(project, files, **more):
    number = project.propose(files, **more)
    return number, verdict(project, project.head(number))


def all_text(project, number):
    return str([project.posted(number), project.inline(number)])


def test_an_inline_comment_follows_its_finding_and_no_cross_stays_on_green(site, project):
    number, _ = reviewed(project, CONSTANT)
    first, second = re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"])

    def inline():
        ((_, _, body),) = project.inline(number)
        return body

    original = inline()
    assert "❌" in original
    words = f"@{project.bot.removesuffix('[bot]')} ack {first.upper()}, {second}.\nIt's fine - really!"
    reply = site.say(project, "owner", number, words)[1]
    assert "s fine - really!" in inline() and "Acknowledged" in inline()
    assert "❌" not in all_text(project, number)
    (block,) = re.findall(r"(?s)```yaml\n(.*?)```", reply)
    assert [each["rule"] for each in yaml.safe_load(block)["ignore"]] == ["hardcoded", "home-only"]
    assert f"{HELPER}#L5)" in reply

    site.say(project, "owner", number, f"/placment unack {first} and {second}")
    assert inline() == original
    verdict(project, project.push(number, {HELPER: "{{/* moved */}}\n" + CONSTANT[HELPER]}))
    assert "Moved" in inline() and f"{HELPER}#L6)" in inline()
    assert verdict(project, project.push(number, {HELPER: BASE[HELPER]})).state == "success"
    assert "Resolved" in inline()
    assert "❌" not in all_text(project, number)


def test_a_draft_is_silent_until_it_is_ready_and_a_deleted_summary_comes_back(site, project):
    number, status = reviewed(project, CONSTANT, draft=True)
    assert (status.state, project.posted(number), project.inline(number)) == ("failure", [], [])
    project.mark_ready(number)
    url = eventually(lambda: verdict(project, project.head(number)).url)
    (summary,) = project.posted(number)
    project.delete_comment(number, summary["id"])
    eventually(lambda: verdict(project, project.head(number)).url != url)
    assert [MARKER in each["body"] for each in project.posted(number)] == [True]
    assert len(project.inline(number)) == 1
    assert site.say(project, "owner", number, "@writer recheck") == ([], "")
    assert "Reviewed" in site.say(project, "owner", number, "/placement-bot retest")[1]


def test_a_template_that_does_not_parse_is_told_at_its_line_and_is_never_unchanged(site, project):
    number, status = reviewed(project, {HELPER: BASE[HELPER].replace("Never", "{{ .Values.a | }")})
    assert (status.state, status.line.endswith("render-failed at _helpers.tpl:3")) == ("failure", True), status
    summary = project.posted(number)[0]["body"]
    assert f"{HELPER}#L3)" in summary
    ids = re.findall(r"`([0-9a-f]{6})`", summary)
    site.say(project, "owner", number, f"/placement ack {' '.join(ids)} known")
    assert verdict(project, project.head(number)).line.startswith("Not fully checked: charts/executor")
    assert "unchanged" not in project.posted(number)[0]["body"]


def test_deleting_the_config_and_a_review_that_cannot_run_get_a_comment(project):
    number, _ = reviewed(project, {CONFIG: None})
    assert "deletes `.placement.yaml`" in project.posted(number)[0]["body"]
    number, status = reviewed(project, {"clusters/staging.yaml": "kind: List\nitems: [\n"})
    assert status.state in ("error", "failure")
    assert re.search(r"clusters/staging.yaml:\d: .*YAML", project.posted(number)[0]["body"])


@pytest.mark.parametrize("site", ["github"], indirect=True)
def test_a_command_in_an_inline_thread_is_answered_there(site, project):
    number, _ = reviewed(project, CONSTANT)
    pull = project.remote.pulls[number]
    comment = reply_to(project.remote, pull, "owner", "/placement help", pull.inline[0]["id"])
    fields = {"action": "created", "comment": comment, "pull_request": project.remote.pull_fields(pull)}
    project.github.deliver("pull_request_review_comment", project.remote, "owner", fields)
    site.bot.wait_for_job(f"comment:{comment['id']}:")
    assert (comment["reacted"], pull.inline[-1]["in_reply_to_id"]) == (["eyes"], pull.inline[0]["id"])
    verdict(project, project.push(number, {HELPER: BASE[HELPER]}))
    assert "/placement recheck" in pull.inline[-1]["body"]
    assert len(project.posted(number)) == 1
