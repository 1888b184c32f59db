"""Forgejo's and Gitea's webhook deliveries."""

import re
from collections.abc import Mapping
from typing import Any

from bot.forges.base import Repo
from bot.forges.webhooks import GitHubStyleWebhook, JobFields

# Forgejo marks no account as a bot, so the name has to tell.
_BOT_NAME = re.compile(r"[-_.]bot$|^(?:forgejo|gitea)-actions$", re.IGNORECASE)


class ForgejoWebhook(GitHubStyleWebhook):
    def is_sender(self, headers: Mapping[str, str]) -> bool:
        return "X-Gitea-Event" in headers or "X-Forgejo-Event" in headers

    def repo(self, payload: Any, id: int, name: str) -> Repo:
        return Repo("forgejo", id, name)

    def commenter(self, payload: Any) -> JobFields:
        if _BOT_NAME.search(payload["comment"]["user"]["login"]):
            return None
        return {"may_push": payload["repository"]["permissions"]["push"] is True}
