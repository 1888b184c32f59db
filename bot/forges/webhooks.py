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
from bot.forges.jobs import Job, MalformedEvent
from bot.support import limits

_PULL_ACTIONS = ("opened", "reopened", "synchronize", "synchronized")
_MAY_HOLD_COMMAND = re.compile(r"(?:\A|[\r\n]) {0,3}/(?:placement|ok-to-test)\b", re.IGNORECASE)
_NAME = r"(?!\.\.?(?:/|\Z))[\w.-]+"
_COMMIT = r"[0-9a-f]{40}|[0-9a-f]{64}"

JobFields = dict[str, Any] | None


class GitHubStyleWebhook(ABC):
    """The method `on_<event>` returns the fields of the job that such an event asks for, or None."""

    delivery_header = "X-GitHub-Delivery"

    @abstractmethod
    def repo(self, payload: Any, id: int, name: str) -> Repo: ...

    @abstractmethod
    def commenter(self, payload: Any) -> JobFields:
        """The job's fields about a comment's author beyond the login, or None if the author is a bot."""

    def is_signed(self, headers: Mapping[str, str], body: bytes, secret: str) -> bool:
        signature, expected = headers.get("X-Hub-Signature-256", ""), hmac.new(secret.encode(), body, hashlib.sha256)
        return signature.isascii() and hmac.compare_digest(signature, f"sha256={expected.hexdigest()}")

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
        changes = payload.get("changes") or {}
        retargeted = payload["action"] == "edited" and (changes.get("base") or changes.get("ref"))
        if payload["action"] not in _PULL_ACTIONS and not retargeted:
            return None
        return {"kind": "pull", "number": checked_id(payload["pull_request"]["number"])}

    def on_issue_comment(self, payload: Any) -> JobFields:
        # Writers can edit the comments of others, so only a new comment speaks for its author.
        if payload["action"] != "created" or not payload["issue"].get("pull_request"):
            return None
        comment, body = payload["comment"], payload["comment"]["body"]
        if len(body) > limits.COMMAND_CHARACTERS:
            body = body[: limits.COMMAND_CHARACTERS].rpartition("\n")[0]
        if not _MAY_HOLD_COMMAND.search(body) or (commenter := self.commenter(payload)) is None:
            return None
        return commenter | {
            "kind": "comment",
            "number": checked_id(payload["issue"]["number"]),
            "comment": checked_id(comment["id"]),
            "login": _checked(_NAME, comment["user"]["login"]),
            "body": body.encode(errors="replace").decode().replace("\0", ""),  # what a database can store
        }

    def on_push(self, payload: Any) -> JobFields:
        before, after = _checked(_COMMIT, payload["before"]), _checked(_COMMIT, payload["after"])
        if not payload["ref"].startswith("refs/heads/") or not after.strip("0"):
            return None
        branch = payload["ref"].removeprefix("refs/heads/")
        return {"kind": "push", "branch": branch, "before": before if before.strip("0") else "", "after": after}


def checked_id(value: Any) -> int:
    if type(value) is not int or not 0 < value < 2**53:
        raise ValueError(f"{str(value)[:40]!r} is no id")
    return value


def _checked(pattern: str, text: str) -> str:
    """The text, which must match the pattern since it goes into URLs and commands."""
    if not re.fullmatch(pattern, text):
        raise ValueError(f"{text[:40]!r} has the wrong form")
    return text
