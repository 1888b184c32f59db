import pytest

from bot.support import yamlio
from tests.support.gitops import (
    POOL,
    TWO,
    URL,
    application,
    deployment,
    kustomization,
    line_at,
    manifest,
    only,
    pin_patch,
    pinned,
    reasons,
)
from tests.support.repos import rules_of

GPU = {"nodeSelector": {POOL: "gpu"}}
APP = "argo/app.yaml"


@pytest.fixture(autouse=True)
def clusters(repo):
    repo.commit(TWO)


def application_set(generator, name, source, destination="in-cluster", **more):
    spec = {"source": {"repoURL": URL, **source}, "destination": {"name": destination}}
    spec = {"generators": [generator], "template": {"metadata": {"name": name}, "spec": spec}, **more}
    return {"argo/set.yaml": manifest("argoproj.io/v1alpha1", "ApplicationSet", "all", spec=spec)}


def test_a_plain_folder_is_read_without_its_subfolders(repo):
    repo.commit({APP: application(path="plain"), "plain/api.yaml": deployment(), "plain/notes.yaml": "a: b"})
    review = repo.propose({"plain/api.yaml": pinned("gpu"), "plain/old/api.yaml": pinned("gpu", "old")})
    assert (only(review).source, only(review).location.path) == ("Application/app", "plain/api.yaml")


def test_recursion_honours_include_and_exclude(repo):
    directory = {"recurse": True, "exclude": "{old/*,*.yml}"}
    files = {f"plain/{name}": pinned("gpu", name[:3]) for name in ("new/a.yaml", "old/a.yaml", "top.yml")}
    assert only(repo.propose(files | {APP: application(path="plain", directory=directory)})).workload.endswith("/new")


def test_a_kustomize_source_gets_the_applications_patches_and_is_reported_once(repo):
    repo.commit({APP: application(path="k"), "k/kustomization.yaml": kustomization("a.yaml"), "k/a.yaml": deployment()})
    review = repo.propose({APP: application(path="k", kustomize={"namePrefix": "x-", "patches": [pin_patch("gpu")]})})
    assert (only(review).workload, only(review).location.path) == ("Deployment/x-api", APP)
    assert repo.audit().sources.count("k") == 0


def test_a_parameter_wins_over_the_values(repo):
    parameter = {"name": r"nodeSelector.node\.webgrip\.io/pool", "value": "batch"}
    helm = {"values": yamlio.dump({"nodeSelector": {POOL: "worker"}}), "parameters": [parameter]}
    finding = only(repo.propose({APP: application(path="charts/app", helm=helm)}))
    assert line_at(repo, finding) == (APP, "value: batch")


def test_values_object_replaces_values(repo):
    helm = {"values": yamlio.dump(GPU), "valuesObject": {"replicas": 1}}
    assert rules_of(repo.propose({APP: application(path="charts/app", helm=helm)})) == []


def test_values_of_a_remote_chart_come_from_a_second_source(repo):
    chart = {"repoURL": "https://charts.invalid", "chart": "db", "helm": {"valueFiles": ["$values/env/db.yaml"]}}
    repo.commit({APP: application(sources=[chart, {"repoURL": URL, "ref": "values"}]), "env/db.yaml": "replicas: 1"})
    review = repo.propose({"env/db.yaml": yamlio.dump(GPU)})
    assert (only(review).workload, only(review).location) == ("Application/app", ("env/db.yaml", 2))
    assert "`charts.invalid`" in reasons(review)


def test_each_of_several_sources_is_rendered(repo):
    sources = [{"repoURL": URL, "path": "charts/app"}, {"repoURL": URL, "path": "plain"}]
    review = repo.propose({APP: application(sources=sources), "plain/api.yaml": pinned("gpu")})
    assert only(review).source == "Application/app (plain)"


def test_a_missing_values_file_fails_unless_it_may_be_missing(repo):
    repo.commit({APP: application(path="charts/app", helm={"valueFiles": ["live.yaml"]}), "charts/app/live.yaml": ""})
    assert "live.yaml" in only(repo.propose({"charts/app/live.yaml": None}), "render-failed").message
    helm = {"valueFiles": ["live.yaml"], "ignoreMissingValueFiles": True}
    assert rules_of(repo.propose({APP: application(path="charts/app", helm=helm)})) == []


def test_an_application_that_is_no_longer_yaml_fails(repo):
    repo.commit({APP: application(path="charts/app", helm={"valuesObject": GPU})})
    review = repo.propose({APP: application(path="charts/app") + "  oops: a: b\n"})
    assert only(review, "render-failed").location.path == APP and rules_of(review, "resolved") == []


def test_an_app_of_apps_that_holds_itself_binds_each_child_to_its_destination(repo):
    files = {"argo/root.yaml": application("root", path="argo"), APP: application(destination="staging", path="plain")}
    repo.commit(files | {"plain/api.yaml": deployment()})
    finding = only(repo.propose({"plain/api.yaml": pinned("worker")}))
    assert (finding.source, finding.clusters) == ("Application/app", ("staging",))


def test_a_chart_of_applications_leads_to_their_folders(repo):
    chart = {"apps/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0\n", "apps/values.yaml": "path: k\n"}
    chart["apps/templates/app.yaml"] = application("child", path="PATH").replace("PATH", "{{ .Values.path }}")
    overlay = {"k/kustomization.yaml": kustomization("a.yaml"), "k/a.yaml": deployment()}
    repo.commit(chart | overlay | {APP: application("root", path="apps")})
    assert only(repo.propose({"k/a.yaml": pinned("gpu")})).source == "Application/child"


@pytest.mark.parametrize(("go", "dot"), [(False, ""), (True, ".")])
def test_a_list_generator_gives_one_application_an_element(repo, go, dot):
    generator = {"list": {"elements": [{"cluster": "homelab"}, {"cluster": "staging"}]}}
    cluster = "{{" + dot + "cluster}}"
    repo.commit(application_set(generator, f"api-{cluster}", {"path": "plain"}, cluster, goTemplate=go))
    repo.commit({"plain/api.yaml": deployment()})
    finding = only(repo.propose({"plain/api.yaml": pinned("worker")}))
    assert (finding.source, finding.clusters) == ("Application/api-staging", ("staging",))


@pytest.mark.parametrize(
    ("go", "name", "path"),
    [
        (False, "{{path[0]}}-{{ path.basenameNormalized }}", "{{path}}"),
        (True, "{{ index .path.segments 0 | lower }}-{{ normalize .path.basename }}", "{{ .path.path }}"),
    ],
)
def test_a_new_folder_becomes_an_application(repo, go, name, path):
    directories = [{"path": "apps/*"}, {"path": "apps/off", "exclude": True}]
    generator = {"git": {"repoURL": URL, "directories": directories}}
    repo.commit(application_set(generator, name, {"path": path}, goTemplate=go) | {"apps/old/a.yaml": deployment()})
    files = {"apps/My_App/kustomization.yaml": kustomization("a.yaml"), "apps/My_App/a.yaml": pinned("gpu")}
    review = repo.propose(files | {"apps/off/a.yaml": pinned("gpu")})
    assert only(review).source == "Application/apps-my-app"


def test_a_generated_application_is_bound_by_the_name_of_its_folder(repo):
    generator = {"git": {"repoURL": URL, "directories": [{"path": "envs/*"}]}}
    repo.commit(application_set(generator, "api-{{path.basename}}", {"path": "{{path}}"}))
    review = repo.propose({f"envs/{name}/api.yaml": pinned("worker") for name in ("homelab", "staging")})
    assert (only(review).source, only(review).clusters) == ("Application/api-staging", ("staging",))


def test_a_template_patch_applies(repo):
    patch = "{{ if .pin }}spec: {source: {helm: {valuesObject: {nodeSelector: {disk: {{ .pin }} }}}}}{{ end }}"
    generator = {"list": {"elements": [{"name": "a", "pin": "tape"}, {"name": "b"}]}}
    files = application_set(generator, "{{ .name }}", {"path": "charts/app"}, goTemplate=True, templatePatch=patch)
    assert only(repo.propose(files)).source == "Application/a"


@pytest.mark.parametrize(
    ("files", "says"),
    [
        (application_set({"clusters": {"selector": {"matchLabels": {"a": "b"}}}}, "a", {}), "`clusters` generator"),
        (application_set({"pullRequest": {"github": {}}}, "a", {}), "`pullRequest` generator"),
        (application_set({"git": {"files": [{"path": "*.json"}]}}, "{{name}}", {}), "`git files` generator"),
        ({APP: application(path="charts/app", plugin={"name": "x"})}, "plugin"),
        ({APP: application(path="not/here")}, "not in this repository"),
    ],
)
def test_what_is_not_expanded_is_named(repo, files, says):
    review = repo.propose(files)
    assert review.outcome == "unchecked" and says in reasons(review)


def test_a_path_of_another_repository_is_not_taken_for_ours(repo):
    files = {APP: application(path="plain"), "plain/api.yaml": pinned("gpu")}
    assert rules_of(repo.propose(files, repository_urls=("https://git.invalid/team/other",))) == []
    assert rules_of(repo.propose(files, repository_urls=("git@forge.invalid:Team/cluster.git",))) == ["unschedulable"]


def pool_of(template):
    return {"path": "charts/app", "helm": {"valuesObject": {"nodeSelector": {POOL: template}}}}


def test_a_matrix_pairs_each_row_with_each_of_the_second_generator(repo):
    pools = {"list": {"elements": [{"pool": "worker"}]}}
    generator = {"matrix": {"generators": [{"clusters": {}}, pools]}}
    files = application_set(generator, "{{name}}-{{pool}}", pool_of("{{pool}}"), "{{name}}")
    finding = only(repo.propose(files))
    assert (finding.source, finding.clusters) == ("Application/staging-worker", ("staging",))


def test_a_merge_overrides_the_rows_that_have_the_same_key(repo):
    first = {"list": {"elements": [{"app": "a", "pool": "worker"}, {"app": "b", "pool": "worker"}]}}
    second = {"list": {"elements": [{"app": "b", "pool": "gpu"}, {"app": "c", "pool": "gpu"}]}}
    generator = {"merge": {"mergeKeys": ["app"], "generators": [first, second]}}
    assert only(repo.propose(application_set(generator, "{{app}}", pool_of("{{pool}}")))).source == "Application/b"


def test_a_file_parameter_sets_a_value(repo):
    helm = {"fileParameters": [{"name": "nodeSelector.disk", "path": "disk.txt"}]}
    repo.commit({APP: application(path="charts/app", helm=helm), "charts/app/disk.txt": "ssd"})
    assert "disk=tape" in only(repo.propose({"charts/app/disk.txt": "tape"})).message


def test_a_field_that_is_not_applied_is_named(repo):
    review = repo.propose({APP: application(path="charts/app", helm={"comingSoon": True})})
    assert (review.outcome, reasons(review)) == ("unchecked", "its field `helm.comingSoon` was not applied")


def test_two_applications_that_deploy_each_other_report_a_fault_once(repo):
    files = {"apps/argo.yaml": application("argo", path="argo"), "argo/all.yaml": application("all", path="apps")}
    repo.commit(files | {"apps/api.yaml": application("api", path="api"), "api/api.yaml": deployment()})
    assert only(repo.propose({"api/api.yaml": pinned("gpu")})).source == "Application/api"
