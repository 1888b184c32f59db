"""The examples in docs/gitops.md and docs/remote-charts.md."""

import re
from pathlib import Path

from bot.downloads.credentials import RegistryCredentials
from bot.downloads.hosts import HostRule, host_of
from tests.support.gitops import HOME, flux, kustomization, oci_release, only, pinned, release
from tests.support.repos import rules_of

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language, start=""):
    return re.search(rf"(?s)```{language}\n({re.escape(start)}.*?)```", (DOCS / page).read_text())[1]


def test_the_config_binds_an_overlay_by_its_path(repo):
    repo.commit({".placement.yaml": example("gitops.md", "yaml", "# .placement.yaml")})
    files = {"deploy/edge/kustomization.yaml": kustomization("api.yaml"), "deploy/edge/api.yaml": pinned("worker")}
    assert only(repo.propose(files)).clusters == ("staging",)


def test_the_json_patch_gets_its_null_to_helm(repo):
    chart = {"charts/app/values.yaml": "nodeSelector: {disk: tape}\n"}
    repo.commit(HOME | chart | {"flux/apps.yaml": flux("apps", "./apps"), "apps/release.yaml": release()})
    review = repo.propose({"apps/kustomization.yaml": example("gitops.md", "yaml", "# apps/kustomization.yaml")})
    assert (rules_of(review), rules_of(review, "resolved")) == ([], ["unschedulable"])


def test_the_host_list_allows_what_its_table_says(monkeypatch):
    monkeypatch.setenv(*example("remote-charts.md", "sh").strip().replace('"', "").split("="))
    rule = HostRule(True, set)
    assert all(map(rule.is_listed, map(host_of, ["http://192.168.1.20:3000", "https://a.githubusercontent.com"])))
    assert not rule.is_listed(host_of("http://192.168.1.20:3001"))


def test_the_credentials_go_to_their_host_over_https_only(monkeypatch, tmp_path):
    (tmp_path / "auth.json").write_text(example("remote-charts.md", "json"))
    monkeypatch.setenv("PLACEMENT_REGISTRY_CONFIG", str(tmp_path / "auth.json"))
    urls = ["https://harbor.home.example/v2/", "http://harbor.home.example/", "https://harbor.home.example:8443/"]
    assert [bool(RegistryCredentials().header(url)) for url in urls] == [True, False, False]


def test_the_policy_fails_a_bump_that_was_not_rendered(repo):
    repo.commit({".placement.yaml": example("remote-charts.md", "yaml"), "release.yaml": oci_release()})
    assert repo.propose({"release.yaml": oci_release(ref={"tag": "1.0.1"})}).outcome == "failed"
