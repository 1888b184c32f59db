"""Forgejo's and Gitea's webhook deliveries."""

from collections.abc import Mapping
from typing import Any

from bot.forges.base import Repo
from bot.forges.forgejo.client import ForgejoRepository
from bot.forges.webhooks import GitHubStyleWebhook, JobFields


class ForgejoWebhook(GitHubStyleWebhook):
    def is_sender(self, headers: Mapping[str, str]) -> bool:
        return "X-Gitea-Event" in headers or "X-Forgejo-Event" in headers

    def repo(self, payload: Any, id: int, name: str) -> Repo:
        return Repo("forgejo", id, name)

    def commenter(self, payload: Any) -> JobFields:
        if ForgejoRepository.is_bot(payload["comment"]["user"]):
            return None
        return {"may_push": payload["repository"]["permissions"]["push"] is True}
