"""Webhook deliveries in GitHub's format, which Forgejo copied."""

import hashlib
import hmac
import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from bot.forges.base import Repo
from bot.forges.jobs import Job, MalformedEvent, command_text
from bot.forges.kind import Signer

_PULL_ACTIONS = ("opened", "reopened", "closed", "ready_for_review", "synchronize", "synchronized")
_NAME = r"(?!\.\.?(?:/|\Z))[\w.-]+"

JobFields = dict[str, Any] | None


class GitHubStyleWebhook(ABC):
    """The method `on_<event>` returns the fields of the job that such an event asks for, or None."""

    delivery_header = "X-GitHub-Delivery"

    @abstractmethod
    def repo(self, payload: Any, id: int, name: str) -> Repo: ...

    @abstractmethod
    def commenter(self, payload: Any) -> JobFields:
        """The job's fields about a comment's author beyond the login, or None if the author is a bot."""

    def signer(self, headers: Mapping[str, str], body: bytes, secret: str) -> Signer | None:
        return Signer() if is_signed(headers, body, secret) else None

    def job_for(self, headers: Mapping[str, str], body: bytes) -> Job | None:
        try:
            event, payload = headers["X-GitHub-Event"], json.loads(body)
        except (KeyError, ValueError, RecursionError):
            raise MalformedEvent("expected JSON and the header X-GitHub-Event") from None
        try:
            read = getattr(self, f"on_{event}", None)
            if not (fields := read and read(payload)):
                return None
            listed = payload["repository"]
            repo = self.repo(payload, checked_id(listed["id"]), _checked(f"{_NAME}/{_NAME}", listed["full_name"]))
            delivery = _checked(r"[\w.:-]{1,100}", headers.get(self.delivery_header, ""))
            return Job(repo=repo, delivery=delivery, received=int(time.time()), **fields)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise MalformedEvent(f"this is no valid {event} event ({type(error).__name__}: {error})") from None

    def on_pull_request(self, payload: Any) -> JobFields:
        # The base branch is `base` on GitHub and `ref` on Forgejo, where the title says what is a draft.
        edited = payload["action"] == "edited" and {"base", "ref", "title"} & set(payload.get("changes") or ())
        if payload["action"] not in _PULL_ACTIONS and not edited:
            return None
        return {"kind": "pull", "number": checked_id(payload["pull_request"]["number"])}

    def on_issue_comment(self, payload: Any) -> JobFields:
        if not payload["issue"].get("pull_request"):
            return None
        number, comment = checked_id(payload["issue"]["number"]), payload["comment"]
        if payload["action"] == "deleted" and "<!-- placement-bot -->" in comment["body"]:
            return {"kind": "pull", "number": number, "login": str(comment["user"]["login"])[:100]}
        return self.command(payload, number)

    def command(self, payload: Any, number: int) -> JobFields:
        # Writers can edit the comments of others, so only a new comment speaks for its author.
        comment = payload["comment"]
        body = command_text(comment["body"]) if payload["action"] == "created" else ""
        if not body or (commenter := self.commenter(payload)) is None:
            return None
        fields = {"comment": checked_id(comment["id"]), "login": _checked(_NAME, comment["user"]["login"])}
        return {"kind": "comment", "number": number, "body": body, **fields, **commenter}

    def on_push(self, payload: Any) -> JobFields:
        before, after = checked_commit(payload["before"]), checked_commit(payload["after"])
        if not payload["ref"].startswith("refs/heads/") or not after:
            return None
        return {"kind": "push", "branch": payload["ref"].removeprefix("refs/heads/"), "before": before, "after": after}


def is_signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    signature, expected = headers.get("X-Hub-Signature-256", ""), hmac.new(secret.encode(), body, hashlib.sha256)
    return signature.isascii() and hmac.compare_digest(signature, f"sha256={expected.hexdigest()}")


def checked_commit(text: str) -> str:
    """The commit's id, or empty for the zeros that stand for no commit."""
    return text if _checked(r"[0-9a-f]{40}|[0-9a-f]{64}", text).strip("0") else ""


def checked_id(value: Any) -> int:
    if type(value) is not int or not 0 < value < 2**53:
        raise ValueError(f"{str(value)[:40]!r} is no id")
    return value


def _checked(pattern: str, text: str) -> str:
    """The text, which must match the pattern since it goes into URLs and commands."""
    if not re.fullmatch(pattern, text):
        raise ValueError(f"{text[:40]!r} has the wrong form")
    return text
