import hashlib
import subprocess
import sys

import pytest

from bot.render import kustomize as program
from bot.render.release import renderer
from bot.sources.flux.substitution import Variables
from bot.support import yamlio
from tests.support.gitops import (
    HOME,
    POOL,
    THIS,
    TWO,
    config_map,
    deployment,
    flux,
    flux_source,
    kustomization,
    line_at,
    manifest,
    oci_release,
    only,
    pin_patch,
    pinned,
    reasons,
    release,
)
from tests.support.repos import START, rules_of

GPU = {"nodeSelector": {POOL: "gpu"}}
WORKER = {"nodeSelector": {POOL: "worker"}}
ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"
ROOT = "clusters/home/apps.yaml"


@pytest.fixture
def cluster(repo):
    """Bootstrapped: `flux-system` deploys the folder that it is written in. No folder has a kustomization.yaml."""
    sync = {"clusters/home/flux-system/sync.yaml": flux("flux-system", "./clusters/home")}
    apps = {"apps/api.yaml": deployment(), "apps/release.yaml": release()}
    repo.commit(HOME | sync | apps | {ROOT: flux("apps", "./apps", targetNamespace="apps")})
    return repo


def variables_from(*references):
    post_build = {"substituteFrom": [{"kind": kind, "name": name} for kind, name in references]}
    return flux("apps", "./apps", targetNamespace="apps", postBuild=post_build)


def test_each_thing_is_one_source(cluster):
    assert sorted(cluster.audit().sources) == [
        "HelmRelease/apps/app",
        "Kustomization/flux-system/apps",
        "Kustomization/flux-system/flux-system",
        "charts/app",
    ]


def test_a_patch_of_the_flux_kustomization_is_the_cause(cluster):
    review = cluster.propose({ROOT: flux("apps", "./apps", targetNamespace="apps", patches=[pin_patch("gpu")])})
    assert (only(review).workload, only(review).location.path) == ("Deployment/api", ROOT)


def test_its_components_apply(cluster):
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": [pin_patch("gpu")]}
    root = flux("apps", "./apps", targetNamespace="apps", components=["../pin"])
    review = cluster.propose({"pin/kustomization.yaml": yamlio.dump(component), ROOT: root})
    assert only(review).location.path == "pin/kustomization.yaml"


def test_an_app_that_no_kustomization_lists_is_not_reviewed(cluster):
    files = {"apps/off/ks.yaml": flux("off", "./apps/off/app"), "apps/off/app/api.yaml": pinned("gpu")}
    assert not cluster.audit(files | {"apps/kustomization.yaml": kustomization("api.yaml")}).findings
    assert only(cluster.propose({"apps/kustomization.yaml": kustomization("off/ks.yaml")})).source.endswith("/off")


def test_two_clusters_run_the_same_release_with_their_own_variables(repo):
    def root(pool):
        return flux("apps", "./apps", postBuild={"substitute": {"POOL": pool}})

    roots = {"clusters/homelab/apps.yaml": root("worker"), "clusters/staging/apps.yaml": root("worker")}
    repo.commit(TWO | roots | {"apps/release.yaml": release()})
    finding = only(repo.propose({"apps/release.yaml": release(values={"nodeSelector": {POOL: "${POOL}"}})}))
    assert (finding.source, finding.clusters) == ("HelmRelease/app in clusters/staging", ("staging",))


def test_a_file_for_each_cluster_binds_what_it_deploys(repo):
    roots = {f"clusters/flux/{name}.yaml": flux("apps", "./apps") for name in ("homelab", "staging")}
    repo.commit(TWO | roots | {"apps/release.yaml": release()})
    finding = only(repo.propose({"apps/release.yaml": release(values=WORKER)}))
    assert (finding.source, finding.clusters) == ("HelmRelease/app in clusters/flux/staging", ("staging",))


def test_a_variable_comes_from_a_config_map_of_another_kustomization(cluster):
    files = {"clusters/home/settings.yaml": flux("settings", "./settings"), "apps/api.yaml": pinned("${POOL}")}
    settings = {"settings/map.yaml": config_map("settings", "flux-system", POOL="worker")}
    cluster.commit(files | settings | {ROOT: variables_from(("ConfigMap", "settings"), ("Secret", "elsewhere"))})
    review = cluster.propose({"settings/map.yaml": config_map("settings", "flux-system", POOL="gpu")})
    assert only(review).workload == "Deployment/api" and "gpu" in only(review).message


def test_a_default_counts_only_where_the_secret_is_seen_not_to_set_the_variable(cluster):
    def secret(key):
        return {"clusters/home/secret.yaml": manifest("v1", "Secret", "s", "flux-system", stringData={key: ENCRYPTED})}

    files = {ROOT: variables_from(("Secret", "s")), "apps/api.yaml": pinned("${POOL:=gpu}")}
    review = cluster.propose(files | secret("POOL"))
    assert rules_of(review) == [] and "Deployment/api" in reasons(review)
    assert rules_of(cluster.propose(secret("DOMAIN"))) == ["unschedulable"]


def test_a_secret_variable_outside_placement_is_not_mentioned(cluster):
    files = {ROOT: variables_from(("Secret", "s")), "apps/release.yaml": release(values={"image": "${REGISTRY}/a"})}
    assert cluster.propose(files).skipped == ()


def test_a_selector_that_sops_encrypted_is_unknown(cluster):
    review = cluster.propose({"apps/api.yaml": pinned(ENCRYPTED)})
    assert rules_of(review) == [] and "Deployment/api" in reasons(review)


def test_a_selector_in_a_secret_is_unknown_and_never_shown(cluster):
    secret = manifest("v1", "Secret", "s", stringData={"values.yaml": f"nodeSelector: {{{POOL}: confidential}}"})
    review = cluster.propose({"apps/release.yaml": secret + release(valuesFrom=[{"kind": "Secret", "name": "s"}])})
    assert rules_of(review) == [] and "Deployment/web" in reasons(review) and "confidential" not in repr(review)


def test_a_chart_that_needs_a_value_from_a_secret_has_not_failed(cluster):
    cluster.commit({"charts/app/templates/need.yaml": '# {{ required "a password" .Values.password }}'})
    cluster.commit({"apps/release.yaml": release(values={"password": "plain"})})
    review = cluster.propose({"apps/release.yaml": release(valuesFrom=[{"kind": "Secret", "name": "s"}])})
    assert rules_of(review) == [] and "without the values that are unknown" in review.unchecked[0].reason


def test_values_win_over_a_reference_and_a_target_path_over_both(cluster):
    maps = config_map("all", **{"values.yaml": yamlio.dump(GPU)}) + config_map("one", pool="batch")
    whole = {"kind": "ConfigMap", "name": "all"}
    one = {
        "kind": "ConfigMap",
        "name": "one",
        "valuesKey": "pool",
        "targetPath": r"nodeSelector.node\.webgrip\.io/pool",
    }
    assert rules_of(cluster.propose({"apps/release.yaml": maps + release(valuesFrom=[whole], values=WORKER)})) == []
    review = cluster.propose({"apps/release.yaml": maps + release(valuesFrom=[one, whole], values=WORKER)})
    assert f"{POOL}=batch" in only(review).message


def test_a_misspelt_value_in_a_generated_config_map_is_found_in_its_file(cluster):
    generator = {"name": "v", "files": ["values.yaml=mine.yaml"], "options": {"disableNameSuffixHash": True}}
    top = {"apps/kustomization.yaml": kustomization("release.yaml", configMapGenerator=[generator])}
    own = {
        "apps/release.yaml": release(valuesFrom=[{"kind": "ConfigMap", "name": "v"}]),
        "apps/mine.yaml": "replicas: 1",
    }
    cluster.commit(top | own)
    review = cluster.propose({"apps/mine.yaml": f"replicas: 1\nnodeselector: {{{POOL}: worker}}\n"})
    assert only(review, "ignored-value").location == ("apps/mine.yaml", 2)


def test_a_value_that_the_chart_never_reads_is_ignored(cluster):
    review = cluster.propose({"apps/release.yaml": release(values={"web": WORKER})})
    assert line_at(cluster, only(review, "ignored-value")) == ("apps/release.yaml", "nodeSelector:")


def test_no_fix_is_offered_whose_null_a_patch_would_swallow(cluster):
    cluster.commit({"charts/app/values.yaml": "nodeSelector: {disk: ssd}\n"})
    direct = only(cluster.propose({"apps/release.yaml": release(values={"nodeSelector": {}})}), "empty-override")
    assert "null" in direct.fix.patch
    patch = manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", spec={"values": {"nodeSelector": {}}})
    top = kustomization("release.yaml", patches=[{"path": "unpin.yaml"}])
    files = {"apps/release.yaml": release(), "apps/unpin.yaml": patch, "apps/kustomization.yaml": top}
    patched = only(cluster.propose(files), "empty-override")
    assert patched.location.path == "apps/unpin.yaml" and not (patched.fix and patched.fix.patch)


def test_values_files_take_the_place_of_the_defaults(cluster):
    cluster.commit({"charts/app/values.yaml": "nodeSelector: {disk: floppy}\n", "env/live.yaml": yamlio.dump(WORKER)})
    chart = {"spec": {"chart": "./charts/app", "sourceRef": THIS, "valuesFiles": ["./env/live.yaml"]}}
    cluster.commit({"apps/release.yaml": release(chart=chart)})
    finding = only(cluster.propose({"env/live.yaml": yamlio.dump(GPU)}))
    assert finding.location.path == "env/live.yaml"


def test_a_changed_chart_reaches_a_release_through_a_helm_chart_of_another_kustomization(cluster):
    chart = flux_source("HelmChart", "shared", "flux-system", chart="./charts/app", sourceRef=THIS)
    reference = {"kind": "HelmChart", "name": "shared", "namespace": "flux-system"}
    cluster.commit({"clusters/home/chart.yaml": chart, "apps/release.yaml": release(chartRef=reference)})
    review = cluster.propose({"charts/app/values.yaml": yamlio.dump(GPU)})
    assert "HelmRelease/apps/app" in [each.source for each in review.findings if each.rule == "unschedulable"]


def test_folders_that_deploy_each_other_are_still_reviewed(repo):
    repo.commit(HOME | {"a/ks.yaml": flux("b", "./b"), "b/ks.yaml": flux("a", "./a")})
    assert set(rules_of(repo.propose({"a/api.yaml": pinned("gpu")}))) == {"unschedulable"}


def test_a_generated_artifact_leads_back_to_its_folder(repo):
    artifact = {"name": "apps", "copy": [{"from": "@all/apps/**", "to": "@artifact/"}]}
    spec = {"sources": [{"alias": "all", **THIS}], "artifacts": [artifact]}
    generator = manifest("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", spec=spec)
    root = flux("apps", "./live", sourceRef={"kind": "ExternalArtifact", "name": "apps"})
    repo.commit(HOME | {ROOT: generator + root, "apps/live/api.yaml": deployment()})
    assert only(repo.propose({"apps/live/api.yaml": pinned("gpu")})).source == "Kustomization/flux-system/apps"


def test_a_folder_of_another_repository_is_named_and_not_guessed(cluster):
    other = flux_source("GitRepository", "other", url="https://git.invalid/vendor/other")
    root = flux("vendor", "./apps", sourceRef={"kind": "GitRepository", "name": "other"})
    review = cluster.propose({"clusters/home/v.yaml": other + root}, repository_urls=("git@git.invalid:team/cluster",))
    assert [each.source for each in review.unchecked] == ["Kustomization/flux-system/vendor"]


def test_a_failing_kustomization_resolves_nothing_below_it(cluster):
    cluster.commit({"apps/release.yaml": release(values=GPU)})
    review = cluster.propose({"apps/kustomization.yaml": kustomization("gone.yaml")})
    assert (rules_of(review), rules_of(review, "resolved")) == (["render-failed"], [])


def test_a_removed_path_fails(cluster):
    finding = only(cluster.propose({"apps/api.yaml": None, "apps/release.yaml": None}), "render-failed")
    assert line_at(cluster, finding) == (ROOT, "path: ./apps")


def test_a_release_that_moves_to_another_kustomization_keeps_its_finding(cluster):
    cluster.commit({"apps/release.yaml": release(values=GPU)})
    moved = {
        "clusters/home/more.yaml": flux("more", "./more", targetNamespace="apps"),
        "more/r.yaml": release(values=GPU),
    }
    review = cluster.propose(moved | {"apps/release.yaml": None})
    assert [(each.rule, each.status) for each in review.findings] == [("unschedulable", "existing")]


class TestAChartOutOfReach:
    def propose(self, cluster, **spec):
        return cluster.propose({"apps/release.yaml": oci_release(**spec)})

    def post_renderer(self, **target):
        affinity = {"matchExpressions": [{"key": POOL, "operator": "In", "values": ["worker"]}]}
        value = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [affinity]}}}
        patch = yamlio.dump([{"op": "add", "path": "/spec/template/spec/affinity", "value": value}])
        return [{"kustomize": {"patches": [{"target": {"kind": "Deployment", **target}, "patch": patch}]}}]

    def test_values_and_a_post_renderer_that_no_node_meets_together(self, cluster):
        selector = {"nodeSelector": {"kubernetes.io/hostname": "cp-1"}}
        cluster.commit({"apps/release.yaml": oci_release(values=selector)})
        broken = self.propose(cluster, values=selector, postRenderers=self.post_renderer())
        assert only(broken).workload == "HelmRelease/app"
        cluster.git("branch", "-f", "main", "change")
        assert rules_of(self.propose(cluster, postRenderers=self.post_renderer()), "resolved") == ["unschedulable"]

    @pytest.mark.parametrize(
        ("values", "target"),
        [
            ({"agent": {"nodeSelector": {"kubernetes.io/hostname": "cp-1"}}}, {}),
            ({"kind": "DaemonSet", "nodeSelector": {"kubernetes.io/hostname": "cp-1"}}, {}),
            ({"nodeSelector": {"kubernetes.io/hostname": "cp-1"}}, {"name": "app-webhook"}),
        ],
    )
    def test_they_are_not_joined_where_they_may_be_for_different_pods(self, cluster, values, target):
        assert rules_of(self.propose(cluster, values=values, postRenderers=self.post_renderer(**target))) == []

    @pytest.mark.parametrize(
        "values",
        [
            {"ui": {"enabled": False, **GPU}},
            {"nodeSelector": {POOL: None}},
            {"nodeSelector": {POOL: "{{ .Values.pool }}"}},
            {"extraObjects": [{"apiVersion": "cilium.io/v2", "kind": "Policy", "spec": GPU}]},
        ],
    )
    def test_what_places_no_pod_is_not_judged(self, cluster, values):
        assert rules_of(self.propose(cluster, values=values)) == []

    def test_a_post_renderer_that_replaces_the_selector_wins(self, cluster):
        replacing = [{"kustomize": {"patches": [pin_patch("worker")]}}]
        assert rules_of(self.propose(cluster, values=GPU, postRenderers=replacing)) == []

    def test_a_bump_is_unchecked_and_can_be_made_to_fail(self, cluster):
        cluster.commit({"apps/release.yaml": oci_release()})
        review = self.propose(cluster, ref={"tag": "1.0.1"})
        assert review.outcome == "unchecked" and "`registry.invalid`" in review.unchecked[0].reason
        cluster.git("checkout", "-q", "main")
        cluster.commit({".placement.yaml": HOME[".placement.yaml"] + "on_unchecked: fail\n"})
        assert self.propose(cluster, ref={"tag": "1.0.1"}).outcome == "failed"


class TestOnlyWhatAChangeCanAffect:
    @pytest.fixture
    def built(self, repo, monkeypatch):
        """Three apps, and the folders that Kustomize then gets to build."""
        files = {"flux/root.yaml": flux("root", "./apps"), "apps/kustomization.yaml": self.listing("abc")}
        for name in "abcd":
            files[f"apps/{name}/ks.yaml"] = flux(name, f"./apps/{name}/app", targetNamespace=name)
            files[f"apps/{name}/app/release.yaml"] = oci_release()
            files[f"apps/{name}/app/map.yaml"] = config_map("dashboard", panel="1")
        repo.commit(HOME | files)
        folders, real = set(), program.build
        monkeypatch.setattr(program, "build", lambda *arguments: folders.add(arguments[-1]) or real(*arguments))
        return folders

    def listing(self, names):
        return kustomization(*(f"{name}/ks.yaml" for name in names))

    def test_a_bump_builds_its_own_folder(self, repo, built):
        review = repo.propose({"apps/b/app/release.yaml": oci_release(ref={"tag": "2.0.0"})})
        assert built == {"apps", "apps/b/app"} and [each.source for each in review.skipped] == ["HelmRelease/b/app"]

    def test_a_new_app_does_not_build_its_neighbours(self, repo, built):
        review = repo.propose({"apps/kustomization.yaml": self.listing("abcd")})
        assert built == {"apps", "apps/d/app"} and [each.source for each in review.skipped] == ["HelmRelease/d/app"]

    def test_a_bump_reaches_the_release_that_borrows_the_source(self, repo, built):
        reference = {"kind": "OCIRepository", "name": "app", "namespace": "b"}
        repo.commit({"apps/c/app/release.yaml": release("borrower", chartRef=reference)})
        review = repo.propose({"apps/b/app/release.yaml": oci_release(ref={"tag": "2.0.0"})})
        assert sorted(each.source for each in review.skipped) == ["HelmRelease/b/app", "HelmRelease/c/borrower"]

    def test_a_file_beside_a_release_leaves_it_alone(self, repo, built):
        assert repo.propose({"apps/b/app/map.yaml": config_map("dashboard", panel="2")}).outcome == "passed"

    def test_a_readme_builds_nothing(self, repo, built):
        assert repo.propose({"apps/README.md": "Apps"}).sources == () and not built


def test_a_repository_of_charts_imports_none_of_this(repo):
    script = (
        "import sys; from bot.review import review; review(sys.argv[1], 'main', 'main');"
        "print([name for name in sys.modules if 'flux' in name or 'downloader' in name or 'aiohttp' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, repo.path], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("written", "filled"),
    [
        ("${A} $A $${A}", "pool-a.b $A ${A}"),
        ("${NONE}|${NONE:=x}|${NONE:-${A}}|${A:=x}", "|x|pool-a.b|pool-a.b"),
        ("${A:5}|${A:0:4}|${A/a/z}|${A//o/0}", "a.b|pool|pool-z.b|p00l-a.b"),
        ("${A#*-}|${A##*o}|${A%.*}|${A%%o*}|${A^^}|${#A}", "a.b|l-a.b|pool-a|p|POOL-A.B|8"),
    ],
)
def test_variables_expand_as_in_a_shell(written, filled):
    assert Variables({"A": "pool-a.b"}, False).substitute(written) == filled


def test_without_any_variable_flux_substitutes_nothing():
    assert Variables({}, False).substitute("${A:=x}") == "${A:=x}"


def test_a_long_release_name_is_shortened_as_flux_does(repo):
    named = START["charts/app/templates/web.yaml"].replace("name: web\nspec", "name: {{ .Release.Name }}\nspec")
    repo.commit(HOME | {"charts/app/templates/web.yaml": named})
    review = repo.propose({"apps/release.yaml": release("a" * 54, values={"nodeSelector": {POOL: "gpu"}})})
    assert only(review).workload == f"Deployment/{'a' * 40}-{hashlib.sha256(b'a' * 54).hexdigest()[:12]}"


def test_the_releases_of_one_chart_load_it_once(cluster, monkeypatch):
    loads, load = [], renderer.load_directory
    monkeypatch.setattr(renderer, "load_directory", lambda *arguments: loads.append(1) or load(*arguments))
    review = cluster.audit({"apps/release.yaml": "".join(release(name, values=WORKER) for name in "abc")})
    assert (sum(name.startswith("HelmRelease/") for name in review.sources), len(loads)) == (3, 1)
