"""The chart, the Compose file and the image's command."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from bot.clusters import autoscalers
from bot.clusters.live import plural
from bot.placement.cluster.entries import SECTIONS
from bot.server.inventories import read_grants
from bot.server.settings import read_settings
from bot.support import limits, tools
from tests.support.loopback import request
from tests.support.repos import Repo
from tests.support.running import bot_up, for_github

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "chart"
SEVERAL = ["--set", "replicas=2,persistence.enabled=false"]


def template(*flags):
    command = [tools.find("helm"), "template", "placement-bot", CHART, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def objects(*flags):
    done = template(*flags)
    assert done.returncode == 0, done.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(done.stdout) if each}


def test_the_chart_passes_its_own_audit(tmp_path, each_helm):
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in CHART.rglob("*") if path.is_file()}
    config = {"clusters": {preset: {"preset": preset} for preset in ("eks", "gke", "aks", "k3s", "kind", "talos")}}
    review = Repo(tmp_path / "own", files | {".placement.yaml": json.dumps(config)}).audit()
    assert (review.sources, review.findings, review.skipped) == (("deploy/chart",), (), ())


def test_the_chart_names_this_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert objects()["Deployment"]["spec"]["template"]["spec"]["containers"][0]["image"] == f"placement-bot:{version}"


def test_one_sqlite_database_never_has_two_pods():
    assert objects()["Deployment"]["spec"]["strategy"]["type"] == "Recreate"
    assert "several replicas cannot share SQLite" in template("--set", "replicas=2").stderr


def test_several_replicas_need_postgresql_and_no_volume():
    rendered = objects(*SEVERAL, "--set", "env.PLACEMENT_WORKERS=4")
    assert "PersistentVolumeClaim" not in rendered
    database, workers = rendered["Deployment"]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert database["valueFrom"]["secretKeyRef"] == {"name": "placement-bot", "key": "PLACEMENT_DATABASE_URL"}
    assert workers == {"name": "PLACEMENT_WORKERS", "value": "4"}


def test_the_ingress_exposes_the_webhook_alone():
    (rule,) = objects("--set", "ingress.enabled=true,ingress.host=bot.example")["Ingress"]["spec"]["rules"]
    assert [(each["path"], each["pathType"]) for each in rule["http"]["paths"]] == [("/webhook", "Exact")]


def test_the_pod_has_no_access_to_the_cluster_by_default():
    rendered = objects()
    assert "ClusterRole" not in rendered
    assert rendered["Deployment"]["spec"]["template"]["spec"]["automountServiceAccountToken"] is False


def test_the_live_inventory_has_a_role_that_lists_only_what_it_reads(github, tmp_path):
    rendered = objects("--set", "liveInventory.enabled=true,liveInventory.repositories={org/charts}")
    allowed = {(name, *rule["verbs"]) for rule in rendered["ClusterRole"]["rules"] for name in rule["resources"]}
    read = ("Node", "ConfigMap", *autoscalers.KINDS, *(kind for each in SECTIONS.values() for kind in each.kinds))
    assert allowed == {(plural(kind), "list") for kind in read}
    assert [
        each["resourceNames"] for each in rendered["ClusterRole"]["rules"] if "configmaps" in each["resources"]
    ] == [[autoscalers.STATUS]]
    pod = rendered["Deployment"]["spec"]["template"]["spec"]
    assert pod["automountServiceAccountToken"]
    assert pod["serviceAccountName"] == rendered["ClusterRoleBinding"]["subjects"][0]["name"]

    (variable,), (*_, mount) = (pod["containers"][0][key] for key in ("env", "volumeMounts"))
    index = tmp_path / Path(variable["value"]).relative_to(mount["mountPath"])
    index.write_text(rendered["ConfigMap"]["data"][index.name])
    grants = read_grants(read_settings(for_github(github) | {variable["name"]: str(index)}))
    assert grants["github", "org/charts"]["live"].account


def test_the_pod_runs_as_the_image_s_user():
    context = objects()["Deployment"]["spec"]["template"]["spec"]["securityContext"]
    assert f"\nUSER {context['runAsUser']}:{context['runAsGroup']}\n" in (ROOT / "Dockerfile").read_text()
    assert context["runAsNonRoot"]


def test_the_health_check_and_the_probes_follow_the_server(github):
    _, *check = json.loads(re.search(r"(?s)HEALTHCHECK.*?CMD (\[.*?\])\n", (ROOT / "Dockerfile").read_text())[1])
    container = objects()["Deployment"]["spec"]["template"]["spec"]["containers"][0]
    with bot_up(for_github(github)) as bot:
        command = [sys.executable, *(word.replace("8080", str(bot.port)) for word in check)]
        assert subprocess.run(command).returncode == 0
        for probe in "startupProbe", "livenessProbe", "readinessProbe":
            assert request("GET", bot.url + container[probe]["httpGet"]["path"])[0] == 200
    assert subprocess.run(command, capture_output=True).returncode == 1


@pytest.fixture
def compose(tmp_path):
    """What real Compose makes of the file, with the variables that `.env` holds."""
    program = tools.install("docker-compose", "5.5.1") / "docker-compose"
    (tmp_path / "compose.yaml").write_bytes((ROOT / "compose.yaml").read_bytes())
    settings = "PLACEMENT_WEBHOOK_SECRET=s\nPLACEMENT_FORGEJO_URL=https://forge.example\nPLACEMENT_FORGEJO_TOKEN=t\n"
    (tmp_path / "placement.env").write_text(settings)

    def resolve(variables):
        (tmp_path / ".env").write_text(variables)
        command = [program, "config", "--format", "json"]
        return subprocess.run(
            command, cwd=tmp_path, env={"HOME": str(tmp_path), "PATH": os.defpath}, capture_output=True, text=True
        )

    return resolve


def test_compose_gives_the_bot_its_settings_and_its_database(compose):
    services = json.loads(compose("POSTGRES_PASSWORD=chosen\n").stdout)["services"]
    settings = read_settings(services["bot"]["environment"])
    assert settings.database_url == "postgresql+psycopg://placement:chosen@database/placement"
    assert services["database"]["environment"] == {"POSTGRES_USER": "placement", "POSTGRES_PASSWORD": "chosen"}


def test_compose_has_no_default_password(compose):
    assert re.search("POSTGRES_PASSWORD.*put a random one in .env", compose("").stderr)


def test_a_long_number_reaches_the_bot_as_it_was_written(tmp_path, each_helm):
    (tmp_path / "values.yaml").write_text("env: {PLACEMENT_GITHUB_APP_ID: 1234567, PLACEMENT_LOG_LEVEL: debug}")
    env = objects("-f", tmp_path / "values.yaml")["Deployment"]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert [each["value"] for each in env] == ["1234567", "debug"]


def test_the_volume_holds_all_that_the_bot_may_keep():
    size = objects()["PersistentVolumeClaim"]["spec"]["resources"]["requests"]["storage"]
    assert int(size.removesuffix("Gi")) * 1024 * limits.MIB > limits.DISK_BYTES + limits.REPOSITORY_BYTES
