"""The incident as three commits: a chart, the selector that only the homelab can meet, and its fix."""

import yaml

HELPER = "charts/executor/templates/_helpers.tpl"
VALUES = "charts/executor/values.yaml"


def inventory(nodes):
    """What `kubectl get nodes -o yaml` gives for these names and labels."""
    items = [
        {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": name,
                "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"} | labels,
            },
        }
        for name, labels in nodes.items()
    ]
    return yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items}, sort_keys=False)


def helper(placement):
    return f"""\
{{{{- define "executor.workerPod" -}}}}
spec:
  restartPolicy: Never
{placement}\
  containers:
    - name: dind
      image: docker:dind
      securityContext:
        privileged: true
{{{{- end }}}}
"""


BASE = {
    ".placement.yaml": """\
clusters:
  homelab: {home: true, nodes: clusters/homelab.yaml}
  staging: {nodes: clusters/staging.yaml}
""",
    "clusters/homelab.yaml": inventory(
        {f"cp-{index}": {"node-role.kubernetes.io/control-plane": ""} for index in (1, 2)}
        | {f"nuc-{index}": {"node.webgrip.io/pool": "worker"} for index in (1, 2, 3)}
    ),
    "clusters/staging.yaml": inventory({f"stg-{index}": {"code14.nl/pool": "worker"} for index in (1, 2, 3, 4)}),
    "charts/executor/Chart.yaml": "apiVersion: v2\nname: executor\nversion: 0.1.0\n",
    VALUES: "executor:\n  enabled: false\n",
    "charts/executor/ci/executor-values.yaml": "executor:\n  enabled: true\n",
    "charts/executor/templates/worker.yaml": """\
{{- if .Values.executor.enabled }}
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: worker
spec:
  triggers: []
  jobTargetRef:
    template:
      {{- include "executor.workerPod" . | nindent 6 }}
{{- end }}
""",
    HELPER: helper(""),
}

# The demo's staging runs the worker from the start.
STAGING = {"charts/executor/values-staging.yaml": "executor:\n  enabled: true\n"}

CONSTANT = {HELPER: helper("  nodeSelector:\n    node.webgrip.io/pool: worker\n")}

FIX = {
    HELPER: helper(
        """\
  {{- with .Values.executor.nodeSelector }}
  nodeSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
"""
    ),
    VALUES: BASE[VALUES] + "  nodeSelector:\n    node.webgrip.io/pool: worker\n",
}


def _app(kind, name, **pod):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": name}], **pod}}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return yaml.safe_dump({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})


# What else the homelab runs, for its map.
NEIGHBOURS = {
    "apps/kustomization.yaml": "namespace: home\nresources: [logs.yaml, zigbee.yaml]\n",
    "apps/logs.yaml": _app("DaemonSet", "logs"),
    "apps/zigbee.yaml": _app("Deployment", "zigbee", nodeSelector={"kubernetes.io/hostname": "nuc-1"}),
}
