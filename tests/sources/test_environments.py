"""Charts of Applications as roots, patched Flux roots, and what `init` proposes for them."""

import pytest
import yaml

from bot.cli import main
from bot.review import audit
from bot.support import yamlio
from tests.support.gitops import HOME, POOL, TWO, application, flux, kustomization, line_at, only, pinned, reasons
from tests.support.repos import START, Repo, rules_of


def installing(name, path, environment="ENV"):
    written = application(name, path=path, helm={"valueFiles": [f"values-{environment}.yaml"]})
    return written.replace("ENV", "{{ .Values.env }}")


EACH = installing("web", "charts/app")
FLEET = {
    "fleet/Chart.yaml": "{apiVersion: v2, name: fleet, version: 0.1.0}\n",
    "fleet/values.yaml": "env: none\n",
    "fleet/templates/web.yaml": EACH,
    **{f"fleet/values-{name}.yaml": f"env: {name}\n" for name in ("homelab", "staging")},
    **{f"charts/app/values-{name}.yaml": "replicas: 1\n" for name in ("homelab", "staging")},
}
STRANDED = {"charts/app/values-staging.yaml": "nodeSelector:\n  rack: nowhere\n"}


@pytest.fixture
def fleet(tmp_path):
    return lambda files=None: Repo(tmp_path, START | TWO | FLEET | (files or {}))


def test_one_environments_values_reach_only_its_application(fleet):
    repo = fleet()
    review = repo.propose(STRANDED)
    finding = only(review)
    assert (finding.source, finding.clusters) == ("Application/web in staging", ("staging",))
    assert line_at(repo, finding) == ("charts/app/values-staging.yaml", "rack: nowhere")
    assert not [each for each in review.sources if "homelab" in each]


def test_an_application_that_installs_the_root_itself_repeats_nothing(fleet):
    repo = fleet({"fleet/templates/self.yaml": installing("fleet", "fleet")})
    assert only(repo.propose(STRANDED)).source == "Application/web in staging"


def test_an_environment_that_the_repository_installs_is_no_root(fleet):
    repo = fleet({"staging.yaml": installing("root", "fleet", "staging")})
    assert only(repo.propose(STRANDED)).source == "Application/web"


def test_a_value_that_the_installer_passes_is_unknown(fleet):
    repo = fleet({"fleet/templates/a.yaml": 'kind: Secret\napiVersion: v1\nid: {{ required "an id" .Values.id }}\n'})
    assert only(repo.propose(STRANDED)).source == "Application/web in staging"


def test_a_root_that_does_not_render_says_so(fleet):
    review = fleet({"fleet/templates/a.yaml": "{{ .Values.a.b.c }}"}).audit()
    assert "what it deploys is unknown" in reasons(review) and review.unchecked


def test_a_file_that_a_template_opens_reaches_the_applications(fleet):
    opened = EACH.replace("valueFiles:", 'valuesObject: {{ .Files.Get "pin.json" }}\n      valueFiles:')
    repo = fleet({"fleet/templates/web.yaml": opened, "fleet/pin.json": "{}"})
    review = repo.propose({"fleet/pin.json": '{"nodeSelector": {"code14.nl/pool": "worker"}}'})
    assert only(review).clusters == ("homelab",)


def patched_root(site):
    patch = flux("root", f"./clusters/{site}", postBuild={"substitute": {"SITE": site.partition("/")[0]}})
    return {
        f"clusters/{site}/kustomization.yaml": kustomization("../../../sync.yaml", patches=[{"path": "root.yaml"}]),
        f"clusters/{site}/root.yaml": patch,
    }


PATCHED = {
    "sync.yaml": flux("root", "./clusters/${SITE}") + flux("shop", "./shop/${SITE}"),
    **patched_root("prod/00"),
    **patched_root("prod/01"),
    **patched_root("test/00"),
    **{f"shop/{site}/api.yaml": pinned("worker") for site in ("prod", "test")},
}


def test_a_root_that_a_patch_points_at_itself_gives_its_variables(tmp_path):
    review = Repo(tmp_path, START | HOME | PATCHED).propose({"shop/test/api.yaml": pinned("nowhere")})
    assert only(review).source == "Kustomization/flux-system/shop in clusters/test/00"


@pytest.mark.parametrize(
    ("files", "clusters"),
    [
        (FLEET, {"homelab": {}, "staging": {}}),
        (
            PATCHED,
            {f"prod-{at}": {"paths": f"clusters/prod/{at}"} for at in ("00", "01")}
            | {"test": {"paths": "clusters/test"}},
        ),
        (
            {f"{app}/overlays/{name}/kustomization.yaml": "{}" for app in "ab" for name in ("prod", "test")},
            {"prod": {}, "test": {}},
        ),
        (
            {"apps.yaml": application("a", "east", path="a") + application("b", "west", path="b")},
            {"east": {}, "west": {}},
        ),
        ({"apps/demo/kustomization.yaml": "{}", "apps/web/kustomization.yaml": "{}"}, None),
    ],
)
def test_init_proposes_the_environments(tmp_path, capsys, files, clusters):
    main(["init", "--repo", str(Repo(tmp_path, files).path), "--stdout"])
    assert (yaml.safe_load(capsys.readouterr().out) or {}).get("clusters") == clusters


SITE = yamlio.dump({"nodeSelector": {POOL: "nowhere"}})


def test_values_outside_the_only_chart_are_its_variant(tmp_path):
    review = Repo(tmp_path, START | HOME).propose({"sites/homelab/values.yaml": SITE})
    assert (only(review).source, review.unchecked) == ("charts/app", [])


def test_values_that_another_source_reads_or_with_other_keys_are_not(tmp_path):
    files = {"app.yaml": application(path="charts/app", helm={"valueFiles": ["/sites/homelab/values.yaml"]})}
    repo = Repo(tmp_path, START | HOME | files | {"sites/homelab/values.yaml": "{}"})
    assert only(repo.propose({"sites/homelab/values.yaml": SITE})).source == "Application/app"
    review = repo.propose(
        {"sites/homelab/values.yaml": "{}", "values-homelab.yaml": SITE + "controller: {}\nrbac: {}\n"}
    )
    assert rules_of(review) == [] and [each.source for each in review.unchecked] == ["values-homelab.yaml"]


@pytest.mark.parametrize("name", ["web", "{{ .Release.Name }}-api"])
@pytest.mark.parametrize("by", ["id", "source"])
def test_what_was_ignored_in_the_chart_stays_ignored_in_its_application(tmp_path, name, by):
    template = "charts/app/templates/web.yaml"
    files = START | TWO | STRANDED | {template: START[template].replace("name: web", f"name: {name}", 1)}
    old = only(audit(Repo(tmp_path / "alone", files).path))
    repo = Repo(tmp_path / "fleet", FLEET | files)
    assert only(audit(repo.path)).id != old.id
    entry = f"{{id: '{old.id}'}}" if by == "id" else f"{{source: {old.source}, workload: {old.workload}}}"
    repo.commit({".placement.yaml": f"{TWO['.placement.yaml']}ignore: [{entry}]\n"})
    assert not audit(repo.path).findings
