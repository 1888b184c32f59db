"""What stands in a pull request stays true, and commands are read as people type them."""

import re

import pytest
import yaml

from bot.report.markdown import MARKER
from demo.incident import BASE, CONSTANT, FIX, HELPER, STAGING
from tests.support.github.operations import reply_to
from tests.support.loopback import eventually
from tests.support.projects import verdict

CONFIG = ".placement.yaml"
FREED = "executor: {enabled: true, nodeSelector: null}\n"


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
    assert "constant in a template" in inline() and "**Fix:**" in inline()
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
    assert re.search(r"clusters/staging.yaml#L2\): not valid YAML: the `\[` on", project.posted(number)[0]["body"])


def test_after_a_fix_each_reply_and_the_summary_are_true_of_the_new_head(site):
    project = site.project(BASE | STAGING)
    number, _ = reviewed(project, CONSTANT)
    before, summary = project.head(number), project.posted(number)[0]["body"]
    assert summary.partition("| cluster |")[0].count("`ScaledJob/worker`") == 1
    first, *_, last = re.findall(r"id `(\w{6})`", summary)

    reply = site.say(project, "owner", number, f"/placement fix {last}\n/placement recheck\n/placement fix {first}")[1]
    assert ("Committed" in reply, "does not pass" in reply, "Nothing" in reply) == (True, False, False)
    after = eventually(lambda: (head := project.head(number)) != before and head)
    assert verdict(project, after).state == "success"
    summary = project.posted(number)[0]["body"]
    for words in (f"`hardcoded` (id `{first}`)", "Every listed cluster has nodes", "suits only `homelab`", "4 of 4"):
        assert words in summary
    assert not re.search("Pending|Override that works|only on one site", summary)
    assert "The check passes as it is" in site.say(project, "owner", number, "/placement fix it")[1]
    site.say(project, "owner", number, f"/placement ack {re.findall(r'id `(.{6})`', summary)[-1]} meant")
    assert "is acknowledged" in site.say(project, "owner", number, "/placement fix")[1]


def test_explain_leads_with_the_variant_that_has_the_finding_and_a_closed_request_gets_an_answer(site):
    project = site.project(BASE | {"charts/executor/values-staging.yaml": FREED})
    number, _ = reviewed(project, FIX)
    (id,) = set(re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"]))
    reply = site.say(project, "owner", number, f"\u00a0/placement\u00a0explain id {id}, wroker and {id[:5]}")[1]
    assert [f"id `{id}`" in each for each in reply.split("### ")[1:]] == [True, False]
    assert "Did you mean `ScaledJob/worker`?" in reply and f"Did you mean `{id}`?" in reply
    project.edit(number, state="closed")
    assert "is closed" in site.say(project, "owner", number, "/placement recheck")[1]
    assert site.say(project, "reader", number, "/placement recheck")[1] == ""


def test_a_lapsed_acknowledgement_is_explained(site):
    project = site.project(BASE | {"charts/executor/values-staging.yaml": FREED})
    number, _ = reviewed(project, FIX)
    (id,) = set(re.findall(r"id `(\w{6})`", project.posted(number)[0]["body"]))
    site.say(project, "owner", number, f"/placement ack {id} meant")
    assert verdict(project, project.push(number, {"charts/executor/values-staging.yaml": None})).state == "failure"
    assert f"`{id}` by `owner` has lapsed: the finding now reaches `staging`" in project.posted(number)[0]["body"]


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
