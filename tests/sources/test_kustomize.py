import pytest
from aiohttp import web

from bot.support import yamlio
from tests.support.gitops import HOME, POOL, TWO, deployment, kustomization, line_at, only, pin_patch, pinned, reasons
from tests.support.loopback import serving
from tests.support.repos import rules_of

TOP = "deploy/live/kustomization.yaml"


@pytest.fixture
def overlay(repo):
    base = {"deploy/base/kustomization.yaml": kustomization("api.yaml"), "deploy/base/api.yaml": deployment()}
    repo.commit(HOME | base | {TOP: kustomization("../base")})
    return repo


def test_a_base_is_reviewed_only_through_its_overlay(overlay):
    review = overlay.propose({"deploy/base/api.yaml": pinned("gpu")})
    assert review.sources == ("deploy/live",)
    assert line_at(overlay, only(review)) == ("deploy/base/api.yaml", f"{POOL}: gpu")


def test_a_finding_points_at_the_patch_that_wins(overlay):
    files = {"deploy/base/api.yaml": pinned("gpu"), "deploy/live/pin.yaml": pinned("gpu")}
    review = overlay.propose(files | {TOP: kustomization("../base", patches=[{"path": "pin.yaml"}])})
    assert only(review).location.path == "deploy/live/pin.yaml"


def test_a_changed_component_reaches_the_overlays_that_use_it(overlay):
    def component(pool):
        head = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
        return {"parts/pin/kustomization.yaml": yamlio.dump(head | {"patches": [pin_patch(pool)]})}

    overlay.commit(component("worker") | {TOP: kustomization("../base", components=["../../parts/pin"])})
    finding = only(overlay.propose(component("gpu")))
    assert (finding.source, finding.location.path) == ("deploy/live", "parts/pin/kustomization.yaml")


def test_a_base_that_its_overlay_drops_is_reviewed_on_its_own(overlay):
    other = {"deploy/other/kustomization.yaml": kustomization("web.yaml"), "deploy/other/web.yaml": deployment("web")}
    overlay.commit(other | {TOP: kustomization("../base", "../other")})
    review = overlay.propose({TOP: kustomization("../base"), "deploy/other/web.yaml": pinned("gpu")})
    assert only(review).source == "deploy/other"


def test_a_folder_named_after_a_cluster_is_bound_to_it(overlay):
    overlay.commit(TWO | {"deploy/staging/kustomization.yaml": kustomization("../base")})
    assert only(overlay.propose({"deploy/base/api.yaml": pinned("worker")})).clusters == ("staging",)


def test_a_built_in_transformer_runs_with_the_file_that_it_names(overlay):
    config = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: pin}\npath: pin.yaml\n"
    files = {"deploy/live/config.yaml": config, "deploy/live/pin.yaml": pinned("gpu")}
    review = overlay.propose(files | {TOP: kustomization("../base", transformers=["config.yaml"])})
    assert only(review).location.path == "deploy/live/pin.yaml"


def test_a_plugin_is_left_out_and_named(overlay):
    config = "apiVersion: example.com/v1\nkind: Mutator\nmetadata: {name: m}\n"
    files = {"deploy/live/plugin.yaml": config, "deploy/base/api.yaml": pinned("gpu")}
    review = overlay.propose(files | {TOP: kustomization("../base", transformers=["plugin.yaml"])})
    assert only(review) and "`Mutator` was not run" in review.unchecked[0].reason


def test_helm_charts_are_rendered_and_then_patched(overlay):
    def top(pool):
        chart = {"name": "app", "releaseName": "app", "valuesInline": {"nodeSelector": {POOL: pool}}}
        return {TOP: kustomization(helmGlobals={"chartHome": "../../charts"}, helmCharts=[chart], namePrefix="live-")}

    overlay.commit(top("worker"))
    finding = only(overlay.propose(top("gpu")))
    assert (finding.workload, line_at(overlay, finding)) == ("Deployment/live-web", (TOP, f"{POOL}: gpu"))


def test_a_helm_chart_out_of_reach_is_judged_by_its_values(overlay):
    chart = {"name": "db", "repo": "https://charts.invalid", "version": "1.0.0", "valuesFile": "db.yaml"}
    files = {TOP: kustomization("../base", helmCharts=[chart]), "deploy/live/db.yaml": f"nodeSelector: {{{POOL}: gpu}}"}
    review = overlay.propose(files)
    assert (only(review).workload, only(review).location.path) == ("HelmChart/db", "deploy/live/db.yaml")
    assert "`charts.invalid`" in reasons(review)


@pytest.mark.parametrize(
    ("files", "where", "says"),
    [
        ({TOP: "resources:\n  - ../base\n  - gone.yaml\n"}, (TOP, 3), "gone.yaml"),
        ({"deploy/base/api.yaml": "kind: Deployment\nmetadata: a: b\n"}, ("deploy/base/api.yaml", 2), "not valid YAML"),
        ({TOP: kustomization("../base", "../live")}, (TOP, 1), "includes itself"),
        ({TOP: "resources: ../base\n"}, (TOP, 1), "must be a list"),
        ({TOP: kustomization("../base", patchs=[])}, (TOP, 1), "patchs"),
    ],
)
def test_a_broken_overlay_fails_at_its_line(overlay, files, where, says):
    finding = only(overlay.propose(files), "render-failed")
    assert finding.location == where and says in finding.message


def test_an_error_does_not_quote_a_secret(overlay):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {}\nstringData: {password: hunter2-hunter2}\n"
    review = overlay.propose({"deploy/live/s.yaml": secret, TOP: kustomization("../base", "s.yaml")})
    assert "hunter2" not in only(review, "render-failed").message


def test_files_as_windows_saves_them_build(overlay):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    review = overlay.propose({TOP: saved(kustomization("../base")), "deploy/base/api.yaml": saved(pinned("gpu"))})
    assert only(review).location.path == "deploy/base/api.yaml"


def ways_to_name(target):
    builtin = f"apiVersion: builtin\nkind: PatchTransformer\nmetadata: {{name: p}}\npath: {target}\n"
    return [
        {"patches": [{"path": target}]},
        {"Patches": [{"PATH": target}]},
        {"patchesStrategicMerge": [target]},
        {"patchesJson6902": [{"target": {"kind": "Deployment", "name": "api"}, "path": target}]},
        {"configMapGenerator": [{"name": "c", "files": [f"key={target}"]}]},
        {"secretGenerator": [{"name": "c", "envs": [target]}]},
        {"replacements": [{"path": target}]},
        {"configurations": [target]},
        {"crds": [target]},
        {"openapi": {"path": target}},
        {"transformers": [builtin]},
    ]


def test_no_field_reads_a_file_outside_the_repository(overlay, tmp_path):
    outside = tmp_path / "outside.yaml"
    outside.write_text(pinned("outside-marker"))
    for target in (str(outside), "../" * 12 + str(outside)):
        for fields in [*ways_to_name(target), {"Resources": [target]}]:
            review = overlay.propose({TOP: kustomization("../base", **fields)})
            assert "is outside the repository" in only(review, "render-failed").message, fields


def test_no_field_makes_kustomize_fetch_an_address(overlay):
    asked = []

    async def handler(request):
        asked.append(request.path)
        return web.Response(text=pinned("gpu"))

    with serving(handler) as url:
        for fields in ways_to_name(f"{url}/pin.yaml"):
            review = overlay.propose({TOP: kustomization("../base", **fields)})
            # A generator's file is not fetched, and its content is unknown.
            is_named = review.unchecked or rules_of(review) == ["render-failed"] or "configMapGenerator" in fields
            assert is_named and "unschedulable" not in rules_of(review), fields
        review = overlay.propose({TOP: kustomization("../base", f"{url}/pin.yaml")})
    assert "this run is offline" in review.unchecked[0].reason and not asked
