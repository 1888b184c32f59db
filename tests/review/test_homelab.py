"""Shared volumes, devices, names, budgets, admission and node changes, in reviews of plain manifests."""

import pytest
import yaml

from bot.model.options import Options
from bot.placement.cluster.entries import entry_of
from bot.placement.match.admission import ENFORCE
from bot.review import audit_drain
from bot.support.values import merge
from tests.support.estates import HOST, estate, node, workload
from tests.support.gitops import HOME, application, kustomization, release
from tests.support.repos import rules_of

NODES = [node("a"), node("b")]
TAINTED = [node("a"), node("b", taints=["gpu:NoSchedule"])]
ROLLING = {"spec": {"strategy": {"type": "RollingUpdate"}}}


def thing(api, kind, name, **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": "apps"}, **fields}


def claim(name="data", storage_class="ceph-block"):
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": storage_class}
    return thing("v1", "PersistentVolumeClaim", name, spec=spec)


def mounting(name="web", claim="data", **more):
    return workload(name, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": claim}}], **more)


def beside(app):
    term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def cron(claim="data", suspend=False, **pod):
    template = mounting("backup", claim, **pod)["spec"]["template"]
    return thing(
        "batch/v1", "CronJob", "backup", spec={"suspend": suspend, "jobTemplate": {"spec": {"template": template}}}
    )


def budget(name="web", app="web", **amount):
    return thing("policy/v1", "PodDisruptionBudget", name, spec={"selector": {"matchLabels": {"app": app}}, **amount})


def namespace(level=None):
    return {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": "apps", "labels": {ENFORCE: level} if level else {}},
    }


def file(*objects, path="apps/all.yaml"):
    return {path: yaml.safe_dump_all(objects)}


def inventory(nodes, **state):
    return {"home.yaml": yaml.safe_dump({"observed": True, "nodes": nodes, **state})}


def found(review):
    return sorted((each.rule, each.workload, str(each.severity)) for each in review.findings if each.status == "new")


@pytest.mark.parametrize(
    ("nodes", "storage_class", "job", "severity"),
    [
        (NODES, "ceph-block", cron(), "warning"),
        (NODES, "ceph-block", cron(nodeSelector={HOST: "a"}), "warning"),
        (NODES, None, cron(), "note"),
        (NODES, "ceph-block", cron(affinity=beside("web")), None),
        (NODES, "ceph-block", cron(suspend=True), None),
        (NODES, "local-path", cron(), None),
        (NODES, "nfs", cron(), None),
        (TAINTED, "ceph-block", cron(), None),
    ],
)
def test_a_cron_job_on_the_claim_of_a_deployment(tmp_path, nodes, storage_class, job, severity):
    base = [claim(storage_class=storage_class), mounting()]
    review = estate(tmp_path, nodes, base).propose(file(*base, job))
    assert found(review) == [("volume-conflict", "CronJob/backup", severity)] * bool(severity)


def test_a_cron_job_on_the_claim_that_a_stateful_set_makes(tmp_path):
    db = merge(workload("db", "StatefulSet"), {"spec": {"volumeClaimTemplates": [claim()]}})
    review = estate(tmp_path, NODES, [db]).propose(file(db, cron("data-db-0")))
    assert found(review) == [("volume-conflict", "CronJob/backup", "warning")]


@pytest.mark.parametrize(
    ("last", "added"),
    [
        ([mounting(replicas=2)], "podAffinity"),
        ([mounting(), cron()], "podAffinity"),
        ([merge(mounting(), ROLLING)], "Recreate"),
    ],
)
def test_the_patch_for_a_shared_volume_mends_it(tmp_path, last, added):
    repo = estate(tmp_path, NODES, [claim(), mounting()])
    (finding,) = repo.propose(file(claim(), *last)).findings
    assert added in finding.fix.patch
    assert repo.propose(dict(finding.fix.contents)).findings == ()


def test_a_release_gets_the_affinity_as_a_value(repo):
    volume = "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"
    template = (repo.path / "charts/app/templates/web.yaml").read_text() + volume
    own = {key: value for key, value in claim().items() if key != "metadata"} | {"metadata": {"name": "data"}}
    base = {"charts/app/templates/web.yaml": template, **file(own, path="charts/app/templates/claim.yaml")}
    repo.commit(
        HOME
        | base
        | {"apps/kustomization.yaml": kustomization("app.yaml"), "apps/app.yaml": release(values={"replicas": 1})}
    )
    review = repo.propose({"apps/app.yaml": release(values={"replicas": 2})})
    (finding,) = (each for each in review.findings if each.status == "new")
    ((path, content),) = finding.fix.contents
    assert (path, list(yaml.safe_load(content)["spec"]["values"]["affinity"])) == ("apps/app.yaml", ["podAffinity"])


@pytest.mark.parametrize(
    ("named", "created", "is_slip"),
    [
        ("fast-disk", "fastdisk", True),
        ("longhron", "longhorn", True),
        ("longhorn-2", "longhorn-3", False),
        ("zone-disk-a", "zone-disk-b", False),
        ("longhorn", "longhorn-fast", False),
        ("ssd", "hsd", False),
    ],
)
def test_a_near_miss_is_one_letter_and_no_sibling(tmp_path, named, created, is_slip):
    own = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": created}}
    review = estate(tmp_path, NODES, [own]).propose(file(own, claim(storage_class=named), mounting()))
    assert rules_of(review) == ["missing-reference"] * is_slip


def test_a_name_that_base_uses_or_a_claim_that_has_its_user_is_no_slip(tmp_path):
    base = [claim("radarr"), mounting("films", "radarr"), claim("musik"), mounting("old", "music")]
    review = estate(tmp_path, NODES, base).propose(file(*base, mounting("new", "music"), mounting("other", "vadarr")))
    assert rules_of(review) == []


@pytest.mark.parametrize(("named", "rules"), [("films-config", ["missing-reference"]), ("photos", [])])
def test_a_newly_mounted_claim_is_the_repositorys_own_with_a_word_more(tmp_path, named, rules):
    base = [claim("films"), mounting("films", "films")]
    repo = estate(tmp_path, NODES, base)
    assert rules_of(repo.propose(file(*base, mounting("viewer", named)))) == rules
    assert repo.audit().findings == ()


CLASSES = [{"name": "gpu", "driver": "gpu.example.com"}]
SLICES = [{"name": "a-gpu", "driver": "gpu.example.com", "nodeName": "a"}]


@pytest.mark.parametrize(
    ("host", "state", "rules", "is_unknown"),
    [
        ("a", {"deviceClasses": CLASSES, "resourceSlices": SLICES}, [], False),
        ("b", {"deviceClasses": CLASSES, "resourceSlices": SLICES}, ["unschedulable"], False),
        ("a", {"deviceClasses": [CLASSES[0] | {"selective": True}], "resourceSlices": SLICES}, [], True),
        ("a", {"deviceClasses": []}, ["unschedulable"], False),
        ("b", {"deviceClasses": CLASSES}, [], True),
    ],
)
def test_a_claim_needs_a_node_that_offers_its_class(tmp_path, host, state, rules, is_unknown):
    devices = {"requests": [{"name": "card", "exactly": {"deviceClassName": "gpu"}}]}
    template = thing("resource.k8s.io/v1", "ResourceClaimTemplate", "card", spec={"spec": {"devices": devices}})
    films = workload(
        "films", nodeSelector={HOST: host}, resourceClaims=[{"name": "c", "resourceClaimTemplateName": "card"}]
    )
    review = estate(tmp_path, NODES, [template], **state).propose(file(template, films))
    assert (rules_of(review), bool(review.unchecked)) == (rules, is_unknown)


@pytest.mark.parametrize(
    ("cards", "asked", "replicas", "says"),
    [
        ([{}], {}, 1, "A rolling update"),
        ([{}, {}], {}, 3, "room for 2 of the 3"),
        ([{}, {}], {"count": 2}, 1, "A rolling update"),
        ([{}, {}], {}, 1, None),
        ([{}], {"adminAccess": True}, 1, None),
        ([{"allowMultipleAllocations": True}], {}, 1, None),
    ],
)
def test_each_pod_needs_a_device_of_its_own(tmp_path, cards, asked, replicas, says):
    pool = {"name": "a", "resourceSliceCount": 1}
    spec = {"driver": "gpu.example.com", "nodeName": "a", "pool": pool, "devices": cards}
    _, listed = entry_of(thing("resource.k8s.io/v1", "ResourceSlice", "a", spec=spec))
    devices = {"requests": [{"name": "card", "exactly": {"deviceClassName": "gpu", **asked}}]}
    template = thing("resource.k8s.io/v1", "ResourceClaimTemplate", "card", spec={"spec": {"devices": devices}})
    films = workload("films", replicas=replicas, resourceClaims=[{"name": "c", "resourceClaimTemplateName": "card"}])
    repo = estate(tmp_path, NODES, [template], deviceClasses=CLASSES, resourceSlices=[listed])
    findings = repo.propose(file(template, merge(films, ROLLING))).findings
    assert [(each.rule, says in each.message) for each in findings] == [("no-room", True)] * bool(says)
    if findings and replicas == 1:
        assert repo.propose(dict(findings[0].fix.contents)).findings == ()


def test_a_one_way_affinity_is_a_note_except_where_a_change_adds_it(tmp_path):
    follower = mounting("stats", affinity=beside("web"))
    repo = estate(tmp_path, NODES, [claim(), mounting()])
    assert repo.propose(file(claim(), mounting(), follower)).findings == ()
    (finding,) = repo.audit().findings
    assert (finding.rule, str(finding.severity)) == ("volume-conflict", "note")
    assert "no affinity holds `Deployment/web`" in finding.message
    assert repo.audit(file(claim(), mounting(nodeSelector={HOST: "a"}), follower)).findings == ()


@pytest.mark.parametrize(("most", "rules"), [(1, []), (3, ["volume-conflict"])])
def test_an_autoscaler_of_another_source_adds_a_pod_to_a_volume(tmp_path, most, rules):
    spec = {"maxReplicas": most, "scaleTargetRef": {"kind": "Deployment", "name": "web"}}
    change = file(thing("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec), path="more/all.yaml")
    repo = estate(tmp_path, NODES, [claim(), mounting()])
    assert rules_of(repo.propose(change | {"more/kustomization.yaml": "resources: [all.yaml]"})) == rules


def test_an_affinity_for_a_daemon_set_keeps_no_pods_together(tmp_path):
    base = [claim(), workload("agent", "DaemonSet")]
    review = estate(tmp_path, NODES, base).propose(file(*base, mounting(replicas=2, affinity=beside("agent"))))
    assert rules_of(review) == ["volume-conflict"]


def test_a_new_taint_names_who_loses_the_node(tmp_path):
    objects = [workload("web"), workload("pinned", nodeSelector={HOST: "a"}), workload("logs", "DaemonSet")]
    review = estate(tmp_path, NODES, objects).propose(inventory(TAINTED))
    assert [(each.workload, each.field, each.before) for each in review.changes] == [
        (name, "nodes", {"home": ["b"]}) for name in ("Deployment/web", "DaemonSet/logs")
    ]
    assert found(review) == [("daemon-misses-nodes", "DaemonSet/logs", "warning")]


@pytest.mark.parametrize(
    ("nodes", "changes"), [([node("a")], 1), ([node("a"), node("c")], 0), ([node("a"), node("b", cordoned=True)], 0)]
)
def test_a_node_that_goes_is_a_change_unless_it_is_replaced_or_only_cordoned(tmp_path, nodes, changes):
    assert len(estate(tmp_path, NODES, [workload("web")]).propose(inventory(nodes)).changes) == changes


def test_a_new_daemon_set_that_misses_a_tainted_node_is_a_note_once(tmp_path):
    repo = estate(tmp_path, TAINTED, [workload("web")])
    assert found(repo.propose(file(workload("logs", "DaemonSet")))) == [
        ("daemon-misses-nodes", "DaemonSet/logs", "note")
    ]
    assert repo.audit().findings == ()


SCALED = thing(
    "keda.sh/v1alpha1", "ScaledObject", "web", spec={"scaleTargetRef": {"name": "web"}, "minReplicaCount": 1}
)


@pytest.mark.parametrize(
    ("nodes", "added", "severity"),
    [
        (NODES, [budget(minAvailable=1)], None),
        (NODES, [budget(minAvailable="51%")], "warning"),
        (NODES, [budget(minAvailable=1), SCALED], "warning"),
        (NODES, [budget(maxUnavailable=1), budget("again", maxUnavailable=1)], "warning"),
        (NODES, [budget(maxUnavailable=0)], "note"),
        (NODES[:1], [budget(minAvailable=2)], None),
    ],
)
def test_a_budget_of_another_source_blocks_an_untouched_workload(tmp_path, nodes, added, severity):
    repo = estate(tmp_path, nodes, [workload("web", replicas=2)])
    review = repo.propose(file(*added, path="more/all.yaml") | {"more/kustomization.yaml": "resources: [all.yaml]"})
    assert found(review) == [("blocks-drain", "Deployment/web", severity)] * bool(severity)


def test_a_clusters_budget_for_pods_that_no_file_shows_is_no_fault(tmp_path):
    repo = estate(tmp_path, NODES, [workload("web")])
    assert repo.propose(file(workload("web"), budget("dns", "kube-dns", maxUnavailable=1))).findings == ()


def test_a_drain_names_the_budget_that_stops_it(tmp_path):
    repo = estate(tmp_path, NODES, [workload("web", nodeSelector={HOST: "a"}), budget(minAvailable=1)])
    notices = {name: audit_drain(repo.path, [name], options=Options(offline=True)).notices[-1] for name in "ab"}
    assert "the budget `web` stops the drain at `Deployment/web`" in notices["a"]
    assert "budget" not in notices["b"]


def test_a_namespace_that_tightens_refuses_an_untouched_pod(tmp_path):
    files = {
        "spaces/kustomization.yaml": "resources: [all.yaml]",
        **file(namespace("privileged"), path="spaces/all.yaml"),
    }
    repo = estate(tmp_path, NODES, [workload("web"), workload("scan", hostNetwork=True)], files)
    review = repo.propose(file(namespace("baseline"), path="spaces/all.yaml"))
    assert found(review) == [("pod-refused", "Deployment/scan", "error")]
    assert repo.propose(file(namespace(), path="spaces/all.yaml")).findings == ()


@pytest.mark.parametrize(("base", "rules"), [([], ["pod-refused"]), ([workload("old", hostPID=True)], [])])
def test_a_namespace_that_argo_makes_has_no_label_unless_a_pod_at_base_needs_one(tmp_path, base, rules):
    app = merge(
        yaml.safe_load(application(path="apps")), {"spec": {"syncPolicy": {"syncOptions": ["CreateNamespace=true"]}}}
    )
    files = {
        ".placement.yaml": "clusters: {home: {pools: talconfig.yaml}}",
        "talconfig.yaml": "{clusterName: a, nodes: [{hostname: a, controlPlane: true}, {hostname: b}]}",
        **file(app, path="argo/app.yaml"),
    }
    repo = estate(tmp_path, NODES, [workload("web"), *base], files)
    assert rules_of(repo.propose(file(workload("web", hostNetwork=True), *base))) == rules
    assert rules_of(repo.audit()) == []
