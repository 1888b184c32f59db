"""Patches that a maintainer would merge, that go together, and that finish the job."""

from itertools import permutations
from pathlib import Path

import pytest
import yaml

from bot.git import Repository
from bot.review.fix.apply import patched_files
from demo import incident
from tests.support.cases import run_cli
from tests.support.repos import START, Repo, rules_of

VALUES, WEB = "charts/app/values.yaml", "charts/app/templates/web.yaml"
SPREAD = """\
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}
"""
CLUSTERS = "clusters:\n  homelab: {home: true, nodes: clusters/homelab.yaml}\n  staging: {nodes: clusters/staging.yaml}"


def pod(name, *lines):
    spec = "".join(f"  {line}\n" for line in lines)
    text = (
        f"apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n  containers: [{{name: a, image: a}}]\n{spec}"
    )
    return {f"charts/app/templates/{name}.yaml": text}


def patches(review):
    return list(dict.fromkeys(each.fix.patch for each in review.findings if each.fix and each.fix.patch))


def mended(repo, review):
    """The review after all its patches are committed."""
    assert patches(review)
    for patch in patches(review):
        repo.git("apply", "-", stdin=patch)
    return repo.propose({})


def text(repo, path):
    return (repo.path / path).read_text()


def test_one_patch_takes_the_incident_from_red_to_green(tmp_path):
    repo = Repo(tmp_path, incident.BASE)
    red = repo.propose(incident.CONSTANT)
    assert red.outcome == "failed"
    assert red.passes_with_patches
    assert red.findings[0].fix.summary == (
        "Make it a value. Override the default in `values-staging.yaml`. Rendered with this patch, the manifests for "
        "`homelab` stay the same, `staging` has 4 of 4 nodes and the pod stays off the control plane. "
        "The patch switches nothing on: the values for `staging` leave `ScaledJob/worker` off, so the override was "
        "proved with `executor.enabled` flipped, as in `ci/executor-values.yaml`. "
        "It leaves `home-only` as a warning."
    )

    green = mended(repo, red)

    assert (green.outcome, rules_of(green)) == ("passed", ["home-only"])
    staging = yaml.safe_load(text(repo, "charts/executor/values-staging.yaml"))["executor"]
    assert (staging.keys(), staging["nodeSelector"]) == ({"nodeSelector", "affinity"}, None)
    assert "DoesNotExist" in str(staging["affinity"])


def test_a_cluster_that_runs_the_workload_gets_its_nodes_back(tmp_path):
    repo = Repo(tmp_path, incident.BASE | incident.STAGING)
    red = repo.propose(incident.CONSTANT)
    assert (red.outcome, red.passes_with_patches) == ("failed", True)
    assert "switch" not in red.findings[0].fix.summary

    green = mended(repo, red)

    assert (green.outcome, rules_of(green)) == ("passed", ["home-only"])
    assert {fit.cluster: fit.after for fit in green.findings[0].fits} == {
        "homelab": "3 of 5 nodes",
        "staging": "4 of 4 nodes",
    }


def test_the_command_takes_the_incident_from_red_to_green(tmp_path):
    repo = Repo(tmp_path, incident.BASE)
    repo.propose(incident.CONSTANT)
    assert run_cli("fix", "--repo", repo.path).code == 0
    assert repo.propose({}).outcome == "passed"


def test_an_override_goes_into_the_values_file_that_the_cluster_has(repo):
    repo.commit({".placement.yaml": CLUSTERS, "charts/app/values-staging.yaml": "# Ours.\nreplicas: 1\n"})
    red = repo.propose({VALUES: "nodeSelector: {node.webgrip.io/pool: worker}\n"})
    assert mended(repo, red).outcome == "passed"
    assert text(repo, "charts/app/values-staging.yaml") == "# Ours.\nreplicas: 1\nnodeSelector: null\n"


def test_an_override_names_its_file(repo):
    repo.commit({".placement.yaml": CLUSTERS})
    (finding,) = repo.propose({VALUES: "nodeSelector: {node.webgrip.io/pool: worker}\n"}).findings
    assert finding.fix.values_files == ("charts/app/values-staging.yaml",)


def test_a_label_that_no_cluster_has_is_not_overridden(repo):
    repo.commit({".placement.yaml": CLUSTERS})
    review = repo.propose({VALUES: "nodeSelector: {node.webgrip.io/pool: wroker}\n"})
    assert (rules_of(review), patches(review), review.passes_with_patches) == (["unschedulable"], [], False)


@pytest.mark.parametrize("sections", ["", "a:\n  x: 1\n  y: 1\n  z: 1\nb:\n  x: 1\n  y: 1\n  z: 1\n  w: 1\n"])
def test_the_patches_of_a_review_apply_in_any_order_and_claim_a_value_each(repo, sections):
    read = "hostname: h{{{{ (.Values.{}).x }}}}".format
    repo.commit({VALUES: sections + "nodeSelector: {}\n"})
    review = repo.propose(
        pod("a", read("a"), "nodeSelector: {rack: a}") | pod("b", read("b"), "nodeSelector: {rack: b}")
    )
    head, files = repo.git("rev-parse", "HEAD"), patched_files(Repository(repo.path), "change", review.findings)
    assert len(patches(review)) == (2 if sections else 1)

    for order in permutations(patches(review)):
        repo.git("reset", "-q", "--hard", head)
        for patch in order:
            repo.git("apply", "-", stdin=patch)
        assert {path: (repo.path / path).read_bytes() for path in files} == files
    values = yaml.safe_load(text(repo, VALUES))
    assert (values["a"]["nodeSelector"], values["b"]["nodeSelector"]) == ({"rack": "a"}, {"rack": "b"})


def test_the_command_fixes_only_the_finding_that_it_is_given(repo):
    review = repo.propose(pod("a", "nodeSelector: {rack: a}") | pod("b", "nodeSelector: {rack: b}"))
    chosen = next(each for each in review.findings if (each.rule, each.workload) == ("hardcoded", "Pod/b"))
    assert run_cli("fix", "--repo", repo.path, chosen.id).code == 0
    assert [each.workload for each in repo.propose({}).findings if each.rule == "hardcoded"] == ["Pod/a"]


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("# -- How many.", "# -- Where"),
        ("## @param size How many.", "## @param a.nodeSelector "),
        ("## Many.", "## Where"),
    ],
)
def test_a_new_value_has_a_comment_in_the_style_of_its_file(repo, comment, expected):
    repo.commit({VALUES: f"{comment}\nsize: 1\nnodeSelector: {{}}\n"})
    mended(repo, repo.propose(pod("a", "nodeSelector: {rack: a}")))
    assert f"\n  {expected}" in text(repo, VALUES)


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("deprecated-label", {VALUES: "nodeSelector:\n  beta.kubernetes.io/os: linux\n"}),
        ("deprecated-label", pod("a", "nodeSelector: {node-role.kubernetes.io/master: ''}")),
        ("ignored-value", {WEB: START[WEB].replace("nindent 8", "nindent 6", 1)}),
        ("ignored-value", {WEB: START[WEB].replace("{{- toYaml . | nindent 8 }}", "{{ . }}", 1)}),
        ("ignored-value", {WEB: START[WEB].replace("{{- toYaml . | nindent 8 }}", "{{ toYaml . | indent 8 }}", 1)}),
        (
            "ignored-value",
            {
                WEB: START[WEB].split("      {{- with")[0]
                + "  nodeSelector:\n    {{- toYaml .Values.nodeSelector | nindent 4 }}\n"
            },
        ),
        ("invalid-constraint", {WEB: START[WEB] + SPREAD, VALUES: "{}"}),
        ("ignored-value", {VALUES: "nodeSelector: {}\ntopologySpreadConstraints: []\n"}),
        (
            "ignored-value",
            {VALUES: "nodeSelector: {}\na: {host: h, nodeSelector: {}, tolerations: []}\n"}
            | pod("a", "hostname: {{ .Values.a.host }}"),
        ),
    ],
)
def test_a_patch_mends_the_finding(repo, rule, files):
    review = repo.propose(files)
    assert set(rules_of(review)) == {rule}
    assert rules_of(mended(repo, review)) == []


def test_a_field_is_not_moved_to_where_it_would_overwrite_a_value(repo):
    review = repo.propose({WEB: START[WEB] + "  tolerations:\n    - {operator: Exists}\n"})
    assert (rules_of(review), patches(review)) == (["invalid-constraint"], [])


def test_a_write_that_fails_leaves_every_file_as_it_was(repo, monkeypatch):
    repo.propose(pod("a", "nodeSelector: {rack: a}"))
    rename, calls = Path.replace, []

    def failing_once(file, target):
        calls.append(target)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")
        return rename(file, target)

    monkeypatch.setattr(Path, "replace", failing_once)
    answer = run_cli("fix", "--repo", repo.path, "--no-cache")

    assert (answer.code, repo.git("status", "--porcelain")) == (2, "")
    assert "no space left on device; no file was changed" in answer.stderr


def test_a_default_that_guards_the_control_plane_gets_an_affinity_value_with_its_override(tmp_path):
    repo = Repo(tmp_path, incident.BASE)
    red = repo.propose(incident.FIX)
    (fix,) = (each.fix for each in red.findings)
    assert "onto control-plane nodes" in fix.caution and "the pod stays off the control plane" in fix.summary
    assert "Override with a risk" not in run_cli("check", "--repo", repo.path, "--format=markdown").stdout
    green = mended(repo, red)
    assert green.outcome == "passed" and not any(each.fix.caution for each in green.findings)
    assert "DoesNotExist" in text(repo, "charts/executor/values-staging.yaml")


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_an_override_that_opens_the_control_plane_says_so(tmp_path, format):
    repo = Repo(tmp_path, incident.BASE | incident.FIX | {".placement.yaml": ""})
    assert "privileged pod onto control-plane nodes" in run_cli("audit", "--repo", repo.path, "--format", format).stdout


def library(*lines, values="{}\n"):
    """Three charts whose pod is written by one library."""
    (body,) = pod("{{ .Chart.Name }}", *lines).values()
    files = {
        "lib/Chart.yaml": "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n",
        "lib/templates/_pod.tpl": f'{{{{- define "lib.pod" -}}}}\n{body.replace("}}}", "}} }")}{{{{- end }}}}\n',
    }
    for name in "abc":
        needs = "dependencies: [{name: lib, version: 1.0.0, repository: file://../lib}]"
        files[f"{name}/Chart.yaml"] = f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{needs}\n"
        files |= {f"{name}/templates/pod.yaml": '{{ include "lib.pod" . }}\n', f"{name}/values.yaml": values}
    return files


def test_a_constant_in_a_library_gets_one_patch_for_all_its_charts(repo, each_helm):
    repo.commit(library() | {".placement.yaml": CLUSTERS})
    red = repo.propose(library("nodeSelector:", "  node.webgrip.io/pool: worker"))
    assert len(patches(red)) == 1
    assert [bool(each.fix.patch) for each in red.findings if each.rule == "hardcoded"] == [True] * 3
    assert set(rules_of(mended(repo, red))) == {"home-only"}
    assert run_cli("fix", "--repo", repo.path).code == run_cli("audit", "--repo", repo.path).code == 0


def test_a_value_that_a_library_never_prints_is_told_once_without_a_patch_too(repo):
    repo.commit(library("{{- if .Values.tolerations }}", "{{- end }}", values="tolerations: []\n"))
    printed = run_cli("audit", "--repo", repo.path).stdout
    assert (printed.count("warning: ignored-value"), "Also `b` and `c`" in printed) == (1, True)
