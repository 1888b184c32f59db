"""What the fake GitHub holds. Tests read and arrange it directly."""

import hashlib
import hmac
import itertools
import json
import secrets
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.forges.kind import Credentials
from tests.support.github import openapi
from tests.support.loopback import request

INSTALLATION = 7
SLUG = "placement-bot"
_KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)
_ids = itertools.count(1000)


def new_id():
    return next(_ids)


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Token:
    login: str
    expiry: float
    repository_ids: list | None  # None: all
    permissions: dict  # those that the App had when the token was made

    def reaches(self, repo):
        return self.repository_ids is None or repo.id in self.repository_ids


@dataclass
class Pull:
    number: int
    author: str
    branch: str
    source: "Repository"
    base: str = "main"
    state: str = "open"
    merge_commit: str | None = None
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    inline: list = field(default_factory=list)
    draft: bool = False
    updated: str = field(default_factory=now)


@dataclass
class Repository:
    name: str
    path: Path
    url: str
    id: int = field(default_factory=new_id)
    size: int = 1  # KiB
    permissions: dict = field(default_factory=dict)
    pulls: dict = field(default_factory=dict)
    issues: list = field(default_factory=list)
    check_runs: list = field(default_factory=list)
    protected: set = field(default_factory=set)  # branches with a classic protection rule
    rules: dict = field(default_factory=dict)  # branch → the types of the rules that rulesets lay on it
    signed: set = field(default_factory=set)  # the commits that GitHub made

    def git(self, *words, **options):
        """The output, or None if git fails."""
        done = subprocess.run(["git", "--git-dir", self.path, *words], capture_output=True, **options)
        return None if done.returncode else done.stdout

    def commit(self, ref):
        return self.git("rev-parse", ref).decode().strip()

    def fields(self):
        owner, name = self.name.split("/")
        counts = {"size": self.size, "open_issues_count": len(self.pulls), "archived": False, "default_branch": "main"}
        urls = {"html_url": self.url, "clone_url": f"{self.url}.git"}
        return {"id": self.id, "name": name, "full_name": self.name, "owner": user(owner), **counts, **urls}

    def head_ref(self, pull):
        return f"refs/heads/{pull.branch}" if pull.source is self else f"refs/pull/{pull.number}/head"

    def pull_fields(self, pull):
        head = self.commit(self.head_ref(pull))
        return {
            "number": pull.number,
            "state": pull.state,
            "draft": pull.draft,
            "updated_at": pull.updated,
            "user": user(pull.author),
            "merged_at": "2026-01-01T00:00:00Z" if pull.merge_commit else None,
            "base": {"ref": pull.base, "sha": self.commit(pull.base), "repo": self.fields()},
            "head": {"ref": pull.branch, "label": pull.branch, "sha": head, "repo": pull.source.fields()},
        }


class GitHub:
    """An Enterprise Server with one App, installed on every repository."""

    def __init__(self, root):
        self.root, self.url = root, ""
        self.app_id = "42"
        self.key = _KEY
        self.private_key = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        ).decode()
        self.manifest = yaml.safe_load((Path(__file__).parents[3] / "app.yaml").read_text())
        self.webhook_url, self.webhook_secret = "", secrets.token_hex(16)
        self.installations = [INSTALLATION]
        self.codes = set()  # of the manifest flow; each works once
        self.repositories, self.tokens = {}, {}
        self.token_seconds, self.page_size = 3600, 100
        self.calls = []  # (operation id, path)
        self.violations = []
        self.renamed = {}  # old name → new name
        self.throttled = set()  # operations whose next call gets a 422 with the code `abuse`

    @property
    def api_url(self):
        return f"{self.url}/api/v3"

    @property
    def credentials(self):
        return Credentials(self.api_url, self.private_key, self.app_id)

    def add_repository(self, name):
        repo = self.repositories[name] = Repository(name, self.root / f"{name}.git", f"{self.url}/{name}")
        subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", repo.path], check=True)
        repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
        return repo

    def rename(self, repo, name):
        self.renamed[repo.name] = name
        self.repositories[name] = self.repositories.pop(repo.name)
        (self.root / f"{name}.git").symlink_to(repo.path)
        repo.name, repo.url = name, f"{self.url}/{name}"

    def new_token(self, login, repository_ids=None):
        token = f"ghs_{secrets.token_hex(18)}"
        permissions = dict(self.manifest["default_permissions"])
        self.tokens[token] = Token(login, time.time() + self.token_seconds, repository_ids, permissions)
        return token

    def permits(self, token, needed):
        """A permission is lost at once, and gained only by a new token."""
        scope, level = needed.split(":")
        grants = (token.permissions, self.manifest["default_permissions"])
        return all(each.get(scope) in (level, "write") for each in grants)

    def deliver(self, event, repo, sender, fields, delivery=None):
        """Send a webhook; the status of the answer."""
        name = "-".join(filter(None, [event, fields.get("action")])).replace("_", "-")
        installation = {"id": INSTALLATION, "node_id": ""}
        common = {"repository": repo.fields(), "sender": user(sender), "installation": installation}
        body = json.dumps(openapi.webhook(name, fields | common)).encode()
        return request("POST", self.webhook_url, body, signed(event, body, self.webhook_secret, delivery))[0]


def signed(event, body, secret, delivery=None):
    """The headers of a delivery."""
    return {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or secrets.token_hex(8),
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest(),
    }
