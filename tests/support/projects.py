"""A repository on either forge, driven as its people would. The accounts are named for their roles."""

import base64
import secrets
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from bot.forges.base import Repo
from bot.forges.forgejo.client import WEBHOOK_EVENTS
from tests.support.gitea import GiteaError
from tests.support.github.operations import new_comment
from tests.support.github.state import INSTALLATION, SLUG, Pull, new_id, user
from tests.support.loopback import eventually

ROLES = ("owner", "writer", "reader", "outsider")


class Status(NamedTuple):
    state: str  # in Forgejo's words, where it has one for it
    line: str
    url: str


def verdict(project, commit):
    """The commit's latest status, once it is no longer that of a review under way."""

    def concluded():
        statuses = project.statuses(commit)
        return statuses and statuses[-1].line != "Reviewing placement" and statuses[-1]

    return eventually(concluded)


def _unique(message):
    """Two branches with the same change in the same second would end in one commit, and share its status."""
    return f"{message}\n\nChange-Id: {secrets.token_hex(4)}"


def _clone(url, commit, directory):
    for words in (["init"], ["fetch", url, commit], ["checkout", commit]):
        subprocess.run(["git", *words], cwd=directory, check=True, capture_output=True)
    return directory


class GiteaProject:
    """An organisation's repository. `writer` has access through a team, `bot` as a collaborator."""

    def __init__(self, gitea, files, bot, hook=None, secret="", private=False, organisation=None):
        self.gitea, self.bot = gitea, bot
        organisation = organisation or f"org-{secrets.token_hex(4)}"
        self.name = f"{organisation}/charts"
        self.web_url = f"{gitea.url}/{self.name}"
        gitea.api("owner", "POST", "/orgs", {"username": organisation})
        settings = {"name": "charts", "private": private, "default_branch": "main"}
        self.repo = Repo(
            "forgejo", gitea.api("owner", "POST", f"/orgs/{organisation}/repos", settings)["id"], self.name
        )
        self._files, self._heads, self._forked = {}, {}, False
        self.commit("main", files)
        units = {"repo.code": "write", "repo.pulls": "write", "repo.issues": "write"}
        team = {"name": "writers", "permission": "write", "units_map": units, "includes_all_repositories": True}
        team_id = gitea.api("owner", "POST", f"/orgs/{organisation}/teams", team)["id"]
        gitea.api("owner", "PUT", f"/teams/{team_id}/members/writer")
        self.api("PUT", "/collaborators/reader", {"permission": "read"})
        self.api("PUT", f"/collaborators/{bot}", {"permission": "write"})
        if hook:
            config = {"url": hook, "content_type": "json", "secret": secret}
            self.api("POST", "/hooks", {"type": "gitea", "active": True, "events": WEBHOOK_EVENTS, "config": config})

    def api(self, method, path, data=None, user="owner"):
        return self.gitea.api(user, method, f"/repos/{self.name}{path}", data)

    def commit(self, branch, files, message="Change the chart", start=None, repo=None):
        """Commit `files` to the branch, or to a new one cut from `start`. None deletes a file."""
        repo, user = (repo, "outsider") if repo and repo != self.name else (self.name, "owner")
        known = dict(self._files.get(start or branch, {}))
        changes = []
        for path, text in files.items():
            operation = "delete" if text is None else "update" if path in known else "create"
            content = base64.b64encode((text or "").encode()).decode()
            changes.append({"operation": operation, "path": path, "content": content, "sha": known.get(path, "")})
        where = {"branch": start, "new_branch": branch} if start else {"branch": branch}
        fields = {"files": changes, "message": _unique(message), **where}
        made = self.gitea.api(user, "POST", f"/repos/{repo}/contents", fields)
        self._files[branch] = known | {each["path"]: each["sha"] for each in made["files"] if each}
        return made["commit"]["sha"]

    def propose(self, files, title="Change the chart", fork=False, start="main", base="main", draft=False):
        """Open a pull request, by the owner or from the outsider's fork; its number."""
        branch, fork_name = f"change-{secrets.token_hex(3)}", self.name.replace("/", "-")
        if fork and not self._forked:
            self._forked = self.api("POST", "/forks", {"name": fork_name}, "outsider")
        repo = f"outsider/{fork_name}" if fork else self.name
        self.commit(branch, files, title, start, repo)
        fields = {"title": "WIP: " * draft + title, "base": base, "head": f"outsider:{branch}" if fork else branch}
        number = self.api("POST", "/pulls", fields, "outsider" if fork else "owner")["number"]
        self._heads[number] = branch, repo
        return number

    def propose_again(self, number, base):
        """Open a second pull request from the same branch; its number."""
        again = self.api("POST", "/pulls", {"title": "The same", "base": base, "head": self._heads[number][0]})[
            "number"
        ]
        self._heads[again] = self._heads[number]
        return again

    def link(self, branch, path, target, directory):
        """Commit a symbolic link, which the API cannot."""
        url = self.web_url.replace("://", f"://owner:{self.gitea.tokens['owner']}@")
        git = ["git", "-C", directory, "-c", "user.name=owner", "-c", "user.email=owner@example.invalid"]
        subprocess.run([*git, "clone", "--branch", branch, url, "."], check=True, capture_output=True)
        (directory / path).symlink_to(target)
        for words in (["add", path], ["commit", "-m", "Link"], ["push"]):
            subprocess.run([*git, *words], check=True, capture_output=True)

    def branch(self, number):
        return self._heads[number][0]

    def protect(self, branch):
        """Require the status `placement` for a merge. Writers, and so the bot, may still push."""
        rule = {"rule_name": branch, "enable_push": True, "enable_status_check": True}
        self.api("POST", "/branch_protections", rule | {"status_check_contexts": ["placement"]})

    def merge(self, number):
        """Merge as a writer. False if the required status forbids it."""

        def attempt():
            try:
                self.api("POST", f"/pulls/{number}/merge", {"Do": "merge"}, "writer")
            except GiteaError as error:
                assert "status checks" in str(error) or "try again later" in str(error), error
                return "status checks" in str(error) and "refused"
            return "merged"

        return eventually(attempt) == "merged"

    def rename(self, name):
        self.api("PATCH", "", {"name": name})
        self.name = f"{self.name.partition('/')[0]}/{name}"

    def mark_ready(self, number):
        self.edit(number, title="Ready")

    def delete_comment(self, number, comment):
        self.api("DELETE", f"/issues/comments/{comment}")

    def clone(self, number, directory):
        """A checkout of the pull request's head."""
        return _clone(self.web_url, self.head(number), directory)

    def push(self, number, files, message="Change the chart"):
        branch, repo = self._heads[number]
        commit = self.commit(branch, files, message, repo=repo)
        eventually(lambda: self.head(number) == commit)
        return commit

    def head(self, number):
        return self.api("GET", f"/pulls/{number}")["head"]["sha"]

    def announce(self, bot, number, delivery=None):
        """Deliver what the bot reads of Gitea's event for a push to the pull request; the status of the answer."""
        repository = {"id": self.repo.id, "full_name": self.name}
        payload = {"action": "synchronized", "pull_request": {"number": number}, "repository": repository}
        return bot.deliver("pull_request", payload, delivery, forgejo=True)

    def edit(self, number, **fields):
        self.api("PATCH", f"/pulls/{number}", fields)

    def say(self, user, number, body):
        return self.api("POST", f"/issues/{number}/comments", {"body": body}, user)["id"]

    def posted(self, number):
        """The bot's comments."""
        return [each for each in self.api("GET", f"/issues/{number}/comments") if each["user"]["login"] == self.bot]

    def issues(self):
        return self.api("GET", "/issues?state=all&type=issues")

    def open_issue(self, user, body):
        self.api("POST", "/issues", {"title": "A question", "body": body}, user)

    def close_issue(self, number):
        self.api("PATCH", f"/issues/{number}", {"state": "closed"})

    def reactions(self, number, comment):
        return [each["content"] for each in self.api("GET", f"/issues/comments/{comment}/reactions") or []]

    def inline(self, number):
        return [
            (each["path"], each["position"], each["body"])
            for review in self.api("GET", f"/pulls/{number}/reviews")
            for each in self.api("GET", f"/pulls/{number}/reviews/{review['id']}/comments")
        ]

    def statuses(self, commit):
        found = sorted(self.api("GET", f"/commits/{commit}/statuses?page=1&limit=50"), key=lambda each: each["id"])
        return [Status(each["status"], each["description"], each["target_url"]) for each in found]


class GitHubProject:
    """The same on the fake, which delivers webhooks while `github.webhook_url` is set."""

    def __init__(self, github, files, organisation=None):
        self.github, self.bot = github, f"{SLUG}[bot]"
        self.name = (organisation or f"org-{secrets.token_hex(4)}") + "/charts"
        self.remote = github.add_repository(self.name)
        self.remote.permissions = {"owner": "admin", "writer": "write", "reader": "read"}
        self.repo = Repo("github", self.remote.id, self.name, INSTALLATION)
        self.web_url = self.remote.url
        self._work = Path(tempfile.mkdtemp(dir=github.root))
        self._git("init", "--quiet", "--initial-branch=main")
        self.commit("main", files)

    def _git(self, *words):
        identity = ["-c", "user.name=owner", "-c", "user.email=owner@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *words], cwd=self._work, check=True, capture_output=True)

    def _deliver(self, event, sender, fields):
        if self.github.webhook_url:
            assert self.github.deliver(event, self.remote, sender, fields) in (200, 202)

    def announce(self, number, action, **more):
        pull = self.remote.pulls[number]
        fields = {"action": action, "number": number, "pull_request": self.remote.pull_fields(pull), **more}
        self._deliver("pull_request", pull.author, fields)

    def commit(self, branch, files, message="Change the chart", start=None, ref=None):
        is_pull, ref = ref is not None, ref or f"refs/heads/{branch}"
        before = (self.remote.git("rev-parse", "--verify", ref) or b"0" * 40).decode().strip()
        if start or before.strip("0"):
            self._git("checkout", "--quiet", *(["-b", branch, start] if start else [branch]))
        for path, text in files.items():
            (self._work / path).parent.mkdir(parents=True, exist_ok=True)
            (self._work / path).unlink() if text is None else (self._work / path).write_text(text)
        self._git("add", "--all")
        self._git("commit", "--quiet", "--allow-empty", "--message", _unique(message))
        self._git("push", "--quiet", self.remote.path, f"HEAD:{ref}")
        after = self.remote.commit(ref)
        if not is_pull and before.strip("0"):
            self._deliver("push", "owner", {"ref": ref, "before": before, "after": after})
        return after

    def propose(self, files, title="Change the chart", fork=False, start="main", base="main", draft=False):
        number = len(self.remote.pulls) + 1
        source = self.github.add_repository(f"outsider/{secrets.token_hex(4)}") if fork else self.remote
        pull = Pull(number, "outsider" if fork else "owner", f"change-{number}", source, base, draft=draft)
        self.commit(pull.branch, files, title, start, self.remote.head_ref(pull))
        self.remote.pulls[number] = pull
        self.announce(number, "opened")
        return number

    def propose_again(self, number, base):
        again = len(self.remote.pulls) + 1
        self.remote.pulls[again] = Pull(again, "owner", self.branch(number), self.remote, base)
        self.announce(again, "opened")
        return again

    def link(self, branch, path, target, directory):
        (self._work / path).symlink_to(target)
        self.commit(branch, {})

    def branch(self, number):
        return self.remote.pulls[number].branch

    def protect(self, branch):
        self.remote.protected.add(branch)

    def merge(self, number):
        """Whether a required check would allow it: GitHub's docs let a success and a neutral result pass."""
        return self.statuses(self.head(number))[-1].state in ("success", "neutral")

    def rename(self, name):
        self.name = f"{self.name.partition('/')[0]}/{name}"
        self.github.rename(self.remote, self.name)

    def mark_ready(self, number):
        self.remote.pulls[number].draft = False
        self.announce(number, "ready_for_review")

    def delete_comment(self, number, comment):
        comments = self.remote.pulls[number].comments
        gone = comments.pop([each["id"] for each in comments].index(comment))
        self._deliver("issue_comment", "owner", {"action": "deleted", "issue": self._issue(number), "comment": gone})

    def clone(self, number, directory):
        return _clone(self.remote.path, self.head(number), directory)

    def push(self, number, files, message="Change the chart"):
        before, pull = self.head(number), self.remote.pulls[number]
        commit = self.commit(pull.branch, files, message, ref=self.remote.head_ref(pull))
        self.announce(number, "synchronize", before=before, after=commit)
        return commit

    def head(self, number):
        return self.remote.commit(self.remote.head_ref(self.remote.pulls[number]))

    def edit(self, number, base=None, state=None):
        pull = self.remote.pulls[number]
        old, pull.base, pull.state = pull.base, base or pull.base, state or pull.state
        if base:
            self.announce(number, "edited", changes={"base": {"ref": {"from": old}}})
        if state:
            self.announce(number, "reopened" if state == "open" else "closed")

    def say(self, user, number, body):
        fields = self.commented(user, number, body)
        self._deliver("issue_comment", user, fields)
        return fields["comment"]["id"]

    def commented(self, user, number, body):
        """Add the comment; the fields of its event."""
        comment = new_comment(self.remote, self.remote.pulls[number], user, body)
        return {"action": "created", "issue": self._issue(number), "comment": comment}

    def _issue(self, number):
        author = self.remote.pulls[number].author
        return {"number": number, "user": {"login": author}, "pull_request": {"url": self.web_url}}

    def posted(self, number):
        return [dict(each) for each in self.remote.pulls[number].comments if each["user"]["login"] == self.bot]

    def issues(self):
        return [dict(each) for each in self.remote.issues]

    def open_issue(self, login, body):
        self.remote.issues.append(
            {"number": new_id(), "user": user(login), "state": "open", "labels": [], "body": body}
        )

    def close_issue(self, number):
        next(each for each in self.remote.issues if each["number"] == number)["state"] = "closed"

    def reactions(self, number, comment):
        return next(each["reacted"] for each in self.remote.pulls[number].comments if each["id"] == comment)

    def inline(self, number):
        return [(each["path"], each["line"], each["body"]) for each in self.remote.pulls[number].inline]

    def statuses(self, commit):
        words = {None: "pending", "action_required": "pending"}
        return [
            Status(words.get(run["conclusion"], run["conclusion"]), run["output"]["title"], run.get("details_url", ""))
            for run in self.remote.check_runs
            if run["head_sha"] == commit
        ]
