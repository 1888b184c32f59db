"""Forgejo and Gitea, with an account's token."""

import logging
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar

import aiohttp

from bot.forges.actions import actions_job
from bot.forges.base import STATUS_NAME, Comment, CommitStatus, Forge, ForgeError, LineComment, Repo, State
from bot.forges.http import Api, Query
from bot.forges.kind import CiJob, Credentials
from bot.forges.rest import Account, RestForge
from bot.support.environment import checked_url, variable_pair
from bot.support.regex import regex

log = logging.getLogger(__name__)

# `pull_request` stands for every pull request event. `issue_comment` would not bring comments on pull requests.
WEBHOOK_EVENTS = ("pull_request", "push")
VARIABLES = ("PLACEMENT_FORGEJO_URL", "PLACEMENT_FORGEJO_TOKEN")
TOKEN_SCOPES = ("write:repository", "write:issue", "read:user")

_ACTIONS_ACCOUNTS = ("forgejo-actions", "gitea-actions")
PAGING: Query = {"limit": 50, "page": 1}
# Not "warning" for NEUTRAL: that blocks a required status on Forgejo and on most versions of Gitea.
_STATES = {State.HELD: "pending", State.NEUTRAL: "success", State.CANCELLED: "error"}
# Forgejo marks no account as a bot, so the name has to tell.
_BOT_NAME = regex(r"[-_.]bot$|^(?:forgejo|gitea)-actions$", re.IGNORECASE)


def read_credentials(environment: Mapping[str, str]) -> Credentials | None:
    url, token = variable_pair(*VARIABLES, environment)
    return Credentials(checked_url(VARIABLES[0], url), token) if url else None


def ci_job(session: aiohttp.ClientSession) -> CiJob | None:
    def connect(url: str, token: str, name: str) -> Forge:
        return Forgejo(session, Credentials(url, token), in_actions=True).open(Repo("forgejo", 0, name))

    return actions_job(connect) if os.environ.get("GITHUB_API_URL", "").rstrip("/").endswith("/api/v1") else None


class Forgejo:
    """A Forgejo or Gitea instance. With `in_actions` the token may be a job's own, which belongs to no account."""

    def __init__(self, session: aiohttp.ClientSession, account: Credentials, *, in_actions: bool = False) -> None:
        self.url = account.url.rstrip("/").removesuffix("/api/v1")
        self.api = Api(session, f"{self.url}/api/v1", account.secret)
        self.account = Account(self.api, if_refused=_ACTIONS_ACCOUNTS if in_actions else ())

    def open(self, repo: Repo) -> Forge:
        return ForgejoRepository(self.api, self.url, repo.name, self.account)

    async def repositories(self) -> AsyncIterator[Repo]:
        async for listed in self.api.pages("/user/repos", PAGING):
            if listed["open_pr_counter"] and listed["permissions"]["push"] and not listed["archived"]:
                yield Repo("forgejo", listed["id"], listed["full_name"])


class ForgejoRepository(RestForge):
    comment_limit = 65_000  # Forgejo has none; a longer comment helps nobody
    suggestions = False
    _files_page, _inline_comments, _paging = "src/commit", "issues", PAGING
    # Comments and reviews come whole unless a page is asked for, and then reviews have no link to the next.
    _whole_list: ClassVar[Query] = {}

    @staticmethod
    def is_bot(user: Any) -> bool:
        return bool(_BOT_NAME.search(user["login"]))

    async def merged_pull(self, commit: str) -> int | None:
        pull = await self._api.find(f"{self._path}/commits/{commit}/pull")
        return int(pull["number"]) if pull else None

    async def can_write(self, login: str, signed_claim: bool | None) -> bool | None:
        # The permission endpoint is closed to a bot that is no admin, and calls members of a write team readers.
        if signed_claim is None and (await self.details()).name.lower().startswith(f"{login.lower()}/"):
            return True
        return signed_claim

    async def own_inline_comments(self, number: int) -> list[Comment]:
        reviews = await self.own_reviews(number)
        return [each for review in reviews for each in await self._own(f"pulls/{number}/reviews/{review.id}/comments")]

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
        """Ignore a failure that comes from the repository lacking the commit.

        A fork's push to a closed pull request never arrives, even on reopening, and calls about it then get a 500.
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

    def _position(self, comment: Any) -> dict[str, Any]:
        return {"path": comment["path"], "first": comment["position"], "last": comment["position"]}
