"""What the other sources of a repository deploy, and what a review says of a cluster's room."""

import json

import pytest

from bot.model.options import Options
from bot.report import markdown
from bot.review import explain
from bot.schedulers import SCHEDULERS
from bot.sources.gitops.folder import Folder
from tests.support.placing import cluster, manifest
from tests.support.repos import Repo, rules_of

NODES = """
observed: true
nodes:
  - name: nuc-1
    labels: {kubernetes.io/hostname: nuc-1}
    allocatable: {cpu: 4, memory: 16Gi}
    pods: [{name: db, requests: {memory: 12Gi}}]
priorityClasses: []
"""
CLASS = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 0}"


def app(spec):
    return {"app/objects.yaml": json.dumps(manifest(spec))}


@pytest.fixture
def home(tmp_path):
    files = {".placement.yaml": "clusters: {home: {nodes: home.yaml}}", "home.yaml": NODES, "infra/objects.yaml": CLASS}
    overlays = {f"{name}/kustomization.yaml": "resources: [objects.yaml]" for name in ("app", "infra")}
    return Repo(tmp_path / "home", files | overlays | app("{}"))


def test_a_class_of_an_untouched_source_counts_and_is_rendered_once(home, tmp_path, monkeypatch):
    rendered, render = [], Folder.render
    monkeypatch.setattr(Folder, "render", lambda self, *rest: rendered.append(self.name) or render(self, *rest))
    assert rules_of(home.propose(app("priorityClassName: high"), cache_dir=tmp_path / "cache")) == []
    assert "infra" in rendered
    rendered.clear()
    assert rules_of(home.propose(app("priorityClassName: hihg"), cache_dir=tmp_path / "cache")) == ["missing-reference"]
    assert set(rendered) == {"app"}


def test_a_summary_follows_the_files_of_its_source(home, tmp_path):
    assert rules_of(home.propose(app("priorityClassName: high"), cache_dir=tmp_path / "cache")) == []
    home.git("checkout", "-q", "main")
    home.commit({"infra/objects.yaml": CLASS.replace("high", "top")})
    assert rules_of(home.propose(app("priorityClassName: high"), cache_dir=tmp_path / "cache")) == ["missing-reference"]


def test_explain_shows_each_node_s_room(home):
    text = markdown.explanation(explain(home.path, "main", "main", "Deployment/web", Options(offline=True)), None)
    assert "| `nuc-1` | ✅ fits | 4 cpu, 4Gi memory |" in text


@pytest.mark.parametrize(
    ("node", "more", "left_out"),
    [
        ("", "", ("capacity", "existing volumes")),
        ("allocatable: {cpu: 1}", "", ("running pods", "existing volumes")),
        ("allocatable: {cpu: 1}, pods: []", "volumes: []", ()),
    ],
)
def test_the_caveat_names_only_what_the_inventory_leaves_out(node, more, left_out):
    assert SCHEDULERS["kubernetes"].not_in_inventory(cluster(f"{{nodes: [{{name: a, {node}}}], {more}}}")) == left_out
