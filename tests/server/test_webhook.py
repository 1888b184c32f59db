import json

import pytest

from bot.forges.jobs import restored
from bot.forges.registry import FORGES
from bot.support import limits
from tests.support.github.state import signed
from tests.support.loopback import request

REPOSITORY = {"id": 1, "full_name": "org/charts", "permissions": {"push": True}}


def job_for(forge, event, delivery, payload):
    body = json.dumps(payload).encode()
    return FORGES[forge].webhook.job_for(signed(event, body, "secret", delivery), body)


def commented(action="created", body="/placement help", pull=True, **user):
    issue = {"number": 3, "pull_request": {"merged": False} if pull else None}
    comment = {"id": 9, "body": body, "user": {"login": "writer", **user}}
    return {"action": action, "issue": issue, "comment": comment, "repository": REPOSITORY, "installation": {"id": 7}}


def test_what_is_not_a_signed_event_is_refused_with_its_cause(site):
    own = {"X-Gitea-Event": "ping"} if site.forge == "gitea" else {}

    def answer(body=b"{}", event="ping", secret=site.bot.secret, **headers):
        changed = {name.replace("_", "-"): value for name, value in headers.items()}
        return request("POST", site.bot.hook, body, signed(event, body, secret) | own | changed)[0]

    assert answer() == 200
    assert answer(secret="") == answer(secret="wrong") == 401
    assert {answer(X_Hub_Signature_256=each) for each in ("", "sha256=", "sha256=é", "sha1=0")} == {401}
    assert answer(Content_Type="application/x-www-form-urlencoded") == 415
    assert answer(b"", Content_Length=str(limits.WEBHOOK_BYTES + 1)) == 413
    assert answer(b'"' + b"a" * 2 * limits.MIB + b'"') == 200
    assert answer(b"") == answer(b"{") == answer(b"[]", "pull_request") == answer(b"{}", "push") == 400
    outside = commented() | {"repository": REPOSITORY | {"full_name": "../admin"}}
    assert answer(json.dumps(outside).encode(), "issue_comment") == 400
    assert site.bot.deliver("ping", {}, forgejo=site.forge != "gitea") == 400
    assert site.bot.metric("placement_deliveries_total", status="401") == 6
    assert request("GET", f"{site.bot.url}/healthz")[0] == 200


@pytest.mark.parametrize(
    ("forge", "payload"),
    [
        ("forgejo", commented("edited")),
        ("forgejo", commented(pull=False)),
        ("forgejo", commented(body="see /placement help")),
        ("forgejo", commented(login="renovate-bot")),
        ("github", commented(login="renovate[bot]", type="Bot")),
    ],
)
def test_only_a_persons_new_comment_on_a_pull_request_is_a_job(forge, payload):
    assert job_for(forge, "issue_comment", "d", commented()).login == "writer"
    assert job_for(forge, "issue_comment", "d", payload) is None


def test_on_github_the_payloads_permissions_count_for_nothing():
    assert [job_for(each, "issue_comment", "d", commented()).may_push for each in ("forgejo", "github")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(("ref", "after"), [("refs/tags/v1", "b" * 40), ("refs/heads/main", "0" * 40)])
def test_a_tag_or_a_deleted_branch_is_no_job(ref, after):
    assert job_for("forgejo", "push", "d", {"ref": ref, "before": "a" * 40, "after": after}) is None


def test_a_job_of_a_later_release_is_understood():
    job = job_for("github", "issue_comment", "d", commented())
    assert restored(json.loads(json.dumps(job.stored() | {"new": 1}))) == job
