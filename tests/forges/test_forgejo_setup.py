import hashlib
import hmac
import os
import stat
from pathlib import Path

import pytest
from aiohttp import web

from bot.cli import main
from bot.forges import envfile
from bot.forges.forgejo.client import TOKEN_SCOPES
from bot.forges.forgejo.webhook import secret_for
from bot.server.settings import read_settings
from tests.support.loopback import eventually, serving
from tests.support.projects import GiteaProject

SAVED = Path("placement.env")


@pytest.fixture
def project(gitea, monkeypatch, tmp_path):
    """`writer` stands for the bot: it may write, and is no administrator."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLACEMENT_FORGEJO_URL", gitea.url)
    monkeypatch.setenv("PLACEMENT_FORGEJO_TOKEN", gitea.new_token("writer", TOKEN_SCOPES))
    monkeypatch.setenv("PLACEMENT_FORGEJO_ADMIN_TOKEN", gitea.new_token("owner", ["write:repository"]))
    return GiteaProject(gitea, {"README.md": "charts"}, bot="writer")


@pytest.fixture
def receiver():
    """An address, and the event, signature and body of each delivery to it."""
    deliveries = []

    async def receive(request):
        deliveries.append(
            (request.headers["X-Gitea-Event"], request.headers["X-Gitea-Signature"], await request.read())
        )
        return web.Response()

    with serving(receive) as url:
        yield url, deliveries


def setup(url, *targets):
    return main(["setup", "forgejo", "--url", url, *targets])


def test_the_webhook_brings_signed_pull_requests_comments_and_pushes(project, receiver):
    url, deliveries = receiver
    assert setup(url, project.name) == 0
    project.say("owner", project.propose({"a": "b"}), "/placement help")
    eventually(lambda: {event for event, _, _ in deliveries} >= {"push", "pull_request", "issue_comment"})
    shared = read_settings(envfile.read(SAVED)).webhook_secret
    secret = secret_for(shared, "repository", project.repo.id)
    for _, signature, body in deliveries:
        assert signature == hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        assert signature != hmac.new(shared.encode(), body, hashlib.sha256).hexdigest()


def test_settings_are_saved_for_their_owner_alone_and_never_printed(project, receiver, capsys):
    SAVED.write_bytes("\ufeff# mine\r\nPLACEMENT_WORKERS=4\r\n".encode())
    assert setup(receiver[0], project.name) == 0
    assert stat.S_IMODE(SAVED.stat().st_mode) == 0o600
    assert SAVED.read_bytes().startswith(b"# mine\nPLACEMENT_WORKERS=4\n")
    assert os.environ["PLACEMENT_FORGEJO_ADMIN_TOKEN"] not in SAVED.read_text()
    settings, printed = read_settings(envfile.read(SAVED)), capsys.readouterr().out
    assert settings.webhook_secret not in printed and settings.forges["forgejo"].secret not in printed


def test_a_second_run_keeps_the_secret_and_leaves_one_webhook(project, receiver, monkeypatch):
    url = receiver[0]
    assert setup(url, project.name) == 0
    first = envfile.read(SAVED)
    monkeypatch.delenv("PLACEMENT_FORGEJO_TOKEN")
    assert setup(f"{url}/webhook/", project.name) == 0
    assert envfile.read(SAVED) == first
    assert [hook["config"]["url"] for hook in project.api("GET", "/hooks")] == [f"{url}/webhook"]


def test_an_organisation_gets_one_webhook(project, receiver, gitea, monkeypatch):
    organisation = project.name.split("/")[0]
    monkeypatch.setenv("PLACEMENT_FORGEJO_ADMIN_TOKEN", gitea.new_token("owner", ["write:organization"]))
    assert setup(receiver[0], organisation) == 0
    assert len(gitea.api("owner", "GET", f"/orgs/{organisation}/hooks")) == 1


def test_each_stumble_is_named_with_what_to_do(project, receiver, gitea, capsys):
    token = "PLACEMENT_FORGEJO_TOKEN"
    stumbles = [
        (token, "wrong", "does not know PLACEMENT_FORGEJO_TOKEN"),
        (
            token,
            gitea.new_token("writer", ["read:repository", "read:issue"]),
            "lacks write:repository and write:issue and read:user",
        ),
        (token, gitea.new_token("writer", ["write:repository", "read:user"]), "lacks write:issue."),
        (token, gitea.new_token("writer", ["write:repository", "write:issue"]), "specific ones cannot have read:user"),
        (token, gitea.tokens["reader"], "Add reader to it with write access"),
        (token, "", "PLACEMENT_FORGEJO_TOKEN is needed too"),
        ("PLACEMENT_FORGEJO_URL", f"{gitea.url}/elsewhere", "no Forgejo or Gitea answers"),
        ("PLACEMENT_FORGEJO_ADMIN_TOKEN", "", "Set PLACEMENT_FORGEJO_ADMIN_TOKEN"),
    ]
    for name, value, advice in stumbles:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(name, value)
            assert setup(receiver[0], project.name) == 2
        assert advice in capsys.readouterr().err
    assert setup(receiver[0], "owner/missing") == 2
    assert "owner/missing does not exist" in capsys.readouterr().err
    assert project.api("GET", "/hooks") == []
