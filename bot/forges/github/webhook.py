"""GitHub's webhook deliveries."""

import re
from collections.abc import Mapping
from typing import Any

from bot.forges.base import STATUS_NAME, Repo
from bot.forges.github.repository import GitHubRepository
from bot.forges.webhooks import GitHubStyleWebhook, JobFields, checked_commit, checked_id

_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(\d+)-([0-9a-f]{40})")


class GitHubWebhook(GitHubStyleWebhook):
    def is_sender(self, headers: Mapping[str, str]) -> bool:
        return True  # a delivery that no other forge recognises gets GitHub's checks and error messages

    def repo(self, payload: Any, id: int, name: str) -> Repo:
        return Repo("github", id, name, checked_id(payload["installation"]["id"]))

    def commenter(self, payload: Any) -> JobFields:
        return None if GitHubRepository.is_bot(payload["comment"]["user"]) else {}

    def on_pull_request_review_comment(self, payload: Any) -> JobFields:
        fields, comment = self.command(payload, checked_id(payload["pull_request"]["number"])), payload["comment"]
        return fields and fields | {"thread": checked_id(comment.get("in_reply_to_id") or comment["id"])}

    def on_push(self, payload: Any) -> JobFields:
        """A merge queue's commit comes as `merge_group` too, and only that review has the acknowledgements."""
        return None if _QUEUE_BRANCH.fullmatch(payload["ref"].removeprefix("refs/heads/")) else super().on_push(payload)

    def on_check_run(self, payload: Any) -> JobFields:
        """The Re-run button. The run names its pull request itself, since the payload names none for a fork."""
        run = payload["check_run"]
        if payload["action"] != "rerequested" or run["name"] != STATUS_NAME:
            return None
        if not run["external_id"]:
            return _rerun(run["check_suite"])
        return {"kind": "pull", "number": checked_id(int(run["external_id"])), "fresh": True}

    def on_check_suite(self, payload: Any) -> JobFields:
        """The button "Re-run all checks"."""
        return _rerun(payload["check_suite"]) if payload["action"] == "rerequested" else None

    def on_merge_group(self, payload: Any) -> JobFields:
        if payload["action"] != "checks_requested":
            return None
        group = payload["merge_group"]
        return _commit(group["head_ref"].removeprefix("refs/heads/"), group["base_sha"], group["head_sha"])


def _rerun(suite: Any) -> JobFields:
    return _commit(suite["head_branch"] or "", suite["before"], suite["head_sha"]) | {"fresh": True}


def _commit(branch: str, before: str | None, after: str) -> dict[str, Any]:
    """The job that reviews a commit. A merge queue's branch is named for its pull request and its base."""
    job = {"kind": "push", "branch": branch, "after": checked_commit(after)}
    if queued := _QUEUE_BRANCH.fullmatch(branch):
        return job | {"merge_queue": checked_id(int(queued[1])), "before": queued[2]}
    return job | {"before": checked_commit(before) if before else ""}
