"""What a repository deploys to a cloud cluster: NodePools, autoscalers, policies and a namespace's annotations."""

import pytest
import yaml

from tests.support.repos import Repo
from tests.support.watched import app

CONFIG = {".placement.yaml": "clusters:\n  cloud: {nodes: nodes.yaml}\n"}
SPOT = {"apps/web.yaml": app("web", {"karpenter.sh/capacity-type": "spot"})}
KARPENTER = {"karpenter.sh/nodepool": "all", "karpenter.sh/capacity-type": "on-demand"}
TAINT = {"key": "tier", "effect": "NoSchedule"}


def repository(path, labels, files=(), taints=()):
    nodes = {"observed": True, "nodes": [{"name": "a", "labels": labels, "taints": list(taints)}]}
    return Repo(path, CONFIG | {"nodes.yaml": yaml.safe_dump(nodes), "apps/web.yaml": app("web", {})} | dict(files))


def manifest(api, kind, name, spec=None, **metadata):
    return yaml.safe_dump({"apiVersion": api, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec})


def node_pool(requirement=None, **spec):
    template = {"spec": {"requirements": [requirement] if requirement else [], **spec}}
    return {"infra/pool.yaml": manifest("karpenter.sh/v1", "NodePool", "all", {"template": template})}


def outcome(review):
    return [(each.rule, each.workload) for each in review.findings if each.counts], [
        each.reason for each in review.unchecked
    ]


def test_without_its_node_pools_karpenter_is_named_and_with_them_it_is_judged(tmp_path):
    findings, (gap,) = outcome(repository(tmp_path / "unseen", KARPENTER).propose(SPOT))
    assert not findings
    assert "list its NodePools under `pools`" in gap
    assert outcome(repository(tmp_path / "any", KARPENTER, node_pool()).propose(SPOT)) == ([], [])
    on_demand = node_pool({"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]})
    assert outcome(repository(tmp_path / "one", KARPENTER, on_demand).propose(SPOT)) == (
        [("unschedulable", "Deployment/web")],
        [],
    )


@pytest.mark.parametrize("change", [node_pool(taints=[TAINT]), {"infra/pool.yaml": None}], ids=["tainted", "deleted"])
def test_a_change_to_a_deployed_node_pool_names_what_it_strands(tmp_path, change):
    review = repository(tmp_path, KARPENTER, node_pool()).propose(change)
    assert outcome(review)[0] == [("unschedulable", "Deployment/web")]


def test_daemon_sets_take_room_on_a_node_that_is_added(tmp_path):
    def asking(text, cpu):
        return text.replace("- image:", f"- resources: {{requests: {{cpu: {cpu}}}}}\n        image:")

    small = node_pool({"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["4"]})
    daemon = {"agents/agent.yaml": asking(app("agent", {}).replace("Deployment", "DaemonSet"), 2)}
    change = {"apps/web.yaml": asking(app("web", {"karpenter.sh/nodepool": "all"}), 3)}
    assert outcome(repository(tmp_path / "alone", {"a": "b"}, small).propose(change))[0] == []
    assert outcome(repository(tmp_path / "beside", {"a": "b"}, small | daemon).propose(change))[0] == [
        ("unschedulable", "Deployment/web")
    ]


def test_a_deployed_cluster_autoscaler_makes_a_missing_label_unknown(tmp_path):
    repo = repository(tmp_path, {"a": "b"}, {"infra/scaler.yaml": app("cluster-autoscaler", {})})
    findings, (gap,) = outcome(repo.propose({"apps/web.yaml": app("web", {"disk": "ssd"})}))
    assert not findings
    assert "an autoscaler may add a node" in gap


def new_app(namespace, selector=None):
    return {
        "new/api.yaml": app("api", selector or {}).replace(
            "  name: api\nspec", f"  name: api\n  namespace: {namespace}\nspec"
        )
    }


POLICIES = {
    "kyverno": manifest(
        "kyverno.io/v1",
        "ClusterPolicy",
        "place",
        {
            "rules": [
                {
                    "match": {"any": [{"resources": {"kinds": ["Pod"], "namespaces": ["team-*"]}}]},
                    "mutate": {"patchesJson6902": "- {op: add, path: /spec/tolerations/-, value: {operator: Exists}}"},
                }
            ]
        },
    ),
    "gatekeeper": manifest(
        "mutations.gatekeeper.sh/v1",
        "Assign",
        "place",
        {"applyTo": [{"kinds": ["Pod"]}], "match": {"namespaces": ["team-a"]}, "location": "spec.tolerations"},
    ),
}


@pytest.mark.parametrize("policy", POLICIES)
def test_a_policy_makes_a_field_unknown_only_where_it_may_match(tmp_path, policy):
    files = {"policies/place.yaml": POLICIES[policy]}
    findings, (gap,) = outcome(repository(tmp_path / "in", {"a": "b"}, files, [TAINT]).propose(new_app("team-a")))
    assert not findings
    assert "the policy `place` may change its `tolerations`" in gap
    review = repository(tmp_path / "out", {"a": "b"}, files, [TAINT]).propose(new_app("other"))
    assert outcome(review) == ([("unschedulable", "Deployment/api")], [])


@pytest.mark.parametrize(
    ("label", "rules", "gaps"),
    [("kubernetes.azure.com/mode", ["unschedulable"], 0), ("eks.amazonaws.com/nodegroup", [], 0), ("own", [], 1)],
)
def test_a_namespaces_selector_counts_where_the_platform_runs_its_plugin(tmp_path, label, rules, gaps):
    annotations = {"scheduler.alpha.kubernetes.io/node-selector": "disk=ssd"}
    files = {"infra/space.yaml": manifest("v1", "Namespace", "team", annotations=annotations)}
    findings, unchecked = outcome(repository(tmp_path, {label: "a"}, files).propose(new_app("team")))
    assert ([rule for rule, _ in findings], len(unchecked)) == (rules, gaps)


def test_a_compute_class_is_unknown_until_it_is_deployed(tmp_path):
    gke, change = {"cloud.google.com/gke-nodepool": "a"}, new_app("team", {"cloud.google.com/compute-class": "cheap"})
    findings, (gap,) = outcome(repository(tmp_path / "unseen", gke).propose(change))
    assert not findings
    assert "ComputeClass" in gap
    made = manifest("cloud.google.com/v1", "ComputeClass", "cheap", {"nodePoolAutoCreation": {"enabled": True}})
    assert outcome(repository(tmp_path / "seen", gke, {"infra/class.yaml": made}).propose(change)) == ([], [])
