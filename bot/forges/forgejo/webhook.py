"""Forgejo's and Gitea's webhook deliveries."""

import hmac
import json
from collections.abc import Mapping
from typing import Any, Literal

from bot.forges.base import Repo
from bot.forges.forgejo.client import ForgejoRepository
from bot.forges.kind import Signer
from bot.forges.webhooks import GitHubStyleWebhook, JobFields, checked_id, is_signed


def secret_for(secret: str, kind: Literal["repository", "organisation"], id: int) -> str:
    """The secret of one webhook. Its administrators can read it, and it tells them nothing of any other."""
    return hmac.new(secret.encode(), f"forgejo {kind} {id}".encode(), "sha256").hexdigest()


class ForgejoWebhook(GitHubStyleWebhook):
    def is_sender(self, headers: Mapping[str, str]) -> bool:
        return "X-Gitea-Event" in headers or "X-Forgejo-Event" in headers

    def signer(self, headers: Mapping[str, str], body: bytes, secret: str) -> Signer | None:
        if is_signed(headers, body, secret):
            return Signer()
        try:
            repository = json.loads(body)["repository"]
            if is_signed(headers, body, secret_for(secret, "repository", checked_id(repository["id"]))):
                return Signer()
            owner = checked_id(repository["owner"]["id"])
        except (KeyError, TypeError, ValueError, RecursionError):
            return None
        return Signer(owner) if is_signed(headers, body, secret_for(secret, "organisation", owner)) else None

    def repo(self, payload: Any, id: int, name: str) -> Repo:
        return Repo("forgejo", id, name)

    def commenter(self, payload: Any) -> JobFields:
        if ForgejoRepository.is_bot(payload["comment"]["user"]):
            return None
        return {"may_push": payload["repository"]["permissions"]["push"] is True}
