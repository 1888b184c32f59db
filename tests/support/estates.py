"""Repositories of plain manifests with one cluster, for the tests of `map` and `--without`."""

import yaml

from tests.support.repos import Repo

HOST = "kubernetes.io/hostname"


def node(name, labels=None, **more):
    return {"name": name, "labels": {HOST: name, **(labels or {})}, **more}


def workload(name, kind="Deployment", replicas=1, memory=None, **pod):
    container = {"name": "app", "image": "app", "resources": {"requests": {"memory": memory} if memory else {}}}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    if kind == "Deployment":
        spec |= {"replicas": replicas, "strategy": {"type": "Recreate"}}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name, "namespace": "apps"}, "spec": spec}


def estate(path, nodes, objects, files=None, **state):
    return Repo(
        path,
        {
            ".placement.yaml": "clusters:\n  home: {home: true, nodes: home.yaml, paths: [apps]}\n",
            "home.yaml": yaml.safe_dump({"observed": True, "nodes": nodes, **state}),
            "apps/all.yaml": yaml.safe_dump_all(objects),
            **(files or {}),
        },
    )
