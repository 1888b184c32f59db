"""GitHub's webhook deliveries."""

from collections.abc import Mapping
from typing import Any

from bot.forges.base import STATUS_NAME, Repo
from bot.forges.webhooks import GitHubStyleWebhook, JobFields, checked_id


class GitHubWebhook(GitHubStyleWebhook):
    def is_sender(self, headers: Mapping[str, str]) -> bool:
        return True  # a delivery that no other forge recognises gets GitHub's checks and error messages

    def repo(self, payload: Any, id: int, name: str) -> Repo:
        return Repo("github", id, name, checked_id(payload["installation"]["id"]))

    def commenter(self, payload: Any) -> JobFields:
        return None if payload["comment"]["user"].get("type") == "Bot" else {}

    def on_check_run(self, payload: Any) -> JobFields:
        """The Re-run button. The run names its pull request itself, since the payload names none for a fork."""
        run = payload["check_run"]
        if payload["action"] != "rerequested" or run["name"] != STATUS_NAME or not run["external_id"]:
            return None
        return {"kind": "pull", "number": checked_id(int(run["external_id"])), "fresh": True}
