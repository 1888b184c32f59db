"""The pods that the table of operators finds in custom resources."""

import json

import pytest
import yaml

from bot.placement.match.replicas import room_for_replicas
from bot.placement.match.verdict import match_nodes
from bot.placement.read.definitions import has_field, workloads_by_schema
from bot.placement.read.extraction import workloads_of
from bot.placement.read.operator_table import PLACEMENT_NAMES, operator_kinds, operator_table
from scripts import check_operators
from tests.support.placing import expanded, observed

NODES = observed(
    "{name: a, labels: {kubernetes.io/hostname: a, disk: ssd}}",
    "{name: b, labels: {kubernetes.io/hostname: b, disk: hdd}}",
    "{name: c, labels: {kubernetes.io/hostname: c, disk: ssd}, taints: ['storage:NoSchedule']}",
)
ON_SSD = "{REQUIRED: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [ssd]}]}]}}"
TOLERATES = "[{key: storage, operator: Exists}]"


def resource(kind, spec):
    group, _, kind = kind.partition("/")
    return {
        "apiVersion": f"{group}/v1",
        "kind": kind,
        "metadata": {"name": "x"},
        "spec": yaml.safe_load(expanded(spec)),
    }


def parts(kind, spec):
    return {".".join(map(str, each.path)): each for each in workloads_of(resource(kind, spec))}


def fits(kind, spec):
    return {path: "".join(match_nodes(each, NODES).fits) for path, each in parts(kind, spec).items()}


def absent(kind, spec):
    return [problem.subject for each in parts(kind, spec).values() for problem in each.problems]


def test_the_quick_list_of_kinds_is_that_of_the_table():
    assert operator_kinds() == {name.partition("/")[2] for name in operator_table()}


@pytest.mark.parametrize("name", operator_table())
def test_an_entry_names_its_origin_and_takes_any_spec(name):
    entry = operator_table()[name]
    assert entry.version and entry.read_from
    assert {field for part in entry.parts for field in part.fields} <= {*PLACEMENT_NAMES, "nodeLabelSelector"}
    for spec in ("{}", "null", "[1]", "text", "{template: 1, templates: [1], placement: [], driver: x, nodeSets: {}}"):
        assert absent(name, spec) == []


def test_a_ceph_daemon_adds_its_tolerations_to_those_of_all():
    spec = f"placement: {{all: {{nodeAffinity: {ON_SSD}}}, osd: {{tolerations: {TOLERATES}}}}}"
    found = fits("ceph.rook.io/CephCluster", spec)
    assert (found["spec.placement.osd"], found["spec.placement.mgr"]) == ("ac", "a")


@pytest.mark.parametrize(
    ("kind", "section"), [("CephFilesystem", "metadataServer"), ("CephObjectStore", "gateway"), ("CephNFS", "server")]
)
def test_rook_takes_the_priority_class_beside_the_placement(kind, section):
    spec = f"{section}: {{priorityClassName: high, placement: {{tolerations: {TOLERATES}}}}}"
    (found,) = parts(f"ceph.rook.io/{kind}", spec).values()
    assert (found.priority_class, found.problems) == ("high", ())


def test_a_workflow_step_replaces_what_it_inherits():
    spec = """
        nodeSelector: {disk: hdd}
        podPriorityClassName: low
        templates: [{name: own, container: {}, nodeSelector: {disk: ssd}}, {name: plain, container: {}}]
    """
    assert fits("argoproj.io/Workflow", spec) == {"spec.templates.0": "a", "spec": "b"}
    assert {each.priority_class for each in parts("argoproj.io/Workflow", spec).values()} == {"low"}


def test_spark_merges_the_selectors_of_the_application_and_the_pod():
    spec = (
        "{nodeSelector: {disk: ssd}, driver: {}, executor: {instances: 4, nodeSelector: {kubernetes.io/hostname: b}}}"
    )
    assert fits("sparkoperator.k8s.io/SparkApplication", spec) == {"spec.driver": "a", "spec.executor": ""}


@pytest.mark.parametrize(
    ("affinity", "placed"),
    [
        ("{}", 3),
        ("{podAntiAffinityType: required}", 2),
        ("{podAntiAffinityType: required, enablePodAntiAffinity: false}", 3),
    ],
)
def test_postgres_instances_keep_apart_only_when_asked(affinity, placed):
    (found,) = parts("postgresql.cnpg.io/Cluster", f"{{instances: 3, affinity: {affinity}}}").values()
    assert room_for_replicas(match_nodes(found, NODES)).replicas == placed


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("postgresql.cnpg.io/Cluster", "nodeSelector: {disk: ssd}", "spec.nodeSelector"),
        ("argoproj.io/Workflow", "priorityClassName: low", "spec.priorityClassName"),
        ("kafka.strimzi.io/KafkaNodePool", "template: {pod: {nodeSelector: {a: b}}}", "spec.template.pod.nodeSelector"),
    ],
)
def test_a_field_that_the_kind_lacks_is_a_problem_and_places_nothing(kind, spec, field):
    assert absent(kind, spec) == [field]
    assert not any(each.placement.node_selector for each in parts(kind, spec).values())


def schema(**fields):
    return {"type": "object", "properties": fields}


ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def test_a_schema_has_lacks_or_says_nothing_of_a_field():
    whole = schema(
        open=ANYTHING, list={"type": "array", "items": schema(a=ANYTHING)}, map={"additionalProperties": True}
    )
    paths = [("open",), ("open", "a"), ("list", 2, "a"), ("list", 2, "b"), ("map", "a"), ("other", "a")]
    assert [has_field([whole], path) for path in paths] == [True, None, True, False, None, False]
    assert has_field([whole, schema(other=schema(a=ANYTHING))], ("other", "a"))


def test_a_schema_outranks_the_table_only_where_it_speaks():
    raw = resource("postgresql.cnpg.io/Cluster", "nodeSelector: {disk: ssd}")
    (newer,) = workloads_by_schema(raw, "", [schema(spec=schema(nodeSelector=ANYTHING))])
    assert newer.problems == ()
    assert workloads_by_schema(raw, "", [schema(spec=ANYTHING)]) == []


def test_the_check_of_the_table_finds_a_field_too_many_and_one_too_few(tmp_path, capsys):
    def check(*names):
        version = {"name": "v1", "schema": {"openAPIV3Schema": schema(spec=schema(**dict.fromkeys(names, ANYTHING)))}}
        spec = {"group": "upgrade.cattle.io", "names": {"kind": "Plan"}, "versions": [version]}
        definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
        (tmp_path / "crd.json").write_text(json.dumps(definition))
        return check_operators.main([str(tmp_path / "crd.json")]), capsys.readouterr().out.splitlines()[:-1]

    assert check("nodeSelector", "tolerations", "priorityClassName") == (0, [])
    assert check("nodeSelector", "tolerations", "affinity") == (
        1,
        [
            "upgrade.cattle.io/Plan: the definition lacks spec.priorityClassName",
            "upgrade.cattle.io/Plan: the table lacks spec.affinity",
        ],
    )


@pytest.mark.parametrize(
    ("kind", "spec", "fields"),
    [
        ("volsync.backube/ReplicationSource", f"moverAffinity: {{nodeAffinity: {ON_SSD}}}", ["spec.moverAffinity"]),
        ("dragonflydb.io/Dragonfly", f"pod: {{tolerations: {TOLERATES}}}", ["spec.pod.tolerations"]),
        ("opentelemetry.io/OpenTelemetryCollector", "config: {receivers: {a: {nodeSelector: {a: b}}}}", []),
        ("ceph.rook.io/CephCluster", f"placement: {{exporter: {{tolerations: {TOLERATES}}}}}", []),
        ("postgresql.cnpg.io/Pooler", "template: {spec: {affinity: {nodeAfinity: {a: b}}}}", ["affinity.nodeAfinity"]),
        ("example.com/Queue", "podTemplate: {spec: {tolerations: [{keys: a}]}}", ["tolerations.keys"]),
    ],
)
def test_placement_under_any_wrong_parent_or_in_a_bare_pod_template_is_checked(kind, spec, fields):
    assert absent(kind, spec) == fields


def test_osds_can_leave_the_placement_of_all_out():
    spec = f"{{placement: {{all: {{nodeAffinity: {ON_SSD}}}, osd: {{}}}}, storage: {{onlyApplyOSDPlacement: true}}}}"
    assert fits("ceph.rook.io/CephCluster", spec)["spec.placement.osd"] == "ab"


def test_a_node_pool_without_a_template_is_placed_as_its_kafka():
    kafka = parts("kafka.strimzi.io/Kafka", f"kafka: {{template: {{pod: {{affinity: {{nodeAffinity: {ON_SSD}}}}}}}}}")
    raw = resource("kafka.strimzi.io/KafkaNodePool", "replicas: 3")
    (pool,) = workloads_of(raw | {"metadata": {"name": "brokers", "labels": {"strimzi.io/cluster": "x"}}})
    assert match_nodes(pool, NODES.with_state(NODES.state.running(kafka.values()))).fits == ["a"]


def test_the_hint_names_the_part_that_was_meant():
    (first, *_) = parts("ceph.rook.io/CephCluster", f"mon: {{placement: {{tolerations: {TOLERATES}}}}}").values()
    assert first.problems[0].detail.endswith("goes under `spec.placement.mon`")


@pytest.mark.parametrize(("containers", "count"), [("[{name: a}]", 1), ("[]", 0)])
def test_a_whole_job_in_a_config_map_is_a_workload(containers, count):
    job = f"{{kind: Job, spec: {{template: {{spec: {{containers: {containers}, nodeSelector: {{disk: ssd}}}}}}}}}}"
    found = workloads_of({"apiVersion": "v1", "kind": "ConfigMap", "data": {"job.yaml": job}})
    assert [match_nodes(each, NODES).fits for each in found] == [["a"]] * count
