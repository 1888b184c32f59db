"""The work that a forge's event asks for. Queued jobs outlive releases, so only add fields, with defaults."""

import re
from typing import Any, Literal, NamedTuple

from bot.forges.base import Repo
from bot.support import limits
from bot.support.cache import digest

_MAY_HOLD_COMMAND = re.compile(r"(?:\A|[\r\n])[ \u00a0\u2007\u202f]{0,3}(?:/p|/ok-to-test|@\w)", re.IGNORECASE)


class MalformedEvent(Exception):
    """A delivery lacks what its event must have."""


class Job(NamedTuple):
    """What a delivery claims. Whoever knows a webhook's secret can make one up, so the work asks the forge again."""

    kind: Literal["pull", "comment", "push", "watch"]
    repo: Repo
    delivery: str
    received: int  # seconds since the epoch
    attempt: int = 0
    number: int = 0  # of the pull request
    fresh: bool = False  # review again, without caches
    # A comment.
    comment: int = 0
    login: str = ""  # in a pull job: the author of a summary that was deleted
    body: str = ""
    may_push: bool = False  # what the signed payload says of its sender
    # A push.
    branch: str = ""
    before: str = ""
    after: str = ""
    merge_queue: int = 0  # the pull request for which a merge queue made the commit
    # More on a comment.
    thread: int = 0  # the inline comment that a reply goes under
    missed: bool = False  # found through the API, so no signed payload vouches for it
    owner: int = 0  # the organisation whose secret signed the delivery; it must own the repository

    @property
    def id(self) -> str:
        """The job's id, which a redelivery shares. Forgejo gives that a new delivery id, so it is a last resort."""
        event = {
            "pull": f"{self.number}:{self.delivery}",
            "comment": str(self.comment),
            "watch": f"{self.number}:{self.delivery}",
            "push": self.delivery if self.fresh or self.merge_queue else f"{self.branch}:{self.before}:{self.after}",
        }
        # A made-up delivery must not take the id of the true one, which would then be dropped as a duplicate.
        claims = self.owner, self.number, self.login, self.body, self.may_push, self.thread
        return f"{self.repo.key}:{self.kind}:{event[self.kind]}:{self.attempt}:{digest(repr(claims))[:16]}"

    @property
    def may_retry_fault(self) -> bool:
        """Whether the job is tried again if the bot's machine fails now."""
        return self.attempt < limits.FAULT_RETRIES

    def stored(self) -> dict[str, Any]:
        return self._asdict() | {"repo": self.repo._asdict()}


def command_text(body: str) -> str:
    """As much of a comment as is searched for commands, fit to store. Empty if no line could be a command."""
    if len(body) > limits.COMMAND_CHARACTERS:
        body = body[: limits.COMMAND_CHARACTERS].rpartition("\n")[0]
    return body.encode(errors="replace").decode().replace("\0", "") if _MAY_HOLD_COMMAND.search(body) else ""


def id_prefix(repo: Repo, kind: str, number: int) -> str:
    """The start of the id of every job for that pull request or comment."""
    return f"{repo.key}:{kind}:{number}:"


def restored(fields: dict[str, Any]) -> Job:
    """A job from its stored form, without fields that a later release added: during an upgrade, both run."""
    repo = Repo(**{name: value for name, value in fields["repo"].items() if name in Repo._fields})
    return Job(**{name: value for name, value in fields.items() if name in Job._fields})._replace(repo=repo)
