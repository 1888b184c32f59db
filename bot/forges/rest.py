"""The API calls that are the same on GitHub and Forgejo."""

import base64
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar
from urllib.parse import quote

from bot.forges.base import Comment, Issue, LineComment, PullRequest, Refused, RepoDetails
from bot.forges.http import Api, Query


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

    @property
    def is_guess(self) -> bool:
        return self._logins is self._if_refused

    def learn(self, login: str) -> None:
        """Replace the guess for a token that the API will not name, once a write has shown whose it is."""
        if self._if_refused:
            self._logins = (login,)


class RestForge(ABC):
    _whole_list: ClassVar[Query]  # the query for listing all comments
    _paging: ClassVar[Query]
    _inline_comments: str  # the part of an inline comment's path that differs from a conversation comment's
    _files_page: str  # the part of a file's URL between the repository and the commit

    def __init__(self, api: Api, web_url: str, name: str, account: Account) -> None:
        self._api, self._web_url, self._path, self._account = api, web_url, f"/repos/{name}", account

    @staticmethod
    @abstractmethod
    def is_bot(user: Any) -> bool: ...

    @abstractmethod
    def _position(self, comment: Any) -> dict[str, Any]:
        """The fields of a `Comment` that say where an inline comment stands."""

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

    def forget_token(self) -> None:
        self._api.forget_token()

    async def is_self(self, login: str) -> bool:
        return login.lower() in map(str.lower, await self._account.logins())

    async def details(self) -> RepoDetails:
        return self._follow(_details(await self._api.get(self._path)))

    async def read_file(self, path: str, ref: str | None) -> bytes | None:
        found = await self._api.find(f"{self._path}/contents/{path}", {"ref": ref} if ref else None)
        return base64.b64decode(found.get("content") or "") if isinstance(found, dict) else None

    async def pull(self, number: int) -> PullRequest:
        pull = _pull(await self._api.get(f"{self._path}/pulls/{number}"))
        self._follow(pull.repo)
        return pull

    async def open_pulls(self) -> list[PullRequest]:
        return [_pull(each) async for each in self._api.pages(f"{self._path}/pulls", {"state": "open", **self._paging})]

    async def tip_of(self, branch: str) -> str | None:
        commit = (await self._branch(branch)).get("commit", {})
        return commit.get("sha") or commit.get("id") or None

    async def comments(self, number: int) -> list[Comment]:
        return await self._listed(f"issues/{number}/comments")

    async def own_comments(self, number: int) -> list[Comment]:
        return await self._own(f"issues/{number}/comments")

    async def add_comment(self, number: int, body: str, thread: int = 0) -> Comment:
        path = f"pulls/{number}/comments/{thread}/replies" if thread else f"issues/{number}/comments"
        return self._comment(await self._api.send("POST", f"{self._path}/{path}", {"body": body}))

    async def edit_comment(self, comment: int, body: str, inline: bool = False) -> None:
        await self._api.send("PATCH", self._comment_path(comment, inline), {"body": body}, repeatable=True)

    async def delete_comment(self, comment: int) -> None:
        await self._api.send("DELETE", self._comment_path(comment, False))

    async def react(self, comment: int, reaction: str, inline: bool = False) -> None:
        path = f"{self._comment_path(comment, inline)}/reactions"
        await self._api.send("POST", path, {"content": reaction}, repeatable=True)

    async def add_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None:
        placed = [{"path": each.path, "body": each.body, **self._placed(each)} for each in comments]
        review = {"event": "COMMENT", "commit_id": commit, "body": body, "comments": placed}
        await self._api.send("POST", f"{self._path}/pulls/{number}/reviews", review)

    async def add_issue(self, title: str, body: str) -> None:
        await self._api.send("POST", f"{self._path}/issues", {"title": title, "body": body})

    async def edit_issue(self, issue: Issue) -> None:
        fields = {"body": issue.body, "state": "open" if issue.open else "closed"}
        await self._api.send("PATCH", f"{self._path}/issues/{issue.number}", fields, repeatable=True)

    async def _issues(self, query: Query) -> AsyncIterator[tuple[Any, Issue]]:
        """Each issue, and its author's account. GitHub lists pull requests among them."""
        async for each in self._api.pages(f"{self._path}/issues", {"state": "all", **self._paging, **query}):
            if each.get("user") and not each.get("pull_request"):
                yield each["user"], Issue(each["number"], each["state"] == "open", each["body"] or "")

    async def _branch(self, name: str) -> Mapping[str, Any]:
        return await self._api.find(f"{self._path}/branches/{quote(name)}") or {}

    def _follow(self, repo: RepoDetails) -> RepoDetails:
        """Use the repository's present name from now on. After a rename, the old one serves only reads."""
        self._path = f"/repos/{repo.name}"
        return repo

    def _comment_path(self, comment: int, inline: bool) -> str:
        return f"{self._path}/{self._inline_comments if inline else 'issues'}/comments/{comment}"

    async def _listed(self, path: str) -> list[Comment]:
        return [self._comment(each) async for each in self._api.pages(f"{self._path}/{path}", self._whole_list)]

    async def _own(self, path: str) -> list[Comment]:
        return [each for each in await self._listed(path) if await self.is_self(each.author)]

    def _comment(self, comment: Any) -> Comment:
        created, updated = comment.get("created_at"), comment.get("updated_at")
        return Comment(
            id=comment["id"],
            body=comment["body"] or "",
            url=comment["html_url"],
            author=_login(comment),
            by_bot=not comment.get("user") or self.is_bot(comment["user"]),
            created=_seconds(created),
            edited=created != updated,
            **(self._position(comment) if comment.get("path") else {}),
        )


def _details(repo: Any) -> RepoDetails:
    urls = tuple(repo[key] for key in ("html_url", "clone_url", "ssh_url") if repo.get(key))
    size, object_format = repo.get("size", 0) * 1024, repo.get("object_format_name") or "sha1"
    details = RepoDetails(repo["id"], repo["full_name"], size, repo["html_url"], urls, object_format)
    return details._replace(owner=repo["owner"]["id"], default_branch=repo.get("default_branch") or "")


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
        head_branch=head["ref"],
        draft=bool(pull.get("draft")),
        updated=_seconds(pull["updated_at"]),
    )


def _seconds(timestamp: str | None) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp()) if timestamp else 0


def _login(item: Any) -> str:
    return str((item.get("user") or {}).get("login", ""))
