"""The sources outside a review count towards a cluster's state, also when their summaries come from the cache."""

import pytest

from bot import api
from bot.model.rendering import RenderFailure
from bot.render.manifests.output import Output
from bot.sources.gitops.folder import Folder
from tests.support.gitops import HOME, config_map, deployment, flux, kustomization, manifest, packed_chart
from tests.support.repos import START, Repo, rules_of

NODES = """
observed: true
nodes:
  - {name: a, labels: {kubernetes.io/hostname: a}}
  - {name: b, labels: {kubernetes.io/hostname: b}}
priorityClasses: []
"""
HOSTNAME = "kubernetes.io/hostname"
CLASS = manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=0)


def near(app):
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}}
    return {"requiredDuringSchedulingIgnoredDuringExecution": [term]}


def on(node, name="db", **pod):
    return {f"apps/{name}/app/objects.yaml": deployment(name, nodeSelector={HOSTNAME: node}, **pod)}


@pytest.fixture
def home(tmp_path):
    names = ("db", "web", "classes")
    files = {
        "clusters/homelab.yaml": NODES,
        "flux/root.yaml": flux("root", "./apps"),
        "apps/kustomization.yaml": kustomization(*(f"{name}/ks.yaml" for name in names)),
        "apps/classes/app/objects.yaml": CLASS,
        **on("a"),
        **on("a", "web", affinity={"podAffinity": near("db")}),
    }
    for name in names:
        files[f"apps/{name}/ks.yaml"] = flux(name, f"./apps/{name}/app", targetNamespace="apps")
        files[f"apps/{name}/app/kustomization.yaml"] = kustomization("objects.yaml")
    return Repo(tmp_path / "home", START | HOME | files)


@pytest.fixture
def built(monkeypatch):
    """The folders that are built, or whose build is read from the cache."""
    folders, build = set(), Folder._build
    monkeypatch.setattr(Folder, "_build", lambda self: folders.add(self.folder) or build(self))
    return folders


def test_the_next_push_opens_no_untouched_folder(home, built, tmp_path):
    first = home.propose(on("a", priorityClassName="hihg"), cache_dir=tmp_path / "cache")
    assert "missing-reference" in rules_of(first)
    assert "apps/classes/app" in built
    built.clear()
    assert rules_of(home.propose(on("a", priorityClassName="high"), cache_dir=tmp_path / "cache")) == []
    assert built == {"apps", "apps/db/app"}


def test_a_cached_workload_that_the_change_strands_is_reported(home, tmp_path):
    cold, warm = (home.propose(on("b"), cache_dir=tmp_path / "cache") for _ in range(2))
    assert [(each.rule, each.workload) for each in warm.findings] == [("unschedulable", "Deployment/web")]
    assert warm.findings == cold.findings


def test_one_pull_request_does_not_see_what_another_changes(home, tmp_path):
    renamed = {"apps/classes/app/objects.yaml": CLASS.replace("high", "top")}
    home.propose(renamed, cache_dir=tmp_path / "cache")
    home.git("checkout", "-q", "-b", "other", "main")
    home.commit(on("a", priorityClassName="top"))
    review = api.review(home.path, "main", "other", api.Options(offline=True, cache_dir=tmp_path / "cache"))
    assert "missing-reference" in rules_of(review)


def test_a_source_that_did_not_render_is_tried_again_once_more_is_at_hand(home, built, tmp_path, monkeypatch):
    home.commit({"apps/classes/app/kustomization.yaml": kustomization("objects.yaml", "https://git.invalid/base")})
    home.propose(on("a", priorityClassName="high"), cache_dir=tmp_path / "cache")
    built.clear()
    home.propose(on("a", priorityClassName="system-node-critical"), cache_dir=tmp_path / "cache")
    assert built == {"apps", "apps/db/app"}
    (tmp_path / "new-1.0.0.tgz").touch()
    monkeypatch.setenv("PLACEMENT_CHART_DIR", str(tmp_path))
    home.propose(on("a", priorityClassName="high"), cache_dir=tmp_path / "cache")
    assert "apps/classes/app" in built


def test_a_new_anti_affinity_reaches_a_workload_that_asks_nothing(home):
    home.commit({"apps/web/app/objects.yaml": deployment("web")})
    review = home.propose(on("a", affinity={"podAntiAffinity": near("web")}))
    assert "Kustomization/flux-system/web" in review.sources
    assert "Kustomization/flux-system/classes" not in review.sources


def test_a_pull_request_cannot_change_what_is_cached_for_another(home, tmp_path):
    """Its second ConfigMap makes the reference of an untouched source ambiguous."""
    variables = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}}
    home.commit(
        {
            "apps/classes/ks.yaml": flux("classes", "./apps/classes/app", **variables),
            "apps/classes/app/objects.yaml": CLASS.replace("high", "${CLASS}"),
            "apps/db/app/settings.yaml": config_map("settings", CLASS="high"),
            "apps/db/app/kustomization.yaml": kustomization("objects.yaml", "settings.yaml"),
            "apps/db/ks.yaml": flux("db", "./apps/db/app"),
            "apps/web/ks.yaml": flux("web", "./apps/web/app"),
        }
    )
    rival = deployment("web") + config_map("settings", CLASS="top")
    home.propose({"apps/web/app/objects.yaml": rival}, cache_dir=tmp_path / "cache")
    home.git("checkout", "-q", "main")
    assert rules_of(home.propose(on("a", "web", priorityClassName="high"), cache_dir=tmp_path / "cache")) == []


def test_a_failed_parent_on_a_cluster_without_an_inventory_is_tried_again(home, tmp_path, monkeypatch):
    clusters = (
        "clusters:\n  homelab: {home: true, nodes: clusters/homelab.yaml, paths: [apps]}\n  hub: {paths: [hub]}\n"
    )
    home.commit(
        {
            ".placement.yaml": clusters,
            "apps/kustomization.yaml": kustomization("db/ks.yaml", "web/ks.yaml"),
            "apps/classes/ks.yaml": None,
            "hub/ks.yaml": flux("hub", "./hub/spokes"),
            "hub/spokes/kustomization.yaml": kustomization("../../spoke.yaml"),
            "spoke.yaml": flux("classes", "./apps/classes/app"),
        }
    )
    build = Folder._build
    with monkeypatch.context() as outage:
        failed = Output(failure=RenderFailure("no connection"))
        outage.setattr(Folder, "_build", lambda self: failed if self.folder == "hub/spokes" else build(self))
        first = home.propose(on("a", priorityClassName="high"), cache_dir=tmp_path / "cache")
    assert rules_of(first) == ["missing-reference"]
    assert rules_of(home.propose({"README.md": "Again.\n"}, cache_dir=tmp_path / "cache")) == []


def test_a_bumped_archive_on_the_base_branch_changes_the_cached_answer(repo, tmp_path):
    def with_class(name):
        files = {
            "Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0}",
            "templates/a.yaml": CLASS.replace("high", name),
        }
        return {"charts/classes/charts/lib-1.0.0.tgz": packed_chart("lib", files)}

    chart = {"charts/classes/Chart.yaml": "{apiVersion: v2, name: classes, version: 1.0.0}"}
    bound = {"charts/classes/values-homelab.yaml": "a: 1", "apps/kustomization.yaml": kustomization("web.yaml")}
    repo.commit(
        HOME | chart | bound | with_class("high") | {"clusters/homelab.yaml": NODES, "apps/web.yaml": deployment()}
    )
    needy = {"apps/web.yaml": deployment(priorityClassName="high")}
    assert rules_of(repo.propose(needy, cache_dir=tmp_path / "cache")) == []
    repo.git("checkout", "-q", "main")
    repo.commit(with_class("top"))
    assert rules_of(repo.propose(needy, cache_dir=tmp_path / "cache")) == ["missing-reference"]
