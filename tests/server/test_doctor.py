import pytest
from aiohttp import web

from bot.cli import main
from bot.forges.forgejo.client import TOKEN_SCOPES
from tests.support.loopback import serving
from tests.support.projects import GiteaProject


@pytest.fixture
def doctor(capsys, monkeypatch, github):
    """Runs it with a working GitHub App and these variables. Gives the exit code, and the text without padding."""
    monkeypatch.setenv("PLACEMENT_WEBHOOK_SECRET", github.webhook_secret)
    monkeypatch.setenv("PLACEMENT_GITHUB_APP_ID", github.app_id)
    monkeypatch.setenv("PLACEMENT_GITHUB_PRIVATE_KEY", github.private_key)
    monkeypatch.setenv("PLACEMENT_GITHUB_API_URL", github.api_url)

    def run(*flags, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"PLACEMENT_{name}", str(value))
        code = main(["doctor", *flags])
        return code, "\n".join(" ".join(line.split()) for line in capsys.readouterr().out.splitlines())

    return run


def test_a_working_set_up_passes(doctor, gitea, postgres):
    GiteaProject(gitea, {"README.md": "charts"}, bot="writer")
    token = gitea.new_token("writer", TOKEN_SCOPES)
    code, text = doctor(FORGEJO_URL=gitea.url, FORGEJO_TOKEN=token, DATABASE_URL=postgres)
    assert code == 0, text
    for line in "ok helm v4.2", "ok kustomize", "ok database PostgreSQL", "ok forgejo writer on", "ok github the App":
        assert line in text
    assert token not in text


def test_every_failure_is_told_in_one_run(doctor, gitea, tmp_path):
    (tmp_path / "file").touch()
    code, text = doctor(
        WEBHOOK_SECRET="",
        HELM="/bin/false",
        KUSTOMIZE="missing",
        DATA_DIR=tmp_path / "file" / "data",
        FORGEJO_URL=gitea.url,
        FORGEJO_TOKEN="wrong",
        GITHUB_APP_ID="1",
    )
    assert code == 1
    failed = [line.split()[1] for line in text.splitlines() if line.startswith("FAIL")]
    assert failed == ["settings", "helm", "kustomize", "data", "database", "forgejo", "github"]


def test_an_app_that_lacks_a_permission_or_an_event_fails(doctor, github):
    github.manifest["default_permissions"]["checks"] = "read"
    github.manifest["default_events"].remove("push")
    code, text = doctor()
    assert code == 1
    assert "FAIL github the App lacks checks: write, the event push." in text


def test_an_app_that_is_installed_nowhere_is_a_warning(doctor, github):
    github.installations.clear()
    code, text = doctor()
    assert code == 0
    assert "warn github the App is installed nowhere" in text


def test_each_chart_host_of_a_repository_is_tried(doctor, repo):
    async def index(_):
        return web.Response(text="apiVersion: v1\nentries: {}\n")

    with serving(index) as url:
        host = url.removeprefix("http://")
        kind = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n"
        repo.commit({"flux/charts.yaml": f"{kind}metadata: {{name: charts}}\nspec: {{url: '{url}'}}\n"})
        code, text = doctor("--repo", str(repo.path))
        assert code == 1
        assert f"FAIL chart host {host}" in text and "PLACEMENT_CHART_HOSTS" in text
        code, text = doctor("--repo", str(repo.path), CHART_HOSTS=host)
        assert code == 0, text
        assert f"ok chart host {host}" in text


def test_an_app_from_before_the_fix_command_only_gets_a_warning(doctor, github):
    github.manifest["default_permissions"]["contents"] = "read"
    del github.manifest["default_permissions"]["merge_queues"]
    github.manifest["default_events"] = ["pull_request", "issue_comment", "push"]
    code, text = doctor()
    assert code == 0
    assert "warn github the App lacks contents: write, merge_queues: read, the event" in text


def test_offline_it_tries_no_chart_host(doctor):
    asked = []

    async def index(request):
        asked.append(request)
        return web.Response()

    with serving(index) as url:
        code, text = doctor(OFFLINE=1, CHART_HOSTS=url)
    assert (code, asked) == (0, []), text
    assert "ok chart host none was tried" in text


def test_without_a_server_it_checks_the_config_the_inventories_and_the_programs(repo, capsys, monkeypatch):
    monkeypatch.chdir(repo.path)
    clusters = "clusters:\n  homelab: {nodes: clusters/homelab.yaml}\n"
    repo.write({".placement.yaml": clusters})
    assert main(["doctor"]) == 0
    subjects = [line.split()[1] for line in capsys.readouterr().out.splitlines()]
    assert {"helm", "kustomize", "config", "inventory"} <= set(subjects) and "database" not in subjects
    for config, failure in (
        (clusters + "  edge: {nodes: gone.yaml}", "edge: gone.yaml"),
        ("fail_no: never", "fail_on"),
    ):
        repo.write({".placement.yaml": config})
        assert main(["doctor"]) == 1
        assert [failure in line for line in capsys.readouterr().out.splitlines() if "FAIL" in line] == [True]


def test_it_counts_the_nodes_of_a_nomad_cluster(repo, capsys):
    agents = {"agents/a.hcl": 'name = "a"\nclient { enabled = true }', "agents/rest.hcl": "client { enabled = true }"}
    repo.write(agents | {".placement.yaml": "clusters: {home: {pools: agents/*.hcl}}"})
    assert main(["doctor", "--repo", str(repo.path)]) == 0
    assert "home: 1 node, 1 pool" in capsys.readouterr().out


def test_a_live_inventory_that_cannot_be_read_fails(doctor, tmp_path, monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    (tmp_path / "index.yaml").write_text("home: {in_cluster: true, repositories: [org/charts]}")
    code, text = doctor(INVENTORIES=tmp_path / "index.yaml")
    assert code == 1
    assert "FAIL live home: the bot does not run in a cluster" in text
