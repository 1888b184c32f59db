"""A namespace's default tolerations and node selector, against a real API server that runs their plugins."""

import itertools
import json
from dataclasses import replace

from bot.placement.cluster.entries import entries_of
from bot.placement.cluster.nodes import Cluster, Node, Taint
from bot.placement.cluster.state import DEFAULT_TOLERATIONS, Plugin
from bot.placement.match.rollout import deployed_state
from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of
from conformance.control_plane import ControlPlane

SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
SPOT = {"key": "spot", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}
ANNOTATIONS = [
    {key: value for key, value in ((SELECTOR, selector), (DEFAULT_TOLERATIONS, tolerations)) if value is not None}
    for selector in (None, "", "disk=ssd", "disk=ssd, rack = a")
    for tolerations in (None, "[]", json.dumps([SPOT]), json.dumps([{"operator": "Exists"}]))
]
PODS = [
    {"nodeSelector": selector, "tolerations": tolerations}
    for selector in ({}, {"disk": "ssd"}, {"disk": "hdd"}, {"rack": "b"})
    for tolerations in ([], [{"key": "gpu", "operator": "Exists"}])
]
NODES = tuple(
    Node(f"{disk}-{rack}-{at}", {"disk": disk, "rack": rack}, taints)
    for disk, rack in itertools.product(("ssd", "hdd"), "ab")
    for at, taints in enumerate([(), (Taint("spot", "yes"),), (Taint("gpu"),)])
)


def test_a_pod_fits_where_the_one_that_the_server_stores_does(tmp_path):
    plugins = frozenset([Plugin.POD_NODE_SELECTOR, Plugin.POD_TOLERATION_RESTRICTION])
    outcomes = set()
    with ControlPlane(tmp_path) as plane:
        plane.start_api("--enable-admission-plugins=PodNodeSelector,PodTolerationRestriction")
        for number, annotations in enumerate(ANNOTATIONS):
            name = f"space-{number}"
            namespace = {
                "apiVersion": "v1",
                "kind": "Namespace",
                "metadata": {"name": name, "annotations": annotations},
            }
            plane.create(namespace)
            cluster = Cluster("ours", NODES, state=replace(deployed_state(entries_of([namespace])), plugins=plugins))
            for spec in PODS:
                metadata, containers = {"name": "pod", "namespace": name}, [{"name": "main", "image": "main"}]
                pod = {
                    "apiVersion": "v1",
                    "kind": "Pod",
                    "metadata": metadata,
                    "spec": spec | {"containers": containers},
                }
                status, body = plane.request("POST", f"/api/v1/namespaces/{name}/pods?dryRun=All", pod)
                ours = match_nodes(next(workloads_of(pod)), cluster)
                assert status == (403 if ours.rejections else 201), (annotations, spec, body)
                if status == 201:
                    stored = match_nodes(next(workloads_of(json.loads(body))), Cluster("theirs", NODES))
                    assert ours.fits == stored.fits, (annotations, spec)
                outcomes.add(len(ours.fits))
    assert {0, 1, 12} <= outcomes
