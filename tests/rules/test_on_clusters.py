from dataclasses import replace

import pytest

from bot.model.review import Location, Severity
from bot.rules.base import Clue
from tests.support.placing import cluster, facts, faults, observed, workload

ROLE = "node-role.kubernetes.io/control-plane"
NODES = (
    f"{{name: cp-1, labels: {{{ROLE}: 'true', kubernetes.io/hostname: cp-1, disk: ssd}}}}",
    "{name: nuc-1, labels: {pool: worker, kubernetes.io/hostname: nuc-1, disk: ssd, zone: a}}",
    "{name: gpu-1, labels: {pool: gpu}, taints: ['dedicated=gpu:NoSchedule']}",
    "{name: old-1, labels: {pool: old}, cordoned: true}",
)
HOME = observed(*NODES)
PRIVILEGED = "containers: [{name: app, securityContext: {privileged: true}}]"


def selecting(selector, kind="Deployment"):
    return workload(f"nodeSelector: {selector}", kind)


def release(one):
    return replace(one, kind="HelmRelease", native=False)


def test_one_missing_label_is_one_cause_and_points_at_its_value():
    (first,), (second,) = (
        faults("unschedulable", facts(selecting(each), HOME))
        for each in ("{pool: wroker}", "{disk: ssd, pool: wroker}")
    )
    assert (first.subject, first.where) == ("pool", Clue("nodeSelector", "wroker", "pool"))
    assert first.cause == second.cause


def test_labels_that_no_node_has_together_are_blamed_on_the_new_one():
    before = facts(selecting(f"{{{ROLE}: 'true'}}"), HOME)
    (fault,) = faults("unschedulable", facts(selecting(f"{{{ROLE}: 'true', pool: worker}}"), HOME, before=before))
    assert fault.subject == "pool"
    assert f"requires `pool=worker` together with `{ROLE}=true`" in fault.text(["home"])


def test_a_second_missing_label_does_not_resolve_the_first():
    before = facts(selecting("{usb: stick}"), HOME)
    found = faults("unschedulable", facts(selecting("{fpga: card, usb: stick}"), HOME, before=before))
    assert [each.subject for each in found] == ["usb", "fpga"]


@pytest.mark.parametrize(
    ("stranded", "severity"),
    [
        (selecting("{pool: gpu}"), None),
        (selecting("{pool: gpu}", "DaemonSet"), Severity.WARNING),
        (release(selecting("{pool: gpu}")), Severity.WARNING),
        (release(selecting("{pool: none}")), None),
    ],
)
def test_it_is_only_a_warning_for_a_daemon_set_or_where_an_unseen_chart_may_tolerate(stranded, severity):
    assert [each.severity for each in faults("unschedulable", facts(stranded, HOME))] == [severity]


@pytest.mark.parametrize(
    ("selector", "rule"), [("{pool: old}", "ineligible-nodes"), ("{spot: true}", "invalid-constraint")]
)
def test_another_rule_speaks_instead_of_unschedulable(selector, rule):
    both = facts(selecting(selector), HOME)
    assert (len(faults(rule, both)), faults("unschedulable", both)) == (1, [])


def test_a_daemon_sets_pod_is_pending_on_a_node_without_its_spread_key():
    spread = "topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]"
    (fault,) = faults("replicas-dont-fit", facts(workload(spread, "DaemonSet"), HOME))
    assert "missing from `cp-1`, `old-1`" in fault.detail


def test_a_host_port_allows_one_replica_a_node():
    ports = workload("containers: [{name: app, ports: [{hostPort: 80}]}]", replicas=3)
    (fault,) = faults("replicas-dont-fit", facts(ports, HOME))
    assert fault.detail == "On `test`, there is room for 2 of 3 replicas."


def test_removing_the_control_planes_taint_exposes_a_privileged_workload():
    tainted = observed(NODES[0][:-1] + f", taints: ['{ROLE}:NoSchedule']}}", *NODES[1:])
    one = workload(PRIVILEGED)
    assert faults("control-plane-exposure", facts(one, HOME, before=facts(one, tainted)))
    assert not faults("control-plane-exposure", facts(one, HOME, before=facts(one, HOME)))
    assert not faults("control-plane-exposure", facts(workload(), HOME, before=facts(workload(), tainted)))


@pytest.mark.parametrize(
    ("one", "raised"),
    [
        (workload(), True),
        (selecting("{disk: ssd}"), True),
        (workload(f"tolerations: [{{key: {ROLE}, operator: Exists}}]"), True),
        (selecting("{pool: worker}"), False),
        (selecting(f"{{{ROLE}: 'true'}}"), False),
        (selecting("{kubernetes.io/hostname: cp-1}"), False),
        (selecting("{pool: placement-unknown}"), False),
        (workload(kind="DaemonSet"), False),
        (release(workload()), False),
    ],
)
def test_keep_off_is_about_what_may_land_there_unasked(one, raised):
    assert bool(faults("control-plane-exposure", facts(one, observed(*NODES, keep_off={ROLE: ""})))) is raised


@pytest.mark.parametrize(
    ("toleration", "stale"),
    [
        ("{key: dedicated, value: fringe}", True),
        ("{key: example.com/retired, operator: Exists}", True),
        ("{key: dedicated, value: gpu, effect: NoExecute}", False),
        ("{key: CriticalAddonsOnly, operator: Exists}", False),
        (f"{{key: {ROLE}, operator: Exists}}", False),
        ("{operator: Exists}", False),
    ],
)
def test_only_a_private_taint_that_is_known_to_be_gone_is_stale(toleration, stale):
    one = workload(f"tolerations: [{toleration}]")
    assert bool(faults("stale-toleration", facts(one, HOME))) is stale
    assert not faults("stale-toleration", facts(one, replace(HOME, knows_taints=False)))


def drifted(**traits):
    pools = "pools:\n  - {name: gpus, match: {pool: gpu}, labels: {vendor: acme}, taints: ['dedicated=gpu:NoSchedule']}"
    return cluster(f"{{observed: true, nodes: [{', '.join(NODES)}]}}", pools, **traits)


def test_drift_names_what_is_missing_and_the_line_that_declares_it():
    (fault,) = faults("pool-drift", drifted())
    assert (
        fault.text(["home"])
        == "The pool `gpus` declares the label `vendor=acme`, missing from 1 of 1 node on `home`: `gpu-1`."
    )
    assert fault.where == Location("inventory.yaml", 2)


def test_no_rule_shows_a_name_label_or_taint_of_a_private_cluster():
    private = drifted(private=True, keep_off={ROLE: ""})
    private = replace(private, nodes=HOME.nodes)
    found = [
        *faults("pool-drift", private),
        *faults("unschedulable", facts(selecting("{pool: wroker}"), private)),
        *faults("ineligible-nodes", facts(selecting("{pool: old}"), private)),
        *faults("control-plane-exposure", facts(workload(), private)),
    ]
    said = " ".join(f"{each.subject} {each.text()} {each.reason} {each.detail} {each.cause}" for each in found)
    assert len(found) == 4
    assert [word for word in ("cp-1", "old-1", "gpu", "worker", "dedicated", "acme") if word in said] == []


@pytest.mark.parametrize(
    ("running_on", "words"), [(None, "has one node left"), ("a", None), ("b", "must start the new pod")]
)
def test_a_pin_to_one_node_may_move_a_volume(running_on, words):
    pods = {name: "pods: [{name: web, labels: {app: web}}]" if name == running_on else "" for name in "ab"}
    nodes = ", ".join(f"{{name: {name}, labels: {{pool: {name}}}, {pods[name]}}}" for name in "ab")
    claim = "{name: data, namespace: default, storageClassName: longhorn, accessModes: [ReadWriteOnce]}"
    home = cluster(f"{{observed: true, nodes: [{nodes}], claims: [{claim}]}}")
    volumes = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
    before, after = (workload(f"{{{volumes}, nodeSelector: {selector}}}") for selector in ("{}", "{pool: a}"))
    found = faults("volume-conflict", facts(after, home, before=facts(before, home)))
    assert [words in each.message for each in found] == ([True] if words else [])
