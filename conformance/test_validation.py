"""Our validation against the API server's, on valid manifests with one thing changed."""

import pytest

from bot.placement.pod.parsing import FIELDS, PREFERRED, REQUIRED
from bot.placement.read.extraction import workloads_of
from conformance.manifests import controller, pod

_SELECTOR = {"matchLabels": {"app": "web"}, "matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["a"]}]}
_NODE_TERM = {
    "matchExpressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}, {"key": "gpu", "operator": "Exists"}],
    "matchFields": [{"key": "metadata.name", "operator": "NotIn", "values": ["node-1"]}],
}
_POD_TERM = {
    "topologyKey": "zone",
    "labelSelector": _SELECTOR,
    "namespaceSelector": {"matchLabels": {"team": "a"}},
    "namespaces": ["apps"],
    "matchLabelKeys": ["revision"],
    "mismatchLabelKeys": ["tenant"],
}
SPEC = {
    "nodeSelector": {"example.com/pool": "worker"},
    "nodeName": "node-1",
    "runtimeClassName": "sandbox",
    "affinity": {
        "nodeAffinity": {
            REQUIRED: {"nodeSelectorTerms": [_NODE_TERM]},
            PREFERRED: [{"weight": 1, "preference": _NODE_TERM}],
        },
        "podAffinity": {REQUIRED: [_POD_TERM]},
        "podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": _POD_TERM}]},
    },
    "tolerations": [
        {"key": "dedicated", "operator": "Equal", "value": "gpu", "effect": "NoExecute", "tolerationSeconds": 5},
        {"key": "spot", "operator": "Exists"},
    ],
    "topologySpreadConstraints": [
        {
            "maxSkew": 1,
            "minDomains": 2,
            "topologyKey": "zone",
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": _SELECTOR,
            "matchLabelKeys": ["revision"],
            "nodeAffinityPolicy": "Honor",
            "nodeTaintsPolicy": "Ignore",
        },
        {"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"},
    ],
}
_VALUES = [
    *(
        None,
        True,
        0,
        7,
        101,
        -1,
        1.5,
        "",
        "a b",
        "Text",
        "zone",
        "tenant",
        "a/b/c",
        "x" * 64,
        [],
        {},
        ["a"],
        {"a": "b"},
    ),
    *("Exists", "Gt", "NoSchedule", "ScheduleAnyway"),
]


def _paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*path, step)
        yield from _paths(child, (*path, step))


def _at(value, path):
    for step in path:
        value = value[step]
    return value


def _unshared(value):
    if isinstance(value, dict):
        return {key: _unshared(each) for key, each in value.items()}
    return [_unshared(each) for each in value] if isinstance(value, list) else value


def _changed(manifest, path, value):
    changed = _unshared(manifest)
    _at(changed, path[:-1])[path[-1]] = value
    return changed


def _disagreements(kubernetes, manifests):
    for what, manifest in manifests:
        (workload,) = workloads_of(manifest)
        ours = workload.problems or (workload.is_controller and not workload.pod_selector)
        if bool(theirs := kubernetes.refusal(manifest)) != bool(ours):
            yield f"{what}: we say {ours or 'valid'}, Kubernetes says {theirs or 'valid'}"


@pytest.mark.parametrize("field", [*FIELDS, "selector"])
def test_every_value_in_every_place_is_judged_alike(kubernetes, field):
    valid = controller("Deployment", "web", SPEC, selector=_SELECTOR)
    start = ("spec", "selector") if field == "selector" else ("spec", "template", "spec", field)
    paths = [start, *_paths(_at(valid, start), start)]
    changes = [(path, value) for path in paths for value in _VALUES]
    changes += [((*path, "misspelt"), "text") for path in paths if isinstance(_at(valid, path), dict)]

    assert kubernetes.refusal(valid) is None
    manifests = ((f"{path} = {value!r}", _changed(valid, path, value)) for path, value in changes)
    assert list(_disagreements(kubernetes, manifests)) == []


def test_every_field_at_every_depth_is_judged_alike(kubernetes):
    spec = {"volumes": [{"name": "data", "emptyDir": {}}], "securityContext": {}}
    claim = {
        "metadata": {"name": "claim"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    objects = [
        pod("web", spec),
        controller("StatefulSet", "web", spec, volumeClaimTemplates=[claim], updateStrategy={}),
    ]
    manifests = [
        (f"{field} in {valid['kind']} at {path}", _changed(valid, (*path, field), SPEC[field]))
        for valid in objects
        for path in [(), *_paths(valid)]
        if isinstance(_at(valid, path), dict)
        for field in FIELDS
    ]
    assert list(_disagreements(kubernetes, manifests)) == []
