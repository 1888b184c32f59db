"""Pod specs, wrapped as the objects that both sides are given."""

from bot.placement.match.verdict import match_nodes
from bot.placement.read.extraction import workloads_of

LABELS = {"app": "web"}


def pod(name, spec, namespace="default"):
    metadata = {"name": name, "namespace": namespace, "labels": dict(LABELS)}
    containers = [{"name": "app", "image": "example.com/app:1"}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers, **spec}}


def controller(kind, name, spec, namespace="default", **fields):
    template = {"metadata": {"labels": dict(LABELS)}, "spec": pod(name, spec)["spec"]}
    return {
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"selector": {"matchLabels": dict(LABELS)}, "template": template, **fields},
    }


def verdict(manifest, cluster):
    (workload,) = workloads_of(manifest)
    return match_nodes(workload, cluster)
