"""A changed file that places pods is read by a source, or named with the reason."""

import pytest

from bot.support import limits
from tests.support.gitops import HOME, deployment, flux, kustomization, only, pin_patch, pinned, reasons, release
from tests.support.repos import START, rules_of

APPS = {"flux/apps.yaml": flux("apps", "./apps"), "apps/kustomization.yaml": kustomization("api.yaml")}
APPS |= {"apps/api.yaml": deployment()}


@pytest.mark.parametrize(
    ("path", "text", "why", "unchecked"),
    [
        ("apps/new.yaml", pinned("gpu", "new"), "`apps/kustomization.yaml` does not list it", False),
        ("examples/a.yaml", pinned("gpu"), "among tests, examples", False),
        ("by-hand/a.yaml", pinned("gpu"), "add it to a cluster's `paths`", True),
        ("by-hand/bundle.yaml", "spec: {openAPIV3Schema: {}}\n" + pinned("gpu"), "a cluster's `paths`", True),
        ("other/values.yaml", "db: {nodeSelector: {disk: tape}}", "list it under that chart's `values`", True),
        ("lib/app.jsonnet", "{nodeSelector: {disk: 'tape'}}", "a template or a program", True),
    ],
)
def test_a_file_that_no_source_reads_is_named(repo, path, text, why, unchecked):
    repo.commit(HOME | APPS)
    [skip] = repo.propose({path: text}).skipped
    assert (skip.source, skip.unchecked) == (path, unchecked)
    assert why in skip.reason


def test_a_file_without_placement_or_one_that_was_read_is_not_named(repo):
    repo.commit(HOME | APPS)
    review = repo.propose({"notes.yaml": "# nodeSelector: {a: b}\na: b", "apps/api.yaml": "# Hello\n" + deployment()})
    assert (review.skipped, review.outcome) == ((), "passed")


def test_an_app_that_is_switched_off_is_not_deployed(repo):
    parked = {"apps/db/ks.yaml": flux("db", "./apps/db/app"), "apps/db/app/kustomization.yaml": kustomization("a.yaml")}
    repo.commit(HOME | APPS | parked)
    review = repo.propose({"apps/db/app/a.yaml": pinned("gpu")})
    assert (review.outcome, review.undeployed) == ("passed", ("apps/db/app/a.yaml",))


def test_an_archived_overlay_is_not_deployed(repo):
    repo.commit(HOME | APPS | {".archive/old/kustomization.yaml": kustomization("api.yaml")})
    review = repo.propose({".archive/old/api.yaml": pinned("gpu")})
    assert (rules_of(review), review.undeployed) == ([], (".archive/old/api.yaml",))


def test_a_submodule_that_moves_is_named(repo):
    repo.git("checkout", "-q", "-b", "change")
    (repo.path / "charts/vendor").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},charts/vendor")
    assert "it is a submodule" in reasons(repo.propose({}))


def test_a_variant_past_the_limit_is_named(repo, monkeypatch):
    monkeypatch.setattr(limits, "VARIANTS", 2)
    repo.commit({f"charts/app/values/{name}.yaml": "{}" for name in "abc"})
    assert any(each.unchecked for each in repo.propose({"charts/app/values/c.yaml": "nodeSelector: {a: b}"}).skipped)


def test_without_an_inventory_the_review_says_that_nothing_was_matched(repo):
    repo.commit(APPS | {".placement.yaml": ""})
    assert "no selector was matched against a node" in " ".join(repo.propose({"apps/api.yaml": pinned("gpu")}).notices)


def test_an_old_fault_is_not_new_because_base_did_not_build(repo):
    broken = {"apps/kustomization.yaml": kustomization("api.yaml", "gone.yaml"), "apps/api.yaml": pinned("gpu")}
    repo.commit(HOME | APPS | broken)
    assert rules_of(repo.propose({"apps/kustomization.yaml": kustomization("api.yaml")})) == []


def test_a_bare_manifest_that_no_longer_parses_fails(repo):
    repo.commit({"charts/app/Chart.yaml": None, "charts/app/templates/web.yaml": None, "k8s/api.yaml": deployment()})
    assert only(repo.propose({"k8s/api.yaml": deployment() + "  - [\n"}), "render-failed").source == "k8s"


def test_a_chart_whose_defaults_do_not_parse_does_not_stop_an_audit(repo):
    repo.commit(
        HOME | APPS | {".placement.yaml": HOME[".placement.yaml"] + "charts: [{path: charts/app, portable: false}]"}
    )
    assert "values.yaml" in reasons(repo.audit({"charts/app/values.yaml": "a: [\n"}))


@pytest.mark.parametrize(("name", "rules"), [("api", []), ("apx", ["ignored-value"])])
def test_a_patch_that_places_pods_must_match_an_object(repo, name, rules):
    repo.commit(HOME | APPS)
    patched = kustomization("api.yaml", patches=[pin_patch("worker", name=name)])
    assert rules_of(repo.propose({"apps/kustomization.yaml": patched})) == rules


@pytest.mark.parametrize(("kind", "rules"), [("Deployment", []), ("StatefulSet", ["ignored-value"])])
def test_a_post_renderer_that_places_pods_must_match_an_object(repo, kind, rules):
    repo.commit(HOME | APPS | {"apps/api.yaml": release()})
    renderers = [{"kustomize": {"patches": [pin_patch("worker", kind)]}}]
    assert rules_of(repo.propose({"apps/api.yaml": release(postRenderers=renderers)})) == rules


PACK = {
    "pack/metadata.hcl": 'pack {\n  name = "web"\n}\n',
    "pack/variables.hcl": 'variable "site" {\n  default = "dc1"\n}\n',
    "pack/templates/_helpers.tpl": "",
    "pack/templates/web.nomad.tpl": 'job "web" {\n  datacenters = [[ var "site" . | toJson ]]\n'
    '  group "web" {\n    task "web" {\n      driver = "docker"\n    }\n  }\n}\n',
}


@pytest.mark.parametrize(
    "change",
    [
        {"pack/variables.hcl": PACK["pack/variables.hcl"].replace("dc1", "dc9")},
        {"pack/templates/_helpers.tpl": '[[ define "site" ]]dc9[[ end ]]'},
        {"vars/prod.hcl": 'datacenters = ["dc9"]\n'},
    ],
)
def test_the_variables_of_a_nomad_pack_are_not_passed(repo, change):
    repo.commit(PACK)
    assert repo.propose(change).outcome == "unchecked"


def test_a_starter_is_not_deployed_whatever_its_name(repo):
    starter = {"starters/web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}
    review = repo.propose(starter | {"starters/web/templates/a.yaml": "{{ .Values.<CHARTNAME> }}" + deployment()})
    assert (review.outcome, review.undeployed) == ("passed", ("starters/web/templates/a.yaml",))


def test_an_archived_chart_is_not_deployed(repo):
    archived = {path.replace("charts/", ".archive/"): text for path, text in START.items() if "charts/" in path}
    review = repo.propose(archived | {".archive/app/values.yaml": "nodeSelector: {disk: tape}\n"})
    assert (review.findings, review.sources) == ((), ()) and ".archive/app/values.yaml" in review.undeployed
