"""What each operation does. It gives the fields that matter; the description supplies the rest."""

import base64
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.support.github.state import SLUG, new_id, now, user

OPERATIONS = {}


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Call:
    github: object
    names: dict
    query: dict
    body: object
    token: object = None
    repo: object = None

    @property
    def pull(self):
        return _found(self.repo.pulls.get(int(self.names.get("pull_number") or self.names["issue_number"])))

    def comment(self, kind):
        comments = {str(each["id"]): each for pull in self.repo.pulls.values() for each in getattr(pull, kind)}
        return _found(comments.get(self.names["comment_id"]))


def operation(name, permission=None):
    def register(function):
        OPERATIONS[name], function.permission = function, permission
        return function

    return register


def _found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def _text(body):
    if len(body) > 65_536:
        raise Refusal(422, "Body is too long (maximum is 65536 characters)")
    return body


def new_comment(repo, pull, login, body, **position):
    """A comment in the conversation, or an inline one if it has a position."""
    number, pull.updated = new_id(), now()
    url = f"{repo.url}/pull/{pull.number}#issuecomment-{number}"
    comment = {"id": number, "user": user(login), "body": _text(body), "html_url": url, "reacted": [], **position}
    (pull.inline if position else pull.comments).append(comment)
    comment |= {"created_at": pull.updated, "updated_at": pull.updated}
    return comment


def reply_to(repo, pull, login, body, thread):
    top = _found(next((each for each in pull.inline if each["id"] == thread and "in_reply_to_id" not in each), None))
    return new_comment(repo, pull, login, body, path=top["path"], line=top["line"], in_reply_to_id=thread)


@operation("apps/get-authenticated")
def app(call):
    github, manifest = call.github, call.github.manifest
    names = {"slug": SLUG, "name": manifest.get("name", SLUG), "html_url": f"{github.url}/github-apps/{SLUG}"}
    grants = {"permissions": manifest["default_permissions"], "events": manifest["default_events"]}
    return 200, {"id": int(github.app_id), "installations_count": len(github.installations), **names, **grants}


@operation("apps/create-from-manifest")
def conversion(call):
    github = call.github
    github.codes.remove(_found(call.names["code"] if call.names["code"] in github.codes else None))
    return 201, app(call)[1] | {"pem": github.private_key, "webhook_secret": github.webhook_secret}


@operation("apps/get-webhook-config-for-app")
def webhook(call):
    return 200, {"url": call.github.webhook_url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}


@operation("apps/list-installations")
def installations(call):
    grants = {"permissions": call.github.manifest["default_permissions"]}
    return 200, [{"id": each, "account": None, **grants} for each in call.github.installations]


@operation("apps/create-installation-access-token")
def access_token(call):
    _found(int(call.names["installation_id"]) in call.github.installations or None)
    token = call.github.new_token(f"{SLUG}[bot]", (call.body or {}).get("repository_ids"))
    expiry = datetime.fromtimestamp(call.github.tokens[token].expiry, UTC)
    return 201, {"token": token, "expires_at": expiry.strftime("%Y-%m-%dT%H:%M:%SZ")}


@operation("apps/list-repos-accessible-to-installation")
def repositories(call):
    reached = [each.fields() for each in list(call.github.repositories.values()) if call.token.reaches(each)]
    return 200, {"total_count": len(reached), "repositories": reached}


@operation("users/get-authenticated")
def authenticated(call):
    raise Refusal(403, "Resource not accessible by integration")


@operation("repos/get", "metadata:read")
def repository(call):
    return 200, call.repo.fields()


@operation("repos/get-content", "contents:read")
def content(call):
    data = _found(call.repo.git("cat-file", "blob", f"{call.query.get('ref', 'main')}:{call.names['path']}"))
    return 200, {"type": "file", "encoding": "base64", "content": base64.encodebytes(data).decode()}


@operation("repos/get-collaborator-permission-level", "metadata:read")
def permission(call):
    return 200, {"permission": call.repo.permissions.get(call.names["username"], "none")}


@operation("repos/list-pull-requests-associated-with-commit", "pull_requests:read")
def pulls_of_commit(call):
    merged = [each for each in call.repo.pulls.values() if each.merge_commit == call.names["commit_sha"]]
    return 200, [call.repo.pull_fields(each) for each in merged]


@operation("pulls/get", "pull_requests:read")
def pull(call):
    return 200, call.repo.pull_fields(call.pull)


@operation("pulls/list", "pull_requests:read")
def pulls(call):
    return 200, [call.repo.pull_fields(each) for each in call.repo.pulls.values() if each.state == call.query["state"]]


@operation("pulls/list-reviews", "pull_requests:read")
def reviews(call):
    return 200, call.pull.reviews


@operation("pulls/create-review", "pull_requests:write")
def create_review(call):
    for each in call.body["comments"]:
        diff = call.repo.git("diff", f"{call.pull.base}...{call.body['commit_id']}", "--", each["path"]).decode()
        hunks = [(int(start), int(size or 1)) for start, size in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", diff)]
        first = each.get("start_line", each["line"])
        inside = any(start <= first and each["line"] < start + size for start, size in hunks)
        if not inside or each.get("start_line", 0) >= each["line"]:
            raise Refusal(422, "Line could not be resolved")
        _text(each["body"])
    for each in call.body["comments"]:
        new_comment(call.repo, call.pull, call.token.login, **each)
    call.pull.reviews.append({"id": new_id(), "user": user(call.token.login), "state": "COMMENTED", **call.body})
    return 200, call.pull.reviews[-1]


@operation("checks/create", "checks:write")
def create_run(call):
    if call.repo.git("cat-file", "-e", call.body["head_sha"]) is None:
        raise Refusal(422, f"No commit found for SHA: {call.body['head_sha']}")
    owner = {"slug": call.token.login.removesuffix("[bot]")}
    call.repo.check_runs.append({"id": new_id(), "app": owner, "conclusion": None, **call.body})
    return 201, call.repo.check_runs[-1]


@operation("checks/update", "checks:write")
def update_run(call):
    run = _found(next((each for each in call.repo.check_runs if str(each["id"]) == call.names["check_run_id"]), None))
    if f"{run['app']['slug']}[bot]" != call.token.login:
        raise Refusal(403, "Invalid app_id - check run can only be modified by the GitHub App that created it")
    run.update(call.body)
    return 200, run


@operation("checks/list-for-ref", "checks:read")
def runs(call):
    wanted = (call.names["ref"], call.query["check_name"], call.query["status"])
    found = [each for each in call.repo.check_runs if (each["head_sha"], each["name"], each["status"]) == wanted]
    return 200, {"total_count": len(found), "check_runs": found}


@operation("issues/list-for-repo", "issues:read")
def issues(call):
    pulls = [
        {
            "number": each.number,
            "user": user(each.author),
            "state": each.state,
            "labels": [],
            "pull_request": {"url": ""},
        }
        for each in call.repo.pulls.values()
    ]
    return 200, [
        each
        for each in call.repo.issues + pulls
        if call.query.get("state", "open") in ("all", each["state"])
        and call.query.get("creator") in (None, each["user"]["login"])
        and call.query.get("labels") in (None, *each["labels"])
    ]


@operation("issues/create", "issues:write")
def create_issue(call):
    _text(call.body["body"])
    issue = {"number": new_id(), "user": user(call.token.login), "state": "open", "labels": [], **call.body}
    call.repo.issues.append(issue)
    return 201, issue


@operation("issues/update", "issues:write")
def update_issue(call):
    _text(call.body["body"])
    issue = _found(next((each for each in call.repo.issues if str(each["number"]) == call.names["issue_number"]), None))
    issue.update(call.body)
    return 200, issue


@operation("issues/list-comments", "pull_requests:read")
def comments(call):
    return 200, call.pull.comments


@operation("issues/create-comment", "pull_requests:write")
def create_comment(call):
    return 201, new_comment(call.repo, call.pull, call.token.login, call.body["body"])


@operation("issues/update-comment", "pull_requests:write")
def update_comment(call):
    call.comment("comments")["body"] = _text(call.body["body"])
    return 200, call.comment("comments")


@operation("issues/delete-comment", "pull_requests:write")
def delete_comment(call):
    gone = call.comment("comments")
    for each in call.repo.pulls.values():
        each.comments[:] = [comment for comment in each.comments if comment is not gone]
    return 204, None


@operation("reactions/create-for-issue-comment", "pull_requests:write")
def react(call):
    call.comment("comments")["reacted"].append(call.body["content"])
    return 201, call.body


@operation("reactions/create-for-pull-request-review-comment", "pull_requests:write")
def react_inline(call):
    call.comment("inline")["reacted"].append(call.body["content"])
    return 201, call.body


@operation("pulls/list-review-comments", "pull_requests:read")
def inline_comments(call):
    return 200, call.pull.inline


@operation("pulls/update-review-comment", "pull_requests:write")
def update_inline(call):
    call.comment("inline")["body"] = _text(call.body["body"])
    return 200, call.comment("inline")


@operation("pulls/create-reply-for-review-comment", "pull_requests:write")
def reply(call):
    return 201, reply_to(call.repo, call.pull, call.token.login, call.body["body"], int(call.names["comment_id"]))


@operation("repos/get-branch", "contents:read")
def branch(call):
    name = call.names["branch"]
    _found(call.repo.git("rev-parse", "--verify", f"refs/heads/{name}"))
    classic, commit = name in call.repo.protected, {"sha": call.repo.commit(f"refs/heads/{name}")}
    protection = {"protected": classic or name in call.repo.rules, "protection": {"enabled": classic}}
    return 200, {"name": name, "commit": commit, **protection}


@operation("repos/get-branch-rules", "metadata:read")
def branch_rules(call):
    return 200, [{"type": each} for each in call.repo.rules.get(call.names["branch"], ())]
