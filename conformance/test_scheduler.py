"""Our verdicts against those of kube-scheduler and the DaemonSet controller."""

import os
import re
from collections import Counter

from bot.placement.match.filters import Reason
from bot.placement.match.replicas import room_for_replicas
from conformance.control_plane import VETOED
from conformance.manifests import LABELS, controller, pod, verdict
from conformance.random_pods import ARCH, HOSTNAME, OS, POOL, RACK, ZONE, PodMaker
from tests.support.loopback import eventually

PODS = int(os.environ.get("PODS") or 600)


def test_pods_fit_the_nodes_that_the_scheduler_finds(kubernetes, cluster, nodes, rng):
    maker = PodMaker(rng, nodes)
    pods = {f"pod-{number}": pod(f"pod-{number}", maker.spec(), VETOED) for number in range(PODS)}
    kubernetes.add_namespace(VETOED)
    for manifest in pods.values():
        kubernetes.create(manifest)
    judged = kubernetes.judged_pods(f"/api/v1/namespaces/{VETOED}/pods")
    kubernetes.drop_waiting_pods(VETOED)

    assert len(judged) == PODS
    for stored in judged:
        name, message = stored["metadata"]["name"], stored["status"]["conditions"][0]["message"]
        ours = verdict(pods[name], cluster)
        assert ours.fits == kubernetes.feasible.get(name, []), (pods[name], message)
        # A node that matchFields rules out beforehand is counted apart.
        if "satisfy plugin" not in message and "conflict" not in message:
            clauses = {each.clause for each in ours.refusals if each.reason is Reason.SELECTOR}
            refused = sum(nodes.bit_count() for clause, nodes in ours.first_reasons.items() if clause in clauses)
            assert refused == sum(map(int, re.findall(r"(\d+) node\(s\) didn't match Pod's node aff", message))), (
                message
            )


def test_daemon_sets_run_where_their_pods_are_bound(kubernetes, cluster, nodes, rng):
    maker, manifests = PodMaker(rng, nodes), {}
    for name in (f"daemon-{number}" for number in range(40)):
        spec = maker.spec() | {"hostNetwork": maker.chance(0.3)}
        # It depends on where its other pods went.
        spec.get("affinity", {}).pop("podAffinity", None)
        manifests[name] = controller("DaemonSet", name, spec, name)
        kubernetes.add_namespace(name)
        kubernetes.create(manifests[name])

    def all_created():
        statuses = [each["status"] for each in kubernetes.call("GET", "/apis/apps/v1/daemonsets")["items"]]
        return all(
            each.get("observedGeneration") and each["currentNumberScheduled"] == each["desiredNumberScheduled"]
            for each in statuses
        )

    eventually(all_created, seconds=300, pause=1)
    pods = kubernetes.judged_pods("/api/v1/pods?labelSelector=controller-revision-hash")
    for name, manifest in manifests.items():
        bound = [each["spec"].get("nodeName") for each in pods if each["metadata"]["namespace"] == name]
        assert verdict(manifest, cluster).fits == sorted(filter(None, bound)), manifest


def test_as_many_replicas_get_a_node(kubernetes, cluster, rng):
    scenarios = {f"replicas-{number}": (rng.randint(2, 12), *_crowded(rng, 10_000 + number)) for number in range(80)}
    for name, (replicas, spec, _) in scenarios.items():
        kubernetes.add_namespace(name)
        for number in range(replicas):
            kubernetes.create(pod(f"replica-{number}", spec, name))
    pods = kubernetes.judged_pods(f"/api/v1/pods?fieldSelector=metadata.namespace!={VETOED}")
    bound = Counter(each["metadata"]["namespace"] for each in pods if each["spec"].get("nodeName"))

    for name, (replicas, spec, limits) in scenarios.items():
        ours = room_for_replicas(verdict(controller("Deployment", "web", spec, name, replicas=replicas), cluster))
        # Under several limits the count depends on the scheduler's picks, and ours must never be the gloomier.
        assert ours.replicas == bound[name] if limits == 1 else ours.replicas >= bound[name], (replicas, spec)


def _crowded(rng, port):
    """A pod spec whose replicas keep each other away, and the number of ways in which they do."""
    spec = {"nodeSelector": rng.choice([{}, {}, {OS: "linux"}, {ARCH: "amd64"}])}
    spec["tolerations"] = rng.choice([[], [], [{"key": "dedicated", "operator": "Exists"}], [{"operator": "Exists"}]])
    limits = rng.sample(["apart", "spread", "spread", "port"], rng.choice([1, 1, 2]))
    for limit, key in zip(limits, rng.sample([ZONE, HOSTNAME, RACK, POOL], 2), strict=False):
        term = {"topologyKey": key, "labelSelector": {"matchLabels": rng.choice([LABELS] * 6 + [{}, {"app": "db"}])}}
        term |= rng.choice([{}] * 4 + [{"matchLabelKeys": ["absent"]}])
        if limit == "apart":
            term |= rng.choice([{}] * 4 + [{"namespaces": ["elsewhere"]}])
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        elif limit == "spread":
            term |= {"maxSkew": rng.randint(1, 2), "whenUnsatisfiable": "DoNotSchedule"}
            term |= rng.choice(
                [{}, {}, {"minDomains": 4}, {"nodeTaintsPolicy": "Honor"}, {"nodeAffinityPolicy": "Ignore"}]
            )
            spec.setdefault("topologySpreadConstraints", []).append(term)
        else:
            ports = [{"containerPort": 80, "hostPort": port}]
            spec["containers"] = [{"name": "app", "image": "example.com/app:1", "ports": ports}]
    return spec, len(limits)
