"""One repository on GitHub or Enterprise Server."""

import base64
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar
from urllib.parse import quote

import aiohttp

from bot.forges.actions import actions_job
from bot.forges.base import (
    STATUS_NAME,
    Annotation,
    Comment,
    CommitStatus,
    Forge,
    Issue,
    LineComment,
    PullRequest,
    State,
)
from bot.forges.http import Api, Query
from bot.forges.kind import CiJob
from bot.forges.rest import Account, RestForge
from bot.model.review import Severity

API_URL = "https://api.github.com"
PAGING: Query = {"per_page": 100}

_LABEL = "placement"  # GitHub creates it with the first issue
_ANNOTATIONS = 50  # what one request takes; the summary holds every finding
_LEVELS = {Severity.NOTE: "notice", Severity.WARNING: "warning", Severity.ERROR: "failure"}
_CONCLUSIONS = {State.HELD: "action_required", State.ERROR: "failure"}
# The rules of a ruleset that let everyone with write access add a commit to a branch.
_RULES_FOR_ALL = {
    "branch_name_pattern",
    "commit_author_email_pattern",
    "commit_message_pattern",
    "committer_email_pattern",
    "copilot_code_review",
    "creation",
    "deletion",
    "non_fast_forward",
    "required_linear_history",
    "required_signatures",
    "tag_name_pattern",
}
_CLASSIC = "classic"  # stands for a branch protection rule, whose settings only an administrator can read
_COMMIT = "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }"


def web_url(api_url: str) -> str:
    """The website's URL. Enterprise Server has its API under /api/v3; github.com and ghe.com on the host `api`."""
    url = api_url.rstrip("/")
    return url.removesuffix("/api/v3") if url.endswith("/api/v3") else url.replace("://api.", "://", 1)


def ci_job(session: aiohttp.ClientSession) -> CiJob:
    advice = ". On GitHub the job needs contents: read, pull-requests: write and checks: write; an audit, issues: write"
    return actions_job(partial(github_with_token, session), advice)


def github_with_token(session: aiohttp.ClientSession, api_url: str, token: str, name: str) -> Forge:
    """The repository as an Actions job sees it."""
    api = Api(session, api_url, token)
    return GitHubRepository(api, web_url(api_url), name, Account(api, if_refused=("github-actions[bot]",)))


class GitHubRepository(RestForge):
    comment_limit = 65_000
    suggestions = signs_commits = True
    _files_page, _inline_comments, _paging = "blob", "pulls", PAGING
    _whole_list: ClassVar[Query] = PAGING

    @staticmethod
    def is_bot(user: Any) -> bool:
        return bool(user.get("type") == "Bot")

    async def comments(self, number: int) -> list[Comment]:
        return await super().comments(number) + await self._listed(f"pulls/{number}/comments")

    async def comment(self, number: int, comment: int, inline: bool) -> Comment | None:
        listed = await self._listed(f"{'pulls' if inline else 'issues'}/{number}/comments")
        return next((each for each in listed if each.id == comment), None)

    async def own_reviews(self, number: int) -> list[Comment]:
        return await self._own(f"pulls/{number}/reviews")

    async def own_inline_comments(self, number: int) -> list[Comment]:
        return await self._own(f"pulls/{number}/comments")

    async def own_issues(self) -> list[Issue]:
        own = [issue async for _, issue in self._issues({"creator": (await self._account.logins())[0]})]
        if own or not self._account.is_guess:
            return own
        # A job may have been given the token of an App, whose name it cannot ask for.
        return [issue async for author, issue in self._issues({"labels": _LABEL}) if self.is_bot(author)]

    async def add_issue(self, title: str, body: str) -> None:
        await self._api.send("POST", f"{self._path}/issues", {"title": title, "body": body, "labels": [_LABEL]})

    async def merged_pull(self, commit: str) -> int | None:
        pulls = await self._api.get(f"{self._path}/commits/{commit}/pulls")
        return next((int(each["number"]) for each in pulls if each["merged_at"]), None)

    async def can_write(self, login: str, signed_claim: bool | None) -> bool:
        # `author_association` misreports an organisation's private members, and says nothing of access.
        found = await self._api.find(f"{self._path}/collaborators/{login}/permission")
        return found is not None and found["permission"] in ("admin", "write")

    async def is_protected(self, branch: str) -> bool:
        return not await self._rules(branch) <= _RULES_FOR_ALL

    async def may_need_signatures(self, branch: str) -> bool:
        return bool(await self._rules(branch) & {_CLASSIC, "required_signatures"})

    async def add_signed_commit(self, pull: PullRequest, files: Mapping[str, bytes], message: str) -> str:
        headline, _, body = message.partition("\n\n")
        additions = [{"path": path, "contents": base64.b64encode(data).decode()} for path, data in files.items()]
        commit = {
            "branch": {"repositoryNameWithOwner": pull.repo.name, "branchName": pull.head_branch},
            "expectedHeadOid": pull.head,
            "message": {"headline": headline, "body": body},
            "fileChanges": {"additions": additions},
        }
        return str((await self._api.graphql(_COMMIT, input=commit))["createCommitOnBranch"]["commit"]["oid"])

    async def set_status(self, commit: str, status: CommitStatus) -> None:
        output: dict[str, Any] = {"title": status.line, "summary": status.details}
        fields: dict[str, Any] = {"output": output, "external_id": str(status.pull or "")}
        if status.url:
            fields["details_url"] = status.url
        if status.annotations:
            output["annotations"] = [_annotation(each) for each in status.annotations[:_ANNOTATIONS]]
        if status.state is State.PENDING:
            fields["status"] = "in_progress"
        else:
            fields |= {"status": "completed", "conclusion": _CONCLUSIONS.get(status.state, status.state)}
        # An update adds to a run's annotations, so a finished run is followed by a new one, which replaces it in view.
        query: Query = {"check_name": STATUS_NAME, "status": "in_progress"}
        running = (await self._api.get(f"{self._path}/commits/{commit}/check-runs", query))["check_runs"]
        own = [run for run in running if await self._is_own(run)]
        for run in own:
            await self._api.send("PATCH", f"{self._path}/check-runs/{run['id']}", fields)
        if not own:
            fields |= {"name": STATUS_NAME, "head_sha": commit}
            self._account.learn(_author(await self._api.send("POST", f"{self._path}/check-runs", fields)))

    async def _rules(self, branch: str) -> set[str]:
        """The types of the rules on a branch. `protected` is true under any of them, even one on names."""
        found = await self._branch(branch)
        if not found.get("protected"):
            return set()
        if found["protection"].get("enabled"):
            return {_CLASSIC}
        listed = self._api.pages(f"{self._path}/rules/branches/{quote(branch, safe='')}", PAGING)
        return {each["type"] async for each in listed} or {_CLASSIC}

    async def _is_own(self, run: Any) -> bool:
        """Whether the bot made the run. That of an Actions job called "placement" has an id that is no number."""
        is_ours = (run["external_id"] or "0").isdecimal()
        return is_ours and await self.is_self(_author(run))

    def _placed(self, comment: LineComment) -> dict[str, Any]:
        start = {"start_line": comment.first, "start_side": "RIGHT"} if comment.first < comment.last else {}
        return {"line": comment.last, "side": "RIGHT", **start}

    def _position(self, comment: Any) -> dict[str, Any]:
        last, thread = comment.get("line") or 0, comment.get("in_reply_to_id") or comment["id"]
        return {"path": comment["path"], "first": comment.get("start_line") or last, "last": last, "thread": thread}


def _author(run: Any) -> str:
    return f"{(run['app'] or {}).get('slug')}[bot]"


def _annotation(annotation: Annotation) -> dict[str, Any]:
    return {
        "path": annotation.location.path,
        "start_line": annotation.location.line,
        "end_line": annotation.location.line,
        "annotation_level": _LEVELS[annotation.severity],
        "title": annotation.title,
        "message": annotation.message[:10_000],
    }
