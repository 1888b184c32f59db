"""Forgejo and Gitea, with an account's token."""

import itertools
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar

import aiohttp

from bot.forges.actions import actions_job
from bot.forges.base import (
    STATUS_NAME,
    Comment,
    CommitStatus,
    Forge,
    ForgeError,
    Issue,
    LineComment,
    PullRequest,
    Repo,
    State,
)
from bot.forges.http import Api, Query
from bot.forges.kind import CiJob, Credentials
from bot.forges.rest import Account, RestForge
from bot.support.environment import checked_url, variable_pair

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
_BOT_NAME = re.compile(r"[-_.]bot$|^(?:forgejo|gitea)-actions$", re.IGNORECASE)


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

    async def repositories(self, *, with_pulls: bool) -> AsyncIterator[Repo]:
        async for listed in self.api.pages("/user/repos", PAGING):
            if (
                (listed["open_pr_counter"] or not with_pulls)
                and listed["permissions"]["push"]
                and not listed["archived"]
            ):
                yield Repo("forgejo", listed["id"], listed["full_name"])


class ForgejoRepository(RestForge):
    comment_limit = 65_000  # Forgejo has none; a longer comment helps nobody
    suggestions = signs_commits = False
    _files_page, _inline_comments, _paging = "src/commit", "issues", PAGING
    _whole_list: ClassVar[Query] = {}  # comments come whole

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
        # A delivery can be made up. Assignees are those with write access, and the members of teams that may read.
        return signed_claim and any(
            each["login"].lower() == login.lower() for each in await self._api.get(f"{self._path}/assignees")
        )

    async def is_protected(self, branch: str) -> bool:
        return bool((await self._branch(branch)).get("protected"))

    async def may_need_signatures(self, branch: str) -> bool:
        return False  # only an administrator can read that setting

    async def add_signed_commit(self, pull: PullRequest, files: Mapping[str, bytes], message: str) -> str:
        raise NotImplementedError("Forgejo's API cannot commit on the condition that a branch has not moved")

    async def comment(self, number: int, comment: int, inline: bool) -> Comment | None:
        found = {each.id: each for each in await self.comments(number)}
        if comment not in found:  # a reply in a thread is delivered like any comment, and listed under its review
            for review in await self._reviews(number):
                found |= {each.id: each for each in await self._listed(f"pulls/{number}/reviews/{review.id}/comments")}
        return found.get(comment)

    async def own_reviews(self, number: int) -> list[Comment]:
        return [each for each in await self._reviews(number) if await self.is_self(each.author)]

    async def own_inline_comments(self, number: int) -> list[Comment]:
        reviews = await self.own_reviews(number)
        return [each for review in reviews for each in await self._own(f"pulls/{number}/reviews/{review.id}/comments")]

    async def own_issues(self) -> list[Issue]:
        login = (await self._account.logins())[0]
        # The account of Actions is not in the database, so it cannot be searched for.
        listed = self._issues({"type": "issues"} | ({} if self._account.is_guess else {"created_by": login}))
        return [issue async for author, issue in listed if await self.is_self(author["login"])]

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

    async def _reviews(self, number: int) -> list[Comment]:
        """Everyone's reviews. No link leads to the next page, and a page lacks the pending ones, so it may be short."""
        reviews: dict[int, Comment] = {}
        for page in itertools.count(1):
            listed = await self._api.get(f"{self._path}/pulls/{number}/reviews", {**PAGING, "page": page})
            if not (new := [self._comment(each) for each in listed or () if each and each["id"] not in reviews]):
                break
            reviews |= {each.id: each for each in new}
        return list(reviews.values())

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
