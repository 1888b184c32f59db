import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.placement.match.replicas import room_for_replicas
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.parsing import FIELDS, PREFERRED, REQUIRED
from bot.placement.read.extraction import workloads_of
from tests.support.placing import manifest, observed, workload


def details(raw):
    return [problem.detail for found in workloads_of(raw) for problem in found.problems]


def custom(spec, kind="Prometheus"):
    return {"apiVersion": "example.com/v1", "kind": kind, "spec": yaml.safe_load(spec)}


@pytest.mark.parametrize(
    ("spec", "detail", "text"),
    [
        ("nodeSelector: {spot: true}", "the value of `spot` must be a string, not a boolean; quote `true`", "spot"),
        ("affinity: soft", "`affinity` must be a map, not a string", "affinity"),
        ("tolerations: {key: a}", "`tolerations` must be a list, not a map", "tolerations"),
        ("tolerations: [{key: a, efect: b}]", "`tolerations` has no field `efect` (did you mean `effect`?)", "efect"),
        ("toleration: [{key: a}]", "a pod spec has no field `toleration` (did you mean `tolerations`?)", "toleration"),
        ("{nodeSelector: null, disk: ssd}", "`disk` stands beside `nodeSelector` instead of under it", "disk"),
        (
            "volumes: [{name: data, tolerations: [{key: a}]}]",
            "`tolerations` stands under `spec.template.spec.volumes`, and belongs under `spec.template.spec`",
            "tolerations",
        ),
        (
            "podAntiAffinity: {REQUIRED: [{topologyKey: a}]}",
            "`podAntiAffinity` stands under `spec.template.spec`, and belongs under `spec.template.spec.affinity`",
            "podAntiAffinity",
        ),
    ],
)
def test_a_problem_says_what_is_wrong_and_what_stands_on_its_line(spec, detail, text):
    assert [(each.detail, each.text) for each in workload(spec).problems] == [(detail, text)]


@pytest.mark.parametrize(
    "spec",
    [
        "{nodeSelector: null, affinity: {}, tolerations: []}",
        "{nodeSelector: placement-unknown, tolerations: [{operator: placement-unknown}]}",
        "containers: [{name: app, nodeSelector: {}}]",
        "{nodeSelector: {affinity: high}, hostname: web, restartPolicy: Always}",
        "volumes: [{name: data, csi: {volumeAttributes: {nodeName: a}}}]",
    ],
)
def test_what_is_empty_unknown_or_the_users_own_key_is_no_problem(spec):
    assert workload(spec).problems == ()


def test_a_field_in_a_volume_claim_template_is_misplaced():
    claims = [{"spec": {"nodeSelector": {"disk": "ssd"}}}]
    (problem,) = workload(kind="StatefulSet", volumeClaimTemplates=claims).problems
    assert problem.subject == "spec.volumeClaimTemplates.spec.nodeSelector"


def test_of_a_custom_resource_only_what_is_certain_is_a_problem():
    assert details(custom("nodeSelector: {spot: true}"))
    assert details(custom("template: {spec: {containers: [{name: a, nodeSelector: {a: b}}]}}", "ScaledJob"))
    assert not details(custom("{nodeSelector: {a: b}, affinity: {preset: soft}, tolerations: all}"))
    assert not details(custom("topologySpreadConstraints: [{topologyKey: zone}]"))


_KEYS = [
    *("nodeAffinity", "podAntiAffinity", REQUIRED, PREFERRED, "nodeSelectorTerms", "matchExpressions", "matchFields"),
    *("key", "operator", "values", "weight", "labelSelector", "topologyKey", "maxSkew", "minDomains", "matchLabelKeys"),
]
_ANYTHING = st.recursive(
    st.sampled_from([None, True, -1, 0, 2, 1.5, "", "In", "Gt", "zone"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
)


@given(st.dictionaries(st.sampled_from(FIELDS), _ANYTHING))
def test_any_placement_gets_a_verdict(spec):
    raw = manifest(replicas=2)
    raw["spec"]["template"]["spec"] |= spec
    (found,) = workloads_of(raw)
    verdict = match_nodes(found, observed("{name: a, labels: {zone: a}}"))
    assert bool(verdict.why) != verdict.feasible
    assert room_for_replicas(verdict).replicas <= 2
    assert all(problem.field in spec for problem in found.problems)
