"""The API calls that are the same on GitHub and Forgejo."""

import base64
import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar
from urllib.parse import quote

from bot.forges.base import Comment, LineComment, PullRequest, Refused, RepoDetails
from bot.forges.http import Api, Query

log = logging.getLogger(__name__)


class Account:
    """The account that the bot's comments appear under. `path` is where the API names it."""

    def __init__(self, api: Api, path: str = "/user", if_refused: tuple[str, ...] = ()) -> None:
        self._api, self._path, self._if_refused = api, path, if_refused
        self._logins: tuple[str, ...] = ()

    async def logins(self) -> tuple[str, ...]:
        if not self._logins:
            try:
                found = await self._api.get(self._path)
                self._logins = (found.get("login") or f"{found['slug']}[bot]",)
            except Refused:  # as for a CI job's token, which belongs to no user
                if not self._if_refused:
                    raise
                self._logins = self._if_refused
        return self._logins


class RestForge(ABC):
    _whole_list: ClassVar[Query]  # the query for listing all comments or reviews
    _files_page: str  # the part of a file's URL between the repository and the commit

    def __init__(self, api: Api, web_url: str, name: str, account: Account) -> None:
        self._api, self._web_url, self._path, self._account = api, web_url, f"/repos/{name}", account

    @abstractmethod
    def _placed(self, comment: LineComment) -> dict[str, Any]:
        """The fields that put a review comment on its lines."""

    def clone_url(self, name: str) -> str:
        # Never an address from a payload: the token goes with it.
        return f"{self._web_url}/{name}.git"

    def file_url(self, repo: RepoDetails, commit: str, path: str, line: int) -> str:
        return f"{repo.web_url}/{self._files_page}/{commit}/{quote(path)}#L{line}"

    async def token(self) -> str:
        return await self._api.token()

    async def is_self(self, login: str) -> bool:
        return login in await self._account.logins()

    async def details(self) -> RepoDetails:
        return _details(await self._api.get(self._path))

    async def read_file(self, path: str, ref: str) -> bytes | None:
        found = await self._api.find(f"{self._path}/contents/{path}", {"ref": ref})
        return base64.b64decode(found.get("content") or "") if isinstance(found, dict) else None

    async def pull(self, number: int) -> PullRequest:
        return _pull(await self._api.get(f"{self._path}/pulls/{number}"))

    async def own_comments(self, number: int) -> list[Comment]:
        return await self._own(f"{self._path}/issues/{number}/comments")

    async def add_comment(self, number: int, body: str) -> Comment:
        return _comment(await self._api.send("POST", f"{self._path}/issues/{number}/comments", {"body": body}))

    async def edit_comment(self, comment: int, body: str) -> None:
        await self._api.send("PATCH", f"{self._path}/issues/comments/{comment}", {"body": body}, repeatable=True)

    async def delete_comment(self, comment: int) -> None:
        await self._api.send("DELETE", f"{self._path}/issues/comments/{comment}")

    async def react(self, comment: int, reaction: str) -> None:
        path = f"{self._path}/issues/comments/{comment}/reactions"
        await self._api.send("POST", path, {"content": reaction}, repeatable=True)

    async def own_reviews(self, number: int) -> list[Comment]:
        return await self._own(f"{self._path}/pulls/{number}/reviews")

    async def add_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        placed = [{"path": each.path, "body": each.body, **self._placed(each)} for each in comments]
        review = {"event": "COMMENT", "commit_id": commit, "body": body, "comments": placed}
        await self._api.send("POST", f"{self._path}/pulls/{number}/reviews", review)

    async def _own(self, path: str) -> list[Comment]:
        listed = self._api.pages(path, self._whole_list)
        return [_comment(each) async for each in listed if await self.is_self(_login(each))]


async def open_pulls_of(api: Api, name: str, paging: Query) -> list[PullRequest]:
    """A repository's open pull requests. A refusal counts as none, so that other repositories are still listed."""
    try:
        return [_pull(each) async for each in api.pages(f"/repos/{name}/pulls", {"state": "open", **paging})]
    except Refused as refusal:
        log.warning("cannot list pull requests: %s", refusal)
        return []


def _details(repo: Any) -> RepoDetails:
    urls = tuple(repo[key] for key in ("html_url", "clone_url", "ssh_url") if repo.get(key))
    return RepoDetails(repo["id"], repo["full_name"], repo.get("size", 0) * 1024, repo["html_url"], urls)


def _pull(pull: Any) -> PullRequest:
    base, head = pull["base"], pull["head"]
    source = head.get("repo") or {}
    return PullRequest(
        repo=_details(base["repo"]),
        number=pull["number"],
        open=pull["state"] == "open",
        author=_login(pull),
        base_branch=base["ref"],
        base=base["sha"],
        head=head["sha"],
        # Forgejo's AGit flow lets any reader open a pull request that has no fork, and no branch either.
        from_fork=source.get("id") != base["repo"]["id"] or pull.get("flow") == 1 or head.get("label") == "",
        head_repo=source.get("full_name"),
    )


def _comment(comment: Any) -> Comment:
    return Comment(comment["id"], comment["body"] or "", comment["html_url"])


def _login(item: Any) -> str:
    return str((item.get("user") or {}).get("login", ""))
