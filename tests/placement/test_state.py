"""Quantities, requests, admission, replicas and room. `make conformance` asks Kubernetes about the same things."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.placement.match.replicas import room_for_replicas
from bot.placement.match.room import match_now, shortage_of
from bot.placement.match.verdict import match_nodes
from bot.placement.pod.quantities import exact, quantity
from tests.support.placing import cluster, observed, workload


def node(name, cpu=4, more=""):
    return f"{{name: {name}, labels: {{kubernetes.io/hostname: {name}}}, allocatable: {{cpu: {cpu}}}, {more}}}"


def busy(*nodes, more=""):
    return cluster(f"{{observed: true, nodes: [{', '.join(nodes)}], {more}}}")


def asking(resources, more="", **fields):
    return workload(f"{{containers: [{{name: app, resources: {resources}}}], {more}}}", **fields)


@pytest.mark.parametrize(
    ("text", "thousandths"),
    [
        ("500m", 500),
        ("0.0001", 1),
        ("1e3", 10**6),
        ("1.5Gi", 1610612736000),
        ("1G", 10**12),
        (".5Ki", 512000),
        ("2.", 2000),
        ("15e-4", 2),
        ("1500u", 2),
        ("1gb", None),
        ("", None),
    ],
)
def test_a_quantity_is_exact(text, thousandths):
    assert quantity(text) == thousandths


@given(st.sampled_from(["cpu", "memory"]), st.integers(0, 10**20))
def test_a_written_quantity_reads_back_the_same(resource, amount):
    assert quantity(exact(resource, amount)) == amount


def test_an_init_container_runs_beside_the_sidecars_before_it():
    sidecar = "{name: proxy, restartPolicy: Always, resources: {limits: {cpu: 1}}}"
    setup = "{name: setup, resources: {requests: {cpu: 3}}}"
    totals = [
        asking("{requests: {cpu: 500m}}", f"initContainers: [{order}]").resources.requests["cpu"]
        for order in (f"{sidecar}, {setup}", f"{setup}, {sidecar}")
    ]
    assert totals == [4000, 3000]


@pytest.mark.parametrize(
    ("limit", "resources", "more", "refusal"),
    [
        ("{type: Container, max: {cpu: 2}}", "{}", "", None),
        ("{type: Container, max: {cpu: 2}}", "{limits: {cpu: 3}}", "", "above the maximum of 2"),
        ("{type: Container, default: {cpu: 1}}", "{requests: {cpu: 2}}", "", "above its default limit of 1"),
        ("{type: Container, default: {cpu: 2}}", "{}", "resources: {requests: {cpu: 1}}", "above the pod's own"),
        ("{type: Container, maxLimitRequestRatio: {cpu: 2}}", "{requests: {cpu: 1}, limits: {cpu: 3}}", "", "2 times"),
        (
            "{type: Pod, min: {cpu: 1}}",
            "{requests: {cpu: 2}}",
            "initContainers: [{name: setup, resources: {limits: {cpu: 250m}}}]",
            "limit below the minimum",
        ),
    ],
)
def test_a_limit_range_refuses(limit, resources, more, refusal):
    limited = busy(node("a"), more=f"limitRanges: [{{name: l, limits: [{limit}]}}]")
    details = [each.detail for each in match_nodes(asking(resources, more), limited).rejections]
    assert [refusal in each for each in details] == ([True] if refusal else [])


@pytest.mark.parametrize(("scoped", "refused"), [("false", True), ("true", False)])
def test_a_quota_demands_requests_unless_it_has_a_scope(scoped, refused):
    limited = busy(node("a"), more=f"quotas: [{{name: q, hard: {{requests.cpu: 4}}, scoped: {scoped}}}]")
    assert bool(match_nodes(asking("{}"), limited).rejections) is refused


def test_a_kind_is_unknown_until_it_is_listed():
    needy = workload("priorityClassName: high")
    assert match_nodes(needy, busy(node("a"))).fits == ["a"]
    assert match_nodes(needy, busy(node("a"), more="priorityClasses: []")).fits == []


def test_replicas_take_the_room_that_is_free():
    nodes = busy(node("a", more="pods: [{name: db, requests: {cpu: 2500m}}]"), node("b", more="pods: []"))
    assert match_now(asking("{requests: {cpu: 1500m}}", replicas=5), nodes)[1].replicas == 3


@pytest.mark.parametrize(("policy", "is_short"), [("PreemptLowerPriority", False), ("Never", True)])
def test_there_is_no_shortage_where_preemption_helps(policy, is_short):
    classes = f"priorityClasses: [{{name: high, value: 10, preemptionPolicy: {policy}}}]"
    full = busy(node("a", more="pods: [{name: db, requests: {cpu: 4}}]"), more=classes)
    needy = asking("{requests: {cpu: 1}}", "priorityClassName: high")
    assert bool(shortage_of(needy, match_nodes(needy, full))) is is_short


@pytest.mark.parametrize(("strategy", "hangs"), [("RollingUpdate", True), ("Recreate", False)])
def test_its_old_pod_takes_room_only_while_the_update_keeps_it(strategy, hangs):
    full = busy(node("a", more="pods: [{name: web, labels: {app: web}, requests: {cpu: 3}}]"))
    resized = asking("{requests: {cpu: 3500m}}", strategy={"type": strategy})
    found = shortage_of(resized, match_nodes(resized, full))
    assert (found and found.in_rollout) is (hangs or None)


def most_placed(domains, skews, replicas, picks=()):
    """By trying each order of picks. `domains` has each node's zone and rack."""
    counts = [Counter(dict.fromkeys((each[key] for each in domains), 0)) for key in (0, 1)]
    for key in (0, 1):
        counts[key].update(each[key] for each in picks)
    best = len(picks)
    for each in set(domains):
        if best < replicas and all(counts[k][each[k]] + 1 - min(counts[k].values()) <= skews[k] for k in (0, 1)):
            best = max(best, most_placed(domains, skews, replicas, (*picks, each)))
    return best


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz")), min_size=1, max_size=5),
    st.tuples(st.integers(1, 2), st.integers(1, 2)),
    st.integers(1, 7),
)
def test_under_two_spreads_the_count_is_that_of_the_best_order(domains, skews, replicas):
    nodes = observed(*(f"{{name: n{at}, labels: {{zone: {z}, rack: {r}}}}}" for at, (z, r) in enumerate(domains)))
    common = "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}"
    spreads = [
        f"{{topologyKey: {key}, maxSkew: {n}, {common}}}" for key, n in zip(("zone", "rack"), skews, strict=True)
    ]
    spread = workload(f"topologySpreadConstraints: [{', '.join(spreads)}]", replicas=replicas)
    assert room_for_replicas(match_nodes(spread, nodes)).replicas == most_placed(domains, skews, replicas)
