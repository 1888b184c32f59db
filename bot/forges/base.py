"""The calls that the bot makes to a forge, and the values that they take and return."""

from collections.abc import AsyncIterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from bot.model.review import Location, Severity
from bot.support.errors import UserError

STATUS_NAME = "placement"


class ForgeError(UserError):
    """A call to the forge failed. The message never holds a token."""


class ForgeDown(ForgeError):
    """The forge is down or rate-limits the bot. The job is tried again later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(ForgeError):
    """The forge answered with a 4xx status. Trying again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Repo(NamedTuple):
    forge: str  # its name in the registry
    id: int
    name: str  # owner/name
    installation: int | None = None  # of the GitHub App

    @property
    def key(self) -> str:
        """The repository's key in the database and on disk. A rename does not change it."""
        return f"{self.forge}-{self.id}"


class RepoDetails(NamedTuple):
    id: int
    name: str
    size: int  # bytes
    web_url: str
    urls: tuple[str, ...]  # the addresses by which manifests may name it
    object_format: str = "sha1"
    owner: int = 0  # the id of its organisation or user
    default_branch: str = ""


class PullRequest(NamedTuple):
    repo: RepoDetails
    number: int
    open: bool
    author: str
    base_branch: str
    base: str  # some recent commit of the base branch: neither the merge base nor reliably the tip
    head: str
    from_fork: bool
    head_repo: str | None  # None: the fork was deleted
    head_branch: str
    draft: bool
    updated: int  # seconds since the epoch; a new comment counts


class Comment(NamedTuple):
    id: int
    body: str
    url: str
    author: str
    by_bot: bool  # this bot or any other
    created: int  # seconds since the epoch
    edited: bool
    # An inline comment.
    thread: int = 0  # the comment to reply to, where the forge takes replies
    path: str = ""
    first: int = 0  # 0: its lines have changed since
    last: int = 0


class Issue(NamedTuple):
    number: int
    open: bool
    body: str


class LineComment(NamedTuple):
    path: str
    first: int
    last: int
    body: str


class State(StrEnum):
    """From best to worst. Only the first two let a pull request merge."""

    SUCCESS = "success"
    NEUTRAL = "neutral"  # something was not checked
    PENDING = "pending"
    HELD = "held"
    CANCELLED = "cancelled"
    ERROR = "error"
    FAILURE = "failure"


class Annotation(NamedTuple):
    location: Location
    severity: Severity
    title: str
    message: str


class CommitStatus(NamedTuple):
    state: State
    line: str
    url: str | None = None
    details: str = ""  # Markdown; it and the annotations show where the forge has check runs
    annotations: tuple[Annotation, ...] = ()
    pull: int | None = None


class Forge(Protocol):
    """One repository on a forge, as the bot's account sees it."""

    comment_limit: int
    suggestions: bool
    signs_commits: bool  # whether it has `add_signed_commit`

    def clone_url(self, name: str) -> str: ...

    def file_url(self, repo: RepoDetails, commit: str, path: str, line: int) -> str: ...

    async def token(self) -> str: ...

    def forget_token(self) -> None:
        """Use a new token from now on. An earlier one lacks the permissions that were accepted since."""

    async def is_self(self, login: str) -> bool: ...

    async def details(self) -> RepoDetails: ...

    async def read_file(self, path: str, ref: str | None) -> bytes | None:
        """The file at that commit or branch, or else on the default branch."""

    async def pull(self, number: int) -> PullRequest: ...

    async def open_pulls(self) -> list[PullRequest]: ...

    async def merged_pull(self, commit: str) -> int | None: ...

    async def tip_of(self, branch: str) -> str | None:
        """The branch's commit, or None if there is no such branch."""

    async def is_protected(self, branch: str) -> bool:
        """Whether a rule may keep someone with write access from pushing to the branch."""

    async def may_need_signatures(self, branch: str) -> bool:
        """Whether an unsigned commit may block a merge into the branch."""

    async def add_signed_commit(self, pull: PullRequest, files: Mapping[str, bytes], message: str) -> str:
        """Commit the files, none of them executable, on top of the head. Raises Refused if the branch has moved."""

    async def can_write(self, login: str, signed_claim: bool | None) -> bool | None:
        """Whether the user may push, or None if the forge does not tell. `signed_claim` is what a webhook said."""

    async def comments(self, number: int) -> list[Comment]:
        """Everyone's comments, wherever the forge lets them be commands."""

    async def comment(self, number: int, comment: int, inline: bool) -> Comment | None:
        """The comment as it is now, or None if that pull request has no such comment."""

    async def own_comments(self, number: int) -> list[Comment]:
        """The bot's comments in the conversation."""

    async def own_inline_comments(self, number: int) -> list[Comment]: ...

    async def add_comment(self, number: int, body: str, thread: int = 0) -> Comment: ...

    async def edit_comment(self, comment: int, body: str, inline: bool = False) -> None: ...

    async def delete_comment(self, comment: int) -> None: ...

    async def react(self, comment: int, reaction: str, inline: bool = False) -> None: ...

    async def own_reviews(self, number: int) -> list[Comment]: ...

    async def add_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None: ...

    async def set_status(self, commit: str, status: CommitStatus) -> None: ...

    async def own_issues(self) -> list[Issue]:
        """The issues that the bot opened, closed ones too."""

    async def add_issue(self, title: str, body: str) -> None: ...

    async def edit_issue(self, issue: Issue) -> None: ...


class ForgeClient(Protocol):
    """A connection to a forge with the bot's credentials."""

    def open(self, repo: Repo) -> Forge: ...

    def repositories(self, *, with_pulls: bool) -> AsyncIterator[Repo]:
        """The repositories that the bot may review. `with_pulls` leaves out some that have no open pull request."""
