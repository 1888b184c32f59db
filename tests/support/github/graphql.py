"""The one GraphQL mutation that the bot uses. OpenAPI does not describe it, so its input is written here."""

import base64
import os
import re

from jsonschema import Draft4Validator

from tests.support.github.openapi import Violation


def _object(required, optional=None):
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


_TEXT = {"type": "string"}
# `CreateCommitOnBranchInput`, as in npm's @octokit/graphql-schema 16.0.0.
_INPUT = _object(
    {
        "branch": _object({"repositoryNameWithOwner": _TEXT, "branchName": _TEXT}),
        "expectedHeadOid": _TEXT,
        "message": _object({"headline": _TEXT}, {"body": _TEXT}),
        "fileChanges": _object({"additions": {"type": "array", "items": _object({"path": _TEXT, "contents": _TEXT})}}),
    }
)
_QUERY = "mutation($input:CreateCommitOnBranchInput!){createCommitOnBranch(input:$input){commit{oid}}}"


def checked_input(body):
    if re.sub(r"\s", "", body["query"]) != _QUERY:
        raise Violation(f"the fake does not know the query {body['query']}")
    for error in Draft4Validator(_INPUT).iter_errors(body["variables"]["input"]):
        raise Violation(error.message)
    return body["variables"]["input"]


def create_commit_on_branch(github, token, repo, commit):
    """Errors come with the status 200. Every file is written without the executable bit, as on GitHub."""
    ref, parent = f"refs/heads/{commit['branch']['branchName']}", commit["expectedHeadOid"]
    if not github.permits(token, "contents:write"):
        return _error("FORBIDDEN", "Resource not accessible by integration")
    identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.invalid", "-c", "commit.gpgSign=false"]

    def git(*words, data=b""):
        env = os.environ | {"GIT_INDEX_FILE": str(repo.path / "graphql-index")}
        return repo.git(*identity, *words, input=data, env=env).decode().strip()

    git("read-tree", parent)
    for each in commit["fileChanges"]["additions"]:
        blob = git("hash-object", "-w", "--stdin", data=base64.b64decode(each["contents"], validate=True))
        git("update-index", "--add", "--cacheinfo", "100644", blob, each["path"])
    made = git("commit-tree", git("write-tree"), "-p", parent, data="\n\n".join(commit["message"].values()).encode())
    if repo.git("update-ref", ref, made, parent) is None:
        return _error("STALE_DATA", f'Expected branch to point to "{parent}" but it did not.')
    repo.signed.add(made)
    return {"data": {"createCommitOnBranch": {"commit": {"oid": made}}}}


def _error(kind, message):
    return {"data": {"createCommitOnBranch": None}, "errors": [{"type": kind, "message": message}]}
