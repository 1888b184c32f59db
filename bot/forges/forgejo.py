"""Forgejo and Gitea, with an account's token."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar
from urllib.parse import quote

import aiohttp

from bot.forges.base import (
    STATUS_NAME,
    CommitStatus,
    Forge,
    ForgeError,
    LineComment,
    PullRequest,
    Refused,
    Repo,
    RepoDetails,
    State,
)
from bot.forges.http import Api, Query, with_token
from bot.forges.rest import RestForge, open_pulls_of

log = logging.getLogger(__name__)

# `pull_request` stands for every pull request event. `issue_comment` would not bring comments on pull requests.
WEBHOOK_EVENTS = ("pull_request", "push")
TOKEN_SCOPES = ("write:repository", "write:issue", "read:user")

_ACTIONS_ACCOUNTS = ("forgejo-actions", "gitea-actions")
_PAGING: Query = {"limit": 50, "page": 1}
_STATES = {State.HELD: "pending", State.NEUTRAL: "warning"}


class Forgejo:
    """An instance. `in_actions`: the token may be a job's own, which belongs to no account."""

    def __init__(self, session: aiohttp.ClientSession, url: str, token: str, *, in_actions: bool = False) -> None:
        self.url, self.token = url.rstrip("/").removesuffix("/api/v1"), token
        self.api = Api(session, f"{self.url}/api/v1", with_token(token))
        self._in_actions = in_actions
        self._logins: tuple[str, ...] = ()

    async def logins(self) -> tuple[str, ...]:
        """The names under which this token's comments appear."""
        if not self._logins:
            try:
                self._logins = ((await self.api.get("/user"))["login"],)
            except Refused:
                if not self._in_actions:
                    raise
                self._logins = _ACTIONS_ACCOUNTS
        return self._logins

    def open(self, repo: Repo) -> Forge:
        return _Repository(self, repo.name)

    async def open_pulls(self) -> AsyncIterator[tuple[Repo, PullRequest]]:
        async for listed in self.api.pages("/user/repos", _PAGING):
            if listed["open_pr_counter"] and listed["permissions"]["push"] and not listed["archived"]:
                repo = Repo("forgejo", listed["id"], listed["full_name"])
                for pull in await open_pulls_of(self.api, repo.name, _PAGING):
                    yield repo, pull


class _Repository(RestForge):
    comment_limit = 65_000  # Forgejo has none; a longer comment helps nobody
    suggestions = False
    # Comments and reviews come whole unless a page is asked for, and then reviews have no link to the next.
    _whole_list: ClassVar[Query] = {}

    def __init__(self, client: Forgejo, name: str) -> None:
        super().__init__(client.api, client.url, name)
        self._client = client

    def file_url(self, repo: RepoDetails, commit: str, path: str, line: int) -> str:
        return f"{repo.web_url}/src/commit/{commit}/{quote(path)}#L{line}"

    async def token(self) -> str:
        return self._client.token

    async def is_self(self, login: str) -> bool:
        return login in await self._client.logins()

    async def merged_pull(self, commit: str) -> int | None:
        pull = await self._api.find(f"{self._path}/commits/{commit}/pull")
        return int(pull["number"]) if pull else None

    async def can_write(self, login: str, signed_claim: bool) -> bool:
        # The permission endpoint is closed to a bot that is no admin, and calls members of a write team readers.
        return signed_claim

    async def set_status(self, commit: str, status: CommitStatus) -> None:
        fields = {
            "context": STATUS_NAME,
            "state": _STATES.get(status.state, status.state),
            "description": status.line,
            "target_url": status.url or "",
        }
        async with self._unless_missing(commit):
            await self._api.send("POST", f"{self._path}/statuses/{commit}", fields, repeatable=True)

    async def add_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        async with self._unless_missing(commit):
            await super().add_review(number, commit, body, comments)

    @asynccontextmanager
    async def _unless_missing(self, commit: str) -> AsyncIterator[None]:
        """A fork's push to a closed pull request does not reach this repository, even once that is reopened.

        Whatever refers to the commit is then answered with 500, and trying again does not help.
        """
        try:
            yield
        except ForgeError as error:
            query: Query = {"stat": "false", "files": "false", "verification": "false"}
            if await self._api.find(f"{self._path}/git/commits/{commit}", query):
                raise
            log.warning("the repository lacks the commit until the next push: %s", error)

    def _placed(self, comment: LineComment) -> dict[str, Any]:
        return {"new_position": comment.last}
