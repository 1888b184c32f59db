import io
import json

import pytest

from tests.support.cases import ALL, run_cli

MANIFESTS = """\
kind: Service
---
apiVersion: v1
kind: Pod
metadata: {name: fine, labels: {disk: nvme}}
spec:
  nodeSelector: {disk: ssd}
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: stranded, labels: {disk: nvme}}
    spec:
      nodeSelector:
        disk: nvme
"""


@pytest.fixture
def fit(repo, monkeypatch):
    def run(text, *flags):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return run_cli("fit", "-", "--nodes", repo.path / "clusters/staging.yaml", *flags)

    return run


def test_it_gives_each_workloads_nodes_and_each_findings_line(fit):
    answer = fit(MANIFESTS, "--format=json")
    report = json.loads(answer.stdout)
    assert answer.code == 1
    assert report["workloads"] == [
        {"workload": "Pod/fine", "fits": ["stg-1"], "schedulable": 1},
        {"workload": "Pod/stranded", "fits": [], "schedulable": 0},
    ]
    assert [(each["rule"], each["clusters"], each["location"]) for each in report["findings"]] == [
        ("unschedulable", ["staging"], {"path": "stdin", "line": 17})
    ]


@pytest.mark.parametrize("format", ["text", "markdown", "sarif"])
def test_every_format_names_the_nearest_label(fit, format):
    answer = fit(MANIFESTS, f"--format={format}", "--fail-on=never")
    assert (answer.code, "disk=ssd" in answer.stdout) == (0, True)


@pytest.mark.parametrize(("text", "cause"), [("", "stdin: no Kubernetes object"), ("a: [", "stdin:1: not valid YAML")])
def test_input_that_a_failed_command_left_is_no_pass(fit, text, cause):
    answer = fit(text)
    assert (answer.code, cause in answer.stderr) == (2, True)


def test_a_preset_stands_in_for_an_inventory(tmp_path):
    (tmp_path / "pods.yaml").write_text(MANIFESTS)
    assert "Pod/fine fits 0 of 1 pool" in run_cli("fit", tmp_path / "pods.yaml", "--preset=eks").stdout


def test_it_reads_a_stream_of_json_objects_that_yaml_would_refuse(fit):
    metadata = {"name": "a", "annotations": {"note": "\N{GRINNING FACE}", "k" * 2000: "long"}}
    pods = [
        {"kind": "Pod", "metadata": metadata | {"name": disk}, "spec": {"nodeSelector": {"disk": disk}}}
        for disk in ("ssd", "tape")
    ]
    text = "\n".join(json.dumps(each, indent="\t") for each in pods)
    report = json.loads(fit(text, "--format=json").stdout)
    assert [bool(each["fits"]) for each in report["workloads"]] == [True, False]
    assert '"disk": "tape"' in text.splitlines()[report["findings"][0]["location"]["line"] - 1]


def test_a_definition_among_the_manifests_drops_the_field_that_it_lacks(tmp_path):
    definition = ALL["field-that-a-definition-elsewhere-has"]["base"]["infra/widget.yaml"]
    widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {nodeSelector: {a: b}}}"
    (tmp_path / "all.yaml").write_text(f"{definition}---\n{widget}")
    report = json.loads(run_cli("fit", tmp_path / "all.yaml", "--preset=kind", "--format=json").stdout)
    assert [each["rule"] for each in report["findings"]] == ["invalid-constraint"]
    assert [each["schedulable"] for each in report["workloads"]] == [1]
