"""The work that a forge's event asks for. Queued jobs outlive releases, so only add fields, with defaults."""

from typing import Any, Literal, NamedTuple

from bot.forges.base import Repo


class MalformedEvent(Exception):
    """A delivery lacks what its event must have."""


class Job(NamedTuple):
    kind: Literal["pull", "comment", "push"]
    repo: Repo
    delivery: str
    received: int  # seconds since the epoch
    attempt: int = 0
    number: int = 0  # of the pull request
    fresh: bool = False  # review again, without caches
    # A comment.
    comment: int = 0
    login: str = ""
    body: str = ""
    may_push: bool = False  # what the signed payload says of its sender
    # A push.
    branch: str = ""
    before: str = ""
    after: str = ""

    @property
    def id(self) -> str:
        """The job's id, which a redelivery shares. Forgejo gives that a new delivery id, so it is a last resort."""
        event = {
            "pull": f"{self.number}:{self.delivery}",
            "comment": str(self.comment),
            "push": f"{self.branch}:{self.before}:{self.after}",
        }
        return f"{self.repo.key}:{self.kind}:{event[self.kind]}:{self.attempt}"

    def stored(self) -> dict[str, Any]:
        return self._asdict() | {"repo": self.repo._asdict()}


def id_prefix(repo: Repo, number: int) -> str:
    """The start of the id of every job that reviews the pull request."""
    return f"{repo.key}:pull:{number}:"


def restored(fields: dict[str, Any]) -> Job:
    """A job from its stored form, without fields that a later release added: during an upgrade, both run."""
    repo = Repo(**{name: value for name, value in fields["repo"].items() if name in Repo._fields})
    return Job(**{name: value for name, value in fields.items() if name in Job._fields})._replace(repo=repo)
