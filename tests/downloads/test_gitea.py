"""Version bumps through a real Gitea's Helm repository, OCI registry and git server."""

import base64
import json
import re
import secrets
import subprocess
from types import SimpleNamespace

import pytest

from bot.downloads import http
from bot.support import tools, yamlio
from tests.support.forges import gitea  # noqa: F401
from tests.support.gitops import (
    HOME,
    application,
    chart_archive,
    deployment,
    flux,
    flux_source,
    kustomization,
    line_at,
    manifest,
    oci_release,
    only,
    pinned,
    reasons,
    release,
)
from tests.support.loopback import request
from tests.support.proxy import proxy_up
from tests.support.repos import START, Repo, rules_of

POOLS = {"1.0.0": None, "1.1.0": "worker", "2.0.0": "gpu", "2.1.0+build": "gpu"}


@pytest.fixture(scope="module")
def published(gitea, tmp_path_factory):  # noqa: F811
    """A private organisation's chart, whose versions from 2.0.0 on ask for a pool that the cluster lacks."""
    folder, owner, host = tmp_path_factory.mktemp("published"), f"vendor-{secrets.token_hex(3)}", gitea.url[7:]
    gitea.api("admin", "POST", "/orgs", {"username": owner, "visibility": "private"})
    secret = base64.b64encode(f"admin:{gitea.tokens['admin']}".encode()).decode()
    config = folder / "auth.json"
    config.write_text(json.dumps({"auths": {host: {"auth": secret}}}))
    index, digests = f"{gitea.url}/api/packages/{owner}/helm", {}
    for version, pool in POOLS.items():
        archive = folder / f"app-{version}.tgz"
        archive.write_bytes(chart_archive(version, pool))
        headers = {"Authorization": f"Basic {secret}", "Content-Type": "application/octet-stream"}
        assert request("POST", f"{index}/api/charts", archive.read_bytes(), headers)[0] == 201
        push = [
            tools.find("helm"),
            "push",
            archive,
            f"oci://{host}/{owner}",
            "--plain-http",
            "--registry-config",
            config,
        ]
        printed = subprocess.check_output(push, stderr=subprocess.STDOUT, text=True, env={"HOME": str(folder)})
        digests[version] = re.search(r"sha256:\w+", printed)[0]

    gitea.api("admin", "POST", f"/orgs/{owner}/repos", {"name": "bases", "private": True})
    bases = Repo(folder / "bases", {"live/kustomization.yaml": kustomization("../base")} | START)
    for tag, pool in (("v1.0.0", "worker"), ("v2.0.0", "gpu")):
        chart = {"charts/app/values.yaml": f"nodeSelector: {{node.webgrip.io/pool: {pool}}}"}
        bases.commit({"base/kustomization.yaml": kustomization("api.yaml"), "base/api.yaml": pinned(pool)} | chart)
        bases.git("tag", tag)
    git = f"{gitea.url}/{owner}/bases"
    bases.git("-c", f"http.extraHeader=Authorization: Basic {secret}", "push", "-q", "--tags", git, "main")
    return SimpleNamespace(host=host, config=config, index=index, oci=f"oci://{host}/{owner}", git=git, digests=digests)


@pytest.fixture
def bump(repo, published, monkeypatch):
    """Review, as the server would, a change from `files(old)` to `files(new)`."""
    monkeypatch.setenv("PLACEMENT_CHART_HOSTS", published.host)
    monkeypatch.setenv("PLACEMENT_REGISTRY_CONFIG", str(published.config))

    def review(files, old, new):
        repo.commit(HOME | files(old))
        return repo.propose(files(new), offline=False, restrict_hosts=True, repository_urls=("https://a.invalid/t/r",))

    return review


def from_helm_repository(url, **spec):
    def files(version):
        source = {"kind": "HelmRepository", "name": "vendor", "namespace": "flux-system"}
        return {
            "flux/all.yaml": flux("apps", "./apps", targetNamespace="apps") + flux("sources", "./sources"),
            "sources/vendor.yaml": flux_source("HelmRepository", "vendor", "flux-system", url=url),
            "apps/release.yaml": release(
                chart={"spec": {"chart": "app", "version": version, "sourceRef": source}}, **spec
            ),
        }

    return files


def from_oci_repository(published, key):
    return lambda value: {
        "flux/apps.yaml": flux("apps", "./apps"),
        "apps/release.yaml": oci_release(f"{published.oci}/app", {key: value}),
    }


@pytest.mark.parametrize("kind", ["index", "oci"])
@pytest.mark.parametrize("version", ["2.0.0", "2.0.x", "2.1.0+build"])
def test_a_release_bump_is_found_on_the_line_of_its_version(repo, published, bump, kind, version):
    review = bump(from_helm_repository(getattr(published, kind)), "1.0.0", version)
    assert (only(review).workload, review.skipped) == ("Deployment/packed", ())
    assert line_at(repo, only(review)) == ("apps/release.yaml", f"version: {version}")


def test_a_harmless_bump_shows_its_change_and_passes(published, bump):
    review = bump(from_helm_repository(published.index), "1.0.0", "^1.0.0")
    assert review.outcome == "passed" and [each.field for each in review.changes] == ["nodeSelector"]


def test_the_releases_own_values_still_apply_to_the_new_chart(published, bump):
    files = from_helm_repository(published.oci, values={"nodeSelector": {"node.webgrip.io/pool": "worker"}})
    review = bump(files, "1.0.0", "2.0.0")
    assert review.outcome == "passed" and review.is_quiet


@pytest.mark.parametrize(("key", "new"), [("tag", "2.0.0"), ("semver", "~2.0"), ("digest", None)])
def test_an_oci_repository_bump_is_found_on_its_own_line(repo, published, bump, key, new):
    old, new = ("1.0.0", new) if new else (published.digests["1.0.0"], published.digests["2.0.0"])
    assert line_at(repo, only(bump(from_oci_repository(published, key), old, new)))[1] == f"{key}: {new}"


def test_a_digest_wins_over_its_tag(published, bump):
    def files(version):
        ref = {"tag": "1.0.0", "digest": published.digests[version]}
        return {"apps/release.yaml": oci_release(f"{published.oci}/app", ref)}

    assert rules_of(bump(files, "1.0.0", "2.0.0")) == ["unschedulable"]


@pytest.mark.parametrize("kind", ["index", "oci"])
def test_an_application_bump_is_found_on_its_target_revision(repo, published, bump, kind):
    url = getattr(published, kind).removeprefix("oci://")
    review = bump(lambda each: {"a.yaml": application(repoURL=url, chart="app", targetRevision=each)}, "1.0.0", "2.0.0")
    assert line_at(repo, only(review)) == ("a.yaml", "targetRevision: 2.0.0")


def umbrella(url, version, locked=None):
    entry = {"name": "app", "repository": url, "version": version}
    metadata = {"apiVersion": "v2", "name": "site", "version": "1.0.0", "dependencies": [entry]}
    lock = {"site/Chart.lock": yamlio.dump({"dependencies": [entry | {"version": locked}]})} if locked else {}
    return {"site/Chart.yaml": yamlio.dump(metadata), "site/values-homelab.yaml": "{}"} | lock


@pytest.mark.parametrize("kind", ["index", "oci"])
def test_a_dependency_bump_is_found_on_the_line_of_its_version(repo, published, bump, kind):
    review = bump(lambda version: umbrella(getattr(published, kind), version), "1.0.0", "2.0.0")
    [finding] = [each for each in review.findings if each.rule == "unschedulable"]
    assert line_at(repo, finding) == ("site/Chart.yaml", "version: 2.0.0")


def test_the_lock_decides_within_the_range(published, bump):
    review = bump(lambda locked: umbrella(published.index, ">=1.0.0", locked), "1.0.0", "1.1.0")
    assert [each.after for each in review.changes] == [{"node.webgrip.io/pool": "worker"}]


def test_a_lock_that_is_out_of_date_does_not_hide_a_bump(published, bump):
    assert "unschedulable" in rules_of(
        bump(lambda version: umbrella(published.index, version, "1.0.0"), "1.0.0", "2.0.0")
    )


def test_a_remote_base_is_found_on_the_line_of_its_address(repo, published, bump):
    def files(tag):
        top = kustomization("own.yaml", f"{published.git}//live?ref={tag}")
        return {"deploy/kustomization.yaml": top, "deploy/own.yaml": deployment("own")}

    assert line_at(repo, only(bump(files, "v1.0.0", "v2.0.0")))[1].endswith("?ref=v2.0.0")


def test_a_remote_file_is_built_in(published, bump):
    def files(tag):
        url = published.git.replace(published.host, f"{published.host}/api/v1/repos") + f"/raw/{tag}/base/api.yaml"
        return {"deploy/kustomization.yaml": kustomization(url)}

    assert only(bump(files, "v1.0.0", "v2.0.0")).workload == "Deployment/api"


def test_a_chart_in_another_git_repository_is_rendered(repo, published, bump):
    def files(tag):
        chart = {"spec": {"chart": "charts/app", "sourceRef": {"kind": "GitRepository", "name": "vendor"}}}
        source = flux_source("GitRepository", "vendor", url=published.git, ref={"tag": tag})
        return {"apps/release.yaml": source + release(chart=chart)}

    assert line_at(repo, only(bump(files, "v1.0.0", "v2.0.0"))) == ("apps/release.yaml", "tag: v2.0.0")


@pytest.mark.parametrize("kind", ["index", "oci"])
def test_without_credentials_the_bump_is_unchecked(published, bump, monkeypatch, kind):
    monkeypatch.delenv("PLACEMENT_REGISTRY_CONFIG")
    review = bump(from_helm_repository(getattr(published, kind)), "1.0.0", "2.0.0")
    assert review.outcome == "unchecked" and f"`{published.host}`" in reasons(review)


def test_a_remote_base_is_under_the_host_rule(published, bump, monkeypatch):
    monkeypatch.delenv("PLACEMENT_CHART_HOSTS")
    review = bump(
        lambda tag: {"k/kustomization.yaml": kustomization(f"{published.git}//live?ref={tag}")}, "v1.0.0", "v2.0.0"
    )
    assert review.outcome == "unchecked" and f"add `{published.host}`" in reasons(review)


def k3s_chart(at, version):
    spec = {"repo": at.index, "chart": "app", "version": version}
    return {"k3s.yaml": manifest("helm.cattle.io/v1", "HelmChart", "app", spec=spec)}


def helmfile(at, version):
    releases = [{"name": "app", "chart": "vendor/app", "version": version}]
    return {"helmfile.yaml": yamlio.dump({"repositories": [{"name": "vendor", "url": at.index}], "releases": releases})}


def inflated(at, version):
    return {"k/kustomization.yaml": kustomization(helmCharts=[{"name": "app", "repo": at.index, "version": version}])}


def chart_in_git(at, version):
    return {"a.yaml": application(repoURL=at.git, path="charts/app", targetRevision=f"v{version}", helm={})}


NAMING_A_VERSION = {
    "HelmRelease": lambda at, version: from_helm_repository(at.index)(version),
    "OCI tag": lambda at, version: from_oci_repository(at, "tag")(version),
    "OCI range": lambda at, version: from_oci_repository(at, "semver")(f"~{version}"),
    "Application": lambda at, version: {"a.yaml": application(repoURL=at.index, chart="app", targetRevision=version)},
    "k3s": k3s_chart,
    "helmfile": helmfile,
    "helmCharts": inflated,
    "dependency": lambda at, version: umbrella(at.index, version),
    "locked OCI dependency": lambda at, version: umbrella(at.oci, ">=1.0.0", version),
    "chart in git": chart_in_git,
    "base": lambda at, version: {"k/kustomization.yaml": kustomization(f"{at.git}//live?ref=v{version}")},
}


@pytest.mark.parametrize("kind", NAMING_A_VERSION)
def test_a_bump_to_a_version_that_is_not_listed_fails(published, bump, kind):
    review = bump(lambda version: NAMING_A_VERSION[kind](published, version), "1.0.0", "9.9.9")
    assert review.outcome == "failed" and set(rules_of(review)) == {"render-failed"}
    assert all("9.9.9" in each.message and each.location for each in review.failing)


@pytest.mark.parametrize("kind", ["HelmRelease", "helmCharts", "dependency", "base"])
def test_it_is_only_unchecked_where_base_had_no_chart_either(published, bump, kind):
    review = bump(lambda version: NAMING_A_VERSION[kind](published, version), "8.8.8", "9.9.9")
    assert review.outcome == "unchecked" and not any(each.host_down for each in review.skipped)


@pytest.fixture
def proxied(gitea, published, bump, monkeypatch, tmp_path):  # noqa: F811
    """The same addresses behind a proxy, which is `proxy`."""
    monkeypatch.setattr(http, "PAUSES", (0, 0))
    with proxy_up(gitea.url) as proxy:
        host, auths = proxy.url[7:], json.loads(published.config.read_text())["auths"]
        (tmp_path / "auth.json").write_text(json.dumps({"auths": auths | {host: auths[published.host]}}))
        monkeypatch.setenv("PLACEMENT_REGISTRY_CONFIG", str(tmp_path / "auth.json"))
        monkeypatch.setenv("PLACEMENT_CHART_HOSTS", f"{host} {published.host}")
        addresses = {name: getattr(published, name).replace(published.host, host) for name in ("index", "oci", "git")}
        yield SimpleNamespace(proxy=proxy, **addresses)


@pytest.mark.parametrize("fault", ["429", "502", "drop"])
@pytest.mark.parametrize("kind", ["HelmRelease", "OCI tag", "base"])
def test_a_download_is_tried_again(proxied, bump, kind, fault):
    faults = [fault] * 2
    proxied.proxy.fault = lambda request: faults.pop() if faults else None
    review = bump(lambda version: NAMING_A_VERSION[kind](proxied, version), "1.0.0", "2.0.0")
    assert only(review) and not review.skipped and not faults


@pytest.mark.parametrize("kind", NAMING_A_VERSION)
def test_a_host_that_stays_down_is_told_and_not_remembered(repo, proxied, kind, tmp_path):
    options = {"offline": False, "cache_dir": tmp_path / "cache", "repository_urls": ("https://a.invalid/t/r",)}
    repo.commit(HOME | NAMING_A_VERSION[kind](proxied, "1.0.0"))
    proxied.proxy.fault = lambda request: "502"
    review = repo.propose(NAMING_A_VERSION[kind](proxied, "2.0.0"), **options)
    assert review.outcome == "unchecked" and any(each.host_down for each in review.unchecked)
    proxied.proxy.fault = lambda request: None
    assert "unschedulable" in rules_of(repo.propose({}, **options))
