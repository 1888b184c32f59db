import pytest
import yaml

from bot.placement.pod.diff import differences, pair_up
from bot.placement.pod.parsing import REQUIRED
from bot.placement.read.extraction import workloads_of


def pod(spec="{}", name="web", version="1"):
    metadata = {"name": name, "labels": {"app": "web", "version": version}}
    raw = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": yaml.safe_load(spec)}
    return next(workloads_of(raw, "pod.yaml"))


def required(*terms):
    listed = ", ".join(f"{{matchExpressions: [{term}]}}" for term in terms)
    return f"affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{listed}]}}}}}}"


def apart(version):
    term = f"{{topologyKey: zone, labelSelector: {{matchLabels: {{app: web, version: '{version}'}}}}}}"
    return f"affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}"


A, B = "{key: a, operator: Exists}", "{key: b, operator: Exists}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("{}", "nodeSelector: {a: x}", ("nodeSelector", "tightens")),
        ("nodeSelector: {a: x, b: x}", "nodeSelector: {a: x}", ("nodeSelector", "loosens")),
        ("nodeSelector: {a: x}", "nodeSelector: {a: z}", ("nodeSelector", "changes")),
        (required(A), required(A, B), ("nodeAffinity", "loosens")),
        (required(A), required("{key: a, operator: In, values: [x]}"), ("nodeAffinity", "tightens")),
        (f"tolerations: [{A}]", "tolerations: [{operator: Exists}]", ("tolerations", "loosens")),
        (f"tolerations: [{A}]", "{}", ("tolerations", "tightens")),
        ("{}", apart(1), ("podAntiAffinity", "tightens")),
        ("{}", "nodeName: a", ("nodeName", "tightens")),
        ("runtimeClassName: a", "runtimeClassName: b", ("runtimeClassName", "changes")),
        ("topologySpreadConstraints: [{topologyKey: a}]", "{}", ("topologySpreadConstraints", "loosens")),
    ],
)
def test_a_change_says_whether_it_tightens_or_loosens(before, after, expected):
    assert [(each.field, each.effect) for each in differences(pod(before), pod(after))] == [expected]


@pytest.mark.parametrize(
    ("before", "after"),
    [(required(A, B), required(B, A, A)), ("{}", "{nodeSelector: {}, tolerations: [], affinity: null}")],
)
def test_order_repeats_and_empty_fields_are_no_change(before, after):
    assert list(differences(pod(before), pod(after))) == []


def test_a_term_on_its_own_pods_follows_their_labels():
    assert list(differences(pod(apart(1), version="1"), pod(apart(2), version="2"))) == []
    assert len(list(differences(pod(apart(1), version="1"), pod(apart(1), version="2")))) == 1


def test_a_renamed_workload_is_paired_with_itself():
    old, new = pod("nodeName: a", name="old"), pod("nodeName: a", name="new")
    assert pair_up([old], [new]) == [(old, new)]
