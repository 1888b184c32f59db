import json
import resource
import stat
import subprocess
import sys

import pytest

from bot.cli import main
from bot.forges import envfile
from bot.server.settings import read_settings
from bot.support.errors import UserError
from tests.support.browser import form_at, github_setup, submit
from tests.support.loopback import request

BOT = [sys.executable, "-m", "bot"]


def test_the_app_is_created_from_the_manifest_and_its_credentials_are_saved(github, tmp_path):
    with github_setup(BOT, github, tmp_path, "--org", "homelab", "--name", "homelab-placement") as (process, url):
        action, manifest = form_at(url)
        assert action.startswith(f"{github.url}/organizations/homelab/settings/apps/new?state=")
        assert (github.manifest | {"name": "homelab-placement"}).items() <= json.loads(manifest).items()
        status, page = submit(action, manifest)
        printed = process.stdout.read()
        assert (status, process.wait()) == (200, 0)
    assert "/installations/new" in page and "/installations/new" in printed
    assert github.webhook_url == "https://bot.example/webhook"
    assert github.webhook_secret not in printed + page

    saved = tmp_path / "placement.env"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    settings = read_settings(envfile.read(saved))
    assert settings.webhook_secret == github.webhook_secret
    assert (settings.forges["github"].account, settings.forges["github"].url) == (github.app_id, github.api_url)
    assert settings.forges["github"].secret.strip() == github.private_key.strip()
    # A shell reads the same values as those that take each line literally.
    sourced = subprocess.check_output(["sh", "-c", "set -a; . ./placement.env; env"], cwd=tmp_path, text=True)
    assert set(saved.read_text().splitlines()) <= set(sourced.splitlines())


def test_a_wrong_state_or_code_is_refused_and_the_flow_goes_on(github, tmp_path):
    with github_setup(BOT, github, tmp_path) as (process, url):
        action, manifest = form_at(url)
        back, state = json.loads(manifest)["redirect_url"], action.rpartition("=")[2]
        github.codes.add("stranger")
        assert request("GET", f"{back}?code=stranger&state=guess")[0] == 400
        assert request("GET", f"{back}?code=expired&state={state}")[0] == 502
        assert envfile.read(tmp_path / "placement.env") == {}
        assert submit(action, manifest)[0] == 200
        assert process.wait() == 0


def test_nothing_is_created_whose_key_could_not_be_kept(tmp_path, capsys):
    taken = tmp_path / "placement.env"
    taken.write_text("PLACEMENT_GITHUB_APP_ID=1\n")
    for path, cause in (taken, "already holds a GitHub App"), (tmp_path / "missing" / "env", "cannot write"):
        assert main(["setup", "github", "--url", "https://bot.example", "--env-file", str(path)]) == 2
        assert cause in capsys.readouterr().err
    assert taken.read_text() == "PLACEMENT_GITHUB_APP_ID=1\n"


def test_settings_that_cannot_be_saved_leave_the_old_file_and_nothing_else(tmp_path):
    (saved := tmp_path / "saved" / "placement.env").parent.mkdir()
    saved.write_text("A=b\n")
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limit[1]))
    try:
        with pytest.raises(UserError, match="cannot write"):
            envfile.update(saved, {"PLACEMENT_WEBHOOK_SECRET": "hush"})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert [each.read_text() for each in saved.parent.iterdir()] == ["A=b\n"]
