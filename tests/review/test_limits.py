"""What one review may cost, and that sharing renders changes no answer."""

import pytest

from bot.model.options import Options
from bot.review.run import review_of
from bot.review.select.revisions import Revisions
from bot.support import limits
from bot.support.errors import UserError

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  containers: [{name: app, image: "app:1"}]
  nodeSelector:
    {{- with .Values.NAME.nodeSelector }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
    example.com/pool: worker
"""


def constants(count):
    names = [f"part{number}" for number in range(count)]
    files = {f"charts/app/templates/{name}.yaml": POD.replace("NAME", name) for name in names}
    return files | {"charts/app/values.yaml": "".join(f"{name}:\n  nodeSelector: {{}}\n" for name in names)}


def aliases(size):
    """A document whose aliases stand for about that many nodes."""
    return f"kind: Pod\na: &a [{', '.join(['x'] * 999)}]\nb: [{', '.join(['*a'] * (size // 1000))}]\n"


def test_constants_of_many_workloads_are_tried_in_shared_renders(repo, helm_runs):
    revisions = Revisions.of_one(repo.path, repo.commit(constants(12)), Options(offline=True))
    review = review_of(revisions, patches=0)
    assert sum(each.rule == "hardcoded" for each in review.findings) == 12
    assert len(helm_runs) < 8


def test_patches_past_the_limit_are_counted(repo):
    pod = POD.partition("    {{- with")[0] + "    example.com/pool: worker\n"
    names = [f"part{number}" for number in range(limits.PATCHES + 2)]
    review = repo.propose({f"charts/app/templates/{name}.yaml": pod.replace("NAME", name) for name in names})
    patches = [each.fix.patch for each in review.findings if each.rule == "hardcoded" and each.fix and each.fix.patch]
    assert (len(patches), len(set(patches))) == (limits.PATCHES, 1)
    assert any("none was tried for 2 more lines" in each for each in review.notices)


def test_aliases_count_for_a_whole_file(repo):
    review = repo.audit({"charts/app/values.yaml": "---\n".join([aliases(600_000)] * 2)})
    assert "aliases expand beyond" in review.skipped[0].reason


def test_aliases_count_for_a_whole_review(repo, monkeypatch):
    monkeypatch.setattr(limits, "YAML_ALIAS_NODES", 10_000)
    files = {f"charts/app/ci/{name}-values.yaml": aliases(6000) + f"name: {name}\n" for name in "ab"}
    with pytest.raises(UserError, match="for one review"):
        repo.audit(files)


def test_base_shares_the_probes_of_head(repo, helm_runs):
    repo.propose({"charts/app/values.yaml": "nodeSelector: {}\nunread: 1\n"})
    assert len(helm_runs) == 3


@pytest.mark.parametrize("values", ["mode: fast\n", "mode: safe\nextra: {a: b}\n"])
def test_probes_are_not_shared_where_a_tested_value_differs(repo, values):
    template = POD.partition("  nodeSelector:")[0] + (
        '  {{- $plain := or (eq .Values.mode "fast") (not (empty .Values.extra)) }}\n'
        "  tolerations: {{ ternary (print .Values.tolerations) (toJson .Values.tolerations) $plain }}\n"
    )
    repo.commit({"charts/app/templates/pod.yaml": template, "charts/app/values.yaml": "tolerations: []\nmode: safe\n"})
    review = repo.propose({"charts/app/values.yaml": f"tolerations: []\n{values}"})
    assert [each.rule for each in review.findings if each.status == "new"] == ["ignored-value"]


def test_probes_are_not_shared_where_a_template_tests_the_version(repo):
    template = POD.partition("  nodeSelector:")[0] + (
        '  tolerations: {{ if semverCompare "<2.0.0" .Chart.Version }}{{ toJson .Values.tolerations }}'
        "{{ else }}{{ .Values.tolerations }}{{ end }}\n"
    )
    repo.commit({"charts/app/templates/pod.yaml": template, "charts/app/values.yaml": "tolerations: []\n"})
    review = repo.propose({"charts/app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 2.0.0\n"})
    assert [each.rule for each in review.findings if each.status == "new"] == ["ignored-value"]
