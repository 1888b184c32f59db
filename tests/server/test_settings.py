import base64
import json
import logging

import pytest

from bot.model.options import LiveCluster
from bot.server.inventories import read_grants
from bot.server.logs import JsonFormatter, context
from bot.server.settings import read_settings
from bot.support.errors import UserError
from tests.support.running import for_github

FORGEJO = {
    "PLACEMENT_WEBHOOK_SECRET": "hook-secret",
    "PLACEMENT_FORGEJO_URL": "https://forge.example/",
    "PLACEMENT_FORGEJO_TOKEN": "forge-token",
}


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("WEBHOOK_SECRET", " ", "PLACEMENT_WEBHOOK_SECRET is not set"),
        ("WEBHOOK_SECRET_FILE", "secret", "keep one"),
        ("FORGEJO_TOKEN", "", "PLACEMENT_FORGEJO_TOKEN is needed too"),
        ("FORGEJO_URL", "forge.example", "must start with https://"),
        ("FORGEJO_URL", "https://user:password@forge.example", "no user or password"),
        ("DATABASE_URL", "mysql://db", "must look like postgresql://"),
        ("DATABASE_URL_FILE", "missing", "cannot read missing"),
        ("WORKERS", "0", "above 0"),
        ("LOG_LEVEL", "loud", "choose one of"),
    ],
)
def test_a_bad_setting_is_named(name, value, says):
    with pytest.raises(UserError, match=says):
        read_settings(FORGEJO | {f"PLACEMENT_{name}": value})


def test_a_secret_comes_from_a_file_as_people_save_it(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbffrom-file\r\n")
    settings = read_settings(
        FORGEJO | {"PLACEMENT_FORGEJO_TOKEN": "", "PLACEMENT_FORGEJO_TOKEN_FILE": tmp_path / "token"}
    )
    assert (settings.forges["forgejo"].secret, settings.forges["forgejo"].url) == ("from-file", "https://forge.example")
    assert "from-file" not in repr(settings)


def test_the_private_key_is_read_in_each_form_and_checked(github):
    def read(key):
        return read_settings(for_github(github) | {"PLACEMENT_GITHUB_PRIVATE_KEY": key}).forges["github"].secret.strip()

    pem = github.private_key
    assert read(pem) == read(pem.replace("\n", "\\n")) == read(base64.b64encode(pem.encode()).decode()) == pem.strip()
    with pytest.raises(UserError, match="PLACEMENT_GITHUB_PRIVATE_KEY_FILE"):
        read("keys/app.pem")


def test_with_two_forges_a_grant_must_name_one(github, tmp_path):
    (tmp_path / "nodes.yaml").touch()
    index = tmp_path / "index.yaml"
    settings = read_settings(FORGEJO | for_github(github) | {"PLACEMENT_INVENTORIES": str(index)})
    index.write_text("work:\n  file: nodes.yaml\n  repositories: ['github:Org/Charts']")
    assert read_grants(settings) == {("github", "org/charts"): {"work": tmp_path / "nodes.yaml"}}
    index.write_text("work:\n  file: nodes.yaml\n  repositories: [org/charts]")
    with pytest.raises(UserError, match=r"index.yaml:3: .* forgejo:owner/name or github:owner/name"):
        read_grants(settings)


def test_a_log_line_has_its_delivery_and_no_secret():
    record = logging.makeLogRecord({"msg": f"forge-token\nghs_{'a' * 36} hook-secret"})
    with context(delivery="d-1"):
        entry = json.loads(JsonFormatter(read_settings(FORGEJO).secrets).format(record))
    assert (entry["delivery"], entry["message"]) == ("d-1", "***\n*** ***")


def test_an_inventory_is_a_file_or_a_live_cluster(tmp_path):
    index = tmp_path / "index.yaml"

    def granted(fields):
        index.write_text(f"work: {{repositories: [org/charts], {fields}}}")
        return read_grants(read_settings(FORGEJO | {"PLACEMENT_INVENTORIES": str(index)}))["forgejo", "org/charts"]

    assert granted("in_cluster: true")["work"].account.endswith("/serviceaccount")
    assert granted("context: lab, kubeconfig: index.yaml") == {"work": LiveCluster("lab", str(index))}
    for fields in ("", "in_cluster: false", "in_cluster: true, context: lab", "file: index.yaml, context: lab"):
        with pytest.raises(UserError, match=r'index.yaml:1: "work" needs exactly one of'):
            granted(fields)
    with pytest.raises(UserError, match="gone does not exist"):
        granted("kubeconfig: gone")
