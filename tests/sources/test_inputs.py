"""A source names every file that can alter its render, and says when something else can."""

import pytest

from bot.config import Config
from bot.git import Repository
from bot.model.options import Options
from bot.render.context import Context
from bot.sources.kinds import discover
from bot.support.cache import Cache
from tests.support.gitops import application, chart_archive, flux, kustomization, manifest, oci_release, pinned, release
from tests.support.repos import START

CHART = {
    "charts/app/Chart.yaml": START["charts/app/Chart.yaml"]
    + "dependencies: [{name: lib, repository: 'file://../lib'}]",
    "charts/app/Chart.lock": "{}",
    "charts/app/charts/db.tgz": chart_archive("1.0.0", name="db"),
    "charts/app/pool.txt": {"link": "../../pool.txt"},
    "pool.txt": "gpu",
    "charts/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
    "charts/lib/templates/_a.tpl": "",
}
INFLATED = kustomization(helmGlobals={"chartHome": "../charts"}, helmCharts=[{"name": "app"}])


def source_in(repo, files, name):
    tree = Repository(repo.path).tree(repo.commit(files))
    found = discover(Context(tree, Config(), Options(offline=True), Cache(None), tree).with_clusters(()))
    for each in found:
        found += each.children()
    [source] = [each for each in found if each.name == name]
    return source, source.variants()[0]


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("charts/app", {}),
        ("HelmRelease/app", {"a.yaml": release()}),
        ("Application/app", {"a.yaml": application(path="charts/app")}),
        ("Release/app in helmfile.yaml", {"helmfile.yaml": "releases: [{name: app, chart: ./charts/app}]"}),
        ("k", {"k/kustomization.yaml": INFLATED}),
    ],
)
def test_all_that_a_chart_is_made_of_is_read(repo, name, files):
    source, variant = source_in(repo, CHART | files, name)
    assert {*CHART, *files} <= set(source.files_read(variant))


def test_a_release_reads_what_fills_in_its_variables_and_its_archive(repo):
    files = {
        "root.yaml": flux("apps", "./apps", postBuild={"substituteFrom": [{"kind": "Secret", "name": "vars"}]}),
        "secret.yaml": manifest("v1", "Secret", "vars", "flux-system", stringData={"A": "b"}),
        "apps/a.yaml": release(chart={"spec": {"chart": "app.tgz", "sourceRef": {"name": "flux-system"}}}),
        "app.tgz": chart_archive("1.0.0"),
        "flux.yaml": "# Flux Version: v2.4.0\n# flux",
        ".sourceignore": "*.md",
    }
    source, variant = source_in(repo, files, "HelmRelease/app")
    assert set(files) <= set(source.files_read(variant))


@pytest.mark.parametrize(
    ("ref", "is_volatile"), [({"tag": "1.0.0"}, False), ({"semver": "1.x"}, True), ({"tag": "latest"}, True)]
)
def test_a_version_that_is_not_pinned_makes_a_render_volatile(repo, ref, is_volatile):
    source, variant = source_in(repo, {"a.yaml": oci_release(ref=ref)}, "HelmRelease/app")
    assert source.render(variant).is_volatile is is_volatile


@pytest.mark.parametrize(("optional", "assumed"), [(True, {"gpu"}), (False, set())])
@pytest.mark.parametrize("name", ["Kustomization/flux-system/apps", "HelmRelease/app"])
def test_a_default_is_assumed_where_only_an_optional_secret_could_set_its_variable(repo, name, optional, assumed):
    secret = {"kind": "Secret", "name": "vars", "optional": optional}
    objects = pinned("${POOL:=gpu}") + release(values={"nodeSelector": {"pool": "${POOL:=gpu}"}})
    files = {"root.yaml": flux("apps", "./apps", postBuild={"substituteFrom": [secret]}), "apps/a.yaml": objects}
    source, variant = source_in(repo, files, name)
    rendering = source.render(variant)
    assert (rendering.assumed, "gpu" in rendering.text) == (assumed, optional)
