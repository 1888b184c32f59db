"""What a repository deploys to a cloud cluster: NodePools, autoscalers, policies and a namespace's annotations."""

import pytest
import yaml

from bot.report import as_json
from tests.support.estates import workload
from tests.support.repos import Repo, rules_of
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


def test_policies_of_one_name_in_two_namespaces_both_count(tmp_path):
    rules = {"rules": [{"mutate": {"patchStrategicMerge": {"spec": {"tolerations": []}}}}]}
    files = {
        f"policies/{each}.yaml": manifest("kyverno.io/v1", "Policy", "place", rules, namespace=each) for each in "ab"
    }
    findings, (gap,) = outcome(repository(tmp_path, {"a": "b"}, files, [TAINT]).propose(new_app("a")))
    assert not findings
    assert "the policy `a/place`" in gap


def test_a_policy_may_give_a_daemon_set_its_toleration(tmp_path):
    repo = repository(tmp_path, {"a": "b"}, {"policies/place.yaml": POLICIES["kyverno"]}, [TAINT])
    findings, gaps = outcome(
        repo.propose({k: v.replace("Deployment", "DaemonSet") for k, v in new_app("team-a").items()})
    )
    assert (findings, len(gaps)) == ([], 1)


@pytest.mark.parametrize(("patched", "rules"), [("resources", []), ("image", ["invalid-constraint"])])
def test_a_policy_may_add_the_requests_that_a_quota_demands(tmp_path, patched, rules):
    mutate = {"patchStrategicMerge": {"spec": {"containers": [{patched: {}}]}}}
    files = {
        "infra/policy.yaml": manifest("kyverno.io/v1", "ClusterPolicy", "fill", {"rules": [{"mutate": mutate}]}),
        "infra/quota.yaml": manifest("v1", "ResourceQuota", "all", {"hard": {"cpu": 9}}, namespace="team"),
    }
    review = repository(tmp_path, {"a": "b"}, files).propose(new_app("team"))
    assert rules_of(review) == rules
    assert any("unless a policy changes it" in each for each in outcome(review)[1]) != bool(rules)


def test_a_policy_of_kubernetes_itself_counts(tmp_path):
    spec = {"mutations": [{"applyConfiguration": {"expression": "Object{spec: Object.spec{tolerations: []}}"}}]}
    policy = manifest("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "place", spec)
    findings, (gap,) = outcome(
        repository(tmp_path, {"a": "b"}, {"infra/a.yaml": policy}, [TAINT]).propose(new_app("a"))
    )
    assert not findings
    assert "the policy `place`" in gap


def test_a_critical_priority_on_gke_is_not_checked_without_the_quotas(tmp_path):
    change = {"new/api.yaml": yaml.safe_dump(workload("api", priorityClassName="system-node-critical"))}
    findings, (gap,) = outcome(repository(tmp_path, {"cloud.google.com/gke-nodepool": "a"}).propose(change))
    assert not findings
    assert "ResourceQuota" in gap


def labelled_pool(labels):
    template = {"metadata": {"labels": labels}, "spec": {"requirements": []}}
    return {"infra/pool.yaml": manifest("karpenter.sh/v1", "NodePool", "all", {"template": template})}


@pytest.mark.parametrize(
    ("selector", "change"),
    [
        ({"tier": "web"}, labelled_pool({})),
        (KARPENTER, node_pool({"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["spot"]})),
    ],
    ids=["label", "requirement"],
)
def test_karpenter_replaces_the_nodes_that_a_node_pool_no_longer_describes(tmp_path, selector, change):
    files = labelled_pool({"tier": "web"}) | {"apps/web.yaml": app("web", selector)}
    review = repository(tmp_path, KARPENTER | {"tier": "web"}, files).propose(change)
    assert outcome(review)[0] == [("unschedulable", "Deployment/web")]


def agent(*keys):
    tolerations = [{"key": each, "operator": "Exists"} for each in keys]
    return {"agents/agent.yaml": yaml.safe_dump(workload("agent", "DaemonSet", tolerations=tolerations))}


def starting(key):
    return node_pool(startupTaints=[{"key": key, "effect": "NoSchedule"}])


OWN, CILIUM = "example.com/warming", "node.cilium.io/agent-not-ready"


@pytest.mark.parametrize(
    ("base", "change", "is_stuck"),
    [
        (node_pool() | agent(), starting(OWN), True),
        (starting(CILIUM) | agent(CILIUM), agent(), True),
        (node_pool() | agent(), starting(CILIUM), False),
        (node_pool() | agent(OWN), starting(OWN), False),
    ],
)
def test_a_startup_taint_needs_an_agent(tmp_path, base, change, is_stuck):
    review = repository(tmp_path, {"a": "b"}, base).propose(change)
    assert outcome(review)[0] == [("daemon-misses-nodes", "DaemonSet/agent")] * is_stuck


def queued(flavor, cluster_queue="all", **pod):
    api, job = "kueue.x-k8s.io/v1beta1", {"template": workload("train", memory="1Gi", **pod)["spec"]["template"]}
    groups = [{"coveredResources": ["memory"], "flavors": [{"name": "cheap"}]}]
    return {
        "queue/flavor.yaml": manifest(api, "ResourceFlavor", "cheap", flavor),
        "queue/all.yaml": manifest(api, "ClusterQueue", "all", {"resourceGroups": groups}),
        "queue/own.yaml": manifest(api, "LocalQueue", "own", {"clusterQueue": cluster_queue}, namespace="ml"),
        "ml/job.yaml": manifest(
            "batch/v1", "Job", "train", job, namespace="ml", labels={"kueue.x-k8s.io/queue-name": "own"}
        ),
    }


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (queued({"nodeTaints": [TAINT]}), "`cheap` has the untolerated taint `tier:NoSchedule`"),
        (queued({"nodeLabels": {"a": "c"}}, nodeSelector={"a": "b"}), "`cheap` has the label `a=c`"),
        (queued({"nodeTaints": [TAINT]}, tolerations=[TAINT]), None),
        (queued({"nodeTaints": [TAINT], "tolerations": [TAINT]}), None),
        (queued({"nodeTaints": [TAINT]}, cluster_queue=["malformed"]), None),
    ],
)
def test_a_job_for_which_kueue_can_choose_no_flavor(tmp_path, change, why):
    review = repository(tmp_path, {"a": "b"}).propose(change)
    assert rules_of(review) == ["unschedulable"] * bool(why)
    assert not why or ("Kueue can choose no flavor" in as_json(review) and why in as_json(review))


FARGATE = {
    ".placement.yaml": "clusters:\n  cloud: {pools: eks.yaml}\n",
    "eks.yaml": yaml.safe_dump(
        {
            "apiVersion": "eksctl.io/v1alpha5",
            "kind": "ClusterConfig",
            "fargateProfiles": [{"name": "own", "selectors": [{"namespace": "apps", "labels": {"app": "web"}}]}],
        }
    ),
}


@pytest.mark.parametrize(
    ("added", "rules"),
    [
        (workload("web"), []),
        (workload("web", hostNetwork=True), ["pod-refused"]),
        (workload("other", tolerations=[{"operator": "Exists"}]), ["unschedulable"]),
    ],
)
def test_fargate_runs_only_what_a_profile_selects_and_without_the_host(tmp_path, added, rules):
    assert rules_of(Repo(tmp_path, FARGATE).propose({"apps/all.yaml": yaml.safe_dump(added)})) == rules


def test_a_pool_whose_taints_become_a_variable_is_not_checked(tmp_path):
    code = 'resource "azurerm_kubernetes_cluster_node_pool" "all" {\n  name = "all"\n}\n'
    files = {".placement.yaml": "clusters:\n  cloud: {pools: main.tf}\n", "main.tf": code} | new_app("team")
    findings, (gap,) = outcome(
        Repo(tmp_path, files).propose({"main.tf": code.replace("}", "  node_taints = var.own\n}")})
    )
    assert not findings
    assert "does not tell a pool's taints" in gap


def test_a_malformed_node_pool_or_affinity_breaks_no_review(tmp_path):
    term = {"matchExpressions": [{"key": "cloud.google.com/compute-class", "operator": "In"}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    change = {
        "infra/pool.yaml": manifest("karpenter.sh/v1", "NodePool", "all", ["text"]),
        "new/api.yaml": yaml.safe_dump(workload("api", affinity=affinity)),
    }
    assert rules_of(repository(tmp_path, {"cloud.google.com/gke-nodepool": "a"}).propose(change)) == [
        "invalid-constraint"
    ]
