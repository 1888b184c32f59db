"""Finding job files, and reading them with what cannot be known."""

import json

import pytest

from bot.api import review
from bot.support import tools
from tests.support.cases import run_cli
from tests.support.jobs import CONFIG, FILE, NODES, REFUSED, constraint, homelab, job
from tests.support.repos import START, Repo, rules_of

NOWHERE = constraint("meta.gpu", "true")
UNSET = 'variable "x" {}'


def line_of(finding, repo):
    return (repo.path / finding.location.path).read_text().splitlines()[finding.location.line - 1]


@pytest.mark.parametrize("name", ["jobs/b", "jobs/b.txt", "jobs/gitea/nomad.job", "other/b.conf"])
def test_a_job_file_is_found_by_its_content(name, tmp_path):
    assert rules_of(homelab(tmp_path).propose({name: job(NOWHERE, name="b")})) == ["unschedulable"]


def test_a_job_of_any_name_is_reviewed_when_a_file_that_it_reads_changes(tmp_path):
    reading = job('datacenters = [file("site.txt")]', name="b")
    repo = homelab(tmp_path, {"jobs/b.conf": reading, "jobs/site.txt": "*"})
    assert rules_of(repo.propose({"jobs/site.txt": "nowhere"})) == ["unschedulable"]


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    repo = homelab(tmp_path)
    (finding,) = repo.propose({FILE: "\ufeff" + job(NOWHERE).replace("\n", "\r\n")}).findings
    assert "meta.gpu" in line_of(finding, repo)


@pytest.mark.parametrize(
    "text",
    [
        {"job": {"b": {"datacenters": ["x"], "group": {"g": {"task": {"t": {"driver": "docker"}}}}}}},
        {"Job": {"ID": "b", "Datacenters": ["x"], "TaskGroups": [{"Name": "g", "Tasks": [{"Driver": "docker"}]}]}},
    ],
)
def test_a_job_in_json_is_judged(text, tmp_path):
    (finding,) = homelab(tmp_path).propose({"jobs/b.json": json.dumps(text, indent=1)}).findings
    assert (finding.rule, finding.workload) == ("unschedulable", "Group/b.g")


def test_a_job_that_no_source_reads_is_named(tmp_path):
    embedded = f'resource "nomad_job" "b" {{\n  jobspec = <<EOT{job(NOWHERE)}EOT\n}}\n'
    review = homelab(tmp_path).propose({"main.tf": embedded, "docs/b.nomad": job(), "README.md": job()})
    assert [(each.source, each.unchecked) for each in review.skipped] == [
        ("main.tf", True),
        ("docs/b.nomad", False),
    ]


def test_a_broken_job_line_does_not_hide_the_file(tmp_path):
    assert rules_of(homelab(tmp_path).propose({FILE: job().replace("job ", "jbo ")})) == ["render-failed"]


@pytest.mark.parametrize(
    "parts",
    [
        {"top": UNSET, "job": "datacenters = var.x"},
        {"top": UNSET, "job": 'datacenters = [var.x == "prod" ? "home" : "lab"]'},
        {"top": UNSET + "; locals { c = { a = upper(var.x) } }", "job": constraint("meta.disk", "${local.c.a}")},
        {"top": UNSET, "group": "count = var.x + 5; constraint { distinct_hosts = true }"},
        {"top": UNSET, "task": "resources { memory = var.x.memory * 2 }"},
        {"top": UNSET, "job": 'dynamic "constraint" {; for_each = var.x; content {; attribute = "${meta.a}"; }; }'},
        {"top": 'variable "x" { default = "{{ n }}" }', "group": "count = var.x"},
        {"job": "datacenters = __DC__"},
        {"job": "datacenters = {{ dcs | to_json }}"},
        {"job": 'datacenters = ["{{ lookup("env", "DC") }}"]'},
        {"job": 'datacenters = [[ var "dcs" . ]]'},
        {"job": 'datacenters = ["${dc}"]'},
        {"job": 'node_pool = "$POOL"'},
        {"job": 'datacenters = [{% if a %}"x"{% else %}"y"{% endif %}]'},
        {"job": '{% if a %}; node_pool = "x"; {% else %}; node_pool = "y"; {% endif %}'},
        {"job": "{% if gpu %};" + NOWHERE + "{% endif %}"},
        {"job": '[[ template "constraints" . ]]'},
        {"group": "count = ${replicas}"},
        {"group": 'count = "{{ replicas }}"'},
    ],
    ids=lambda parts: " ".join(parts.values())[-50:],
)
def test_what_is_unknown_in_placement_is_not_checked_and_no_mismatch(parts, tmp_path):
    review = homelab(tmp_path).propose({FILE: job(**parts)})
    assert (review.findings, review.outcome) == ((), "unchecked")
    assert "depends on a placeholder" in review.skipped[0].reason


@pytest.mark.parametrize(
    "parts",
    [
        {"top": 'variable "x" { type = map(number) }', "job": "priority = var.x.a", "task": "kill_timeout = var.x.b"},
        {"top": UNSET, "task": 'env = var.x; dynamic "template" {; for_each = var.x; content { data = "a" }; }'},
        {"top": UNSET + '; locals { c = { a = var.x, dc = "home" } }', "job": "datacenters = [local.c.dc]"},
        {"job": "priority = {{ priority }}", "image": "hub:{{ tag }}"},
        {"job": "region = __REGION__; meta { a = var.declared_by_terraform }"},
        {"name": "hub-${site}"},
    ],
    ids=lambda parts: " ".join(parts.values())[-50:],
)
def test_what_is_unknown_elsewhere_does_not_matter(parts, tmp_path):
    review = homelab(tmp_path).propose({FILE: job(**parts, group=NOWHERE)})
    assert (rules_of(review), review.skipped) == (["unschedulable"], ())


def test_an_unset_variable_hides_no_mistake(tmp_path):
    text = job(top=UNSET, image="${var.x}:${var.typo}")
    assert rules_of(homelab(tmp_path).propose({FILE: text})) == ["render-failed"]


def test_a_field_that_becomes_unknown_resolves_nothing(tmp_path):
    repo = homelab(tmp_path, {FILE: job('datacenters = ["lab"]')})
    assert repo.propose({FILE: job('datacenters = ["__DC__"]')}).findings == ()


def test_vars_win_over_var_files_and_are_the_line_to_edit(tmp_path):
    entry = CONFIG + "nomad:\n  - path: jobs\n    var_files: [vars.json]\n"
    files = {FILE: job(constraint("meta.disk", "${var.x}"), top=UNSET), "vars.json": '{"x": "ssd", "other": 1}'}
    repo = homelab(tmp_path, files | {".placement.yaml": entry})
    (finding,) = repo.propose({".placement.yaml": entry + "    vars: {x: 1.10}\n"}).findings
    assert "meta.disk = 1.10" in finding.message
    assert "vars:" in line_of(finding, repo)


def test_dropping_the_variables_does_not_silence_the_review(tmp_path):
    entry = CONFIG + "nomad: [{path: jobs, vars: {x: gpu}}]"
    repo = homelab(tmp_path, {".placement.yaml": entry, FILE: job(top=UNSET)})
    review = repo.propose({".placement.yaml": CONFIG, FILE: job("node_pool = var.x", top=UNSET)})
    assert rules_of(review) == ["unschedulable"]


@pytest.mark.parametrize("fault", REFUSED)
def test_a_job_that_the_server_refuses_fails_at_its_line(fault, tmp_path):
    repo, (parts, word) = homelab(tmp_path), REFUSED[fault]
    (finding,) = repo.propose({FILE: job(**parts)}).findings
    assert finding.rule == "render-failed"
    assert word in line_of(finding, repo)


@pytest.mark.parametrize(
    ("more", "cause"),
    [("#" * 2**20, "limit of 1 MiB"), ("x = " + "[" * 5000 + "]" * 5000, "nested too deeply")],
    ids=["large", "deep"],
)
def test_a_file_past_a_limit_is_refused(more, cause, tmp_path):
    (finding,) = homelab(tmp_path).propose({FILE: job(more)}).findings
    assert cause in finding.message


def test_a_kubernetes_review_does_not_run_nomad(tmp_path, monkeypatch):
    monkeypatch.setenv("PLACEMENT_NOMAD", "no-such-program")
    config = "clusters:\n  homelab: {nodes: clusters/homelab.yaml}\n"
    repo = Repo(tmp_path / "repo", START | {".placement.yaml": config, FILE: job(task='env { A = file("a") }')})
    repo.write({"charts/app/values.yaml": "nodeSelector: {example.com/pool: none}\n"})
    assert review(repo.path, "main").findings


def test_each_scheduler_gets_only_its_own_clusters(tmp_path):
    config = "clusters:\n  k8s: {home: true, nodes: clusters/homelab.yaml}\n  lab: {nodes: nodes.json}\n"
    repo = Repo(tmp_path / "repo", START | {".placement.yaml": config, "nodes.json": json.dumps(NODES)})
    review = repo.propose({FILE: job(NOWHERE), "charts/app/values.yaml": "nodeSelector: {example.com/pool: none}\n"})
    assert {each.source: each.clusters for each in review.findings} == {FILE: ("lab",), "charts/app": ("k8s",)}


def test_fit_takes_variables_and_refuses_the_wrong_inventory(tmp_path, monkeypatch):
    monkeypatch.chdir(homelab(tmp_path, {FILE: job(constraint("meta.disk", "${var.x}"), top=UNSET)}).path)
    assert "fits 1 of 2 nodes: nuc" in run_cli("fit", FILE, "--nodes=nodes.json", "--var", "x=ssd").stdout
    assert "is a Nomad job" in run_cli("fit", FILE, "--preset=kind").stderr


def test_a_cache_that_cannot_be_written_gives_way_to_the_data_folder(tmp_path, monkeypatch):
    (tmp_path / "cache/placement-bot/tools").mkdir(parents=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PLACEMENT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(tools.os, "access", lambda *_: False)  # the tests may run as root
    monkeypatch.setattr(tools, "_download", lambda *_: None)
    assert tools.install.__wrapped__("nomad", "1") == tmp_path / "data/tools/nomad-1/bin"


def test_a_kubernetes_source_is_never_bound_to_a_nomad_home(tmp_path):
    config = "clusters:\n  lab: {home: true, nodes: nodes.json}\n  k8s: {nodes: clusters/homelab.yaml}\n"
    repo = Repo(tmp_path / "repo", START | {".placement.yaml": config, "nodes.json": json.dumps(NODES)})
    storage = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: fast}\nprovisioner: a\n"
    pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {nodeSelector: {a: b}, containers: [{name: a}]}\n"
    files = {"app/kustomization.yaml": "resources: [all.yaml]", "app/all.yaml": f"{storage}---\n{pod}"}
    assert [(each.rule, each.clusters) for each in repo.propose(files).findings] == [("unschedulable", ("k8s",))]


def test_the_review_says_when_only_kubernetes_has_an_inventory(tmp_path):
    repo = Repo(tmp_path / "repo", START | {".placement.yaml": "clusters: {k8s: {nodes: clusters/homelab.yaml}}"})
    assert "a node of `Nomad`, for lack of an inventory" in repo.propose({FILE: job(NOWHERE)}).notices[0]


def test_a_second_file_of_the_same_job_changes_no_id(tmp_path):
    repo = homelab(tmp_path, {FILE: job(NOWHERE)})
    (alone,), (beside,) = repo.audit().findings, repo.audit({"jobs/staging/hub.nomad": job()}).findings
    assert alone.id == beside.id


@pytest.mark.parametrize("value", ["[" * 5000 + "]" * 5000, "1" * 5000], ids=["deep", "long"])
def test_a_var_file_past_a_limit_is_refused(value, tmp_path):
    files = {".placement.yaml": CONFIG + "nomad: [{path: jobs, var_files: v.json}]", "v.json": "{}"}
    (finding,) = homelab(tmp_path, files).propose({"v.json": f'{{"x": {value}}}'}).findings
    assert "v.json: it is nested too deeply, or a number" in finding.message
