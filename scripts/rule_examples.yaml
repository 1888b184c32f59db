# The text and the examples of docs/rules.md. `base` is laid over tests/cases/_start.yaml; `failing` and `fixed` are
# each a pull request on top of that. tests/rules/test_examples.py reviews them all.

home-only:
  about: |
    A chart that strangers install imposes, in a template or its `values.yaml`, a
    [site-specific constraint](charts.md#site-specific-constraints). It is an error when a listed cluster is left without a
    node. List labels that all your clusters share in `portable_labels`, or set `portable: false` on a chart that never
    leaves home.
  failing: &private
    charts/app/values.yaml: "nodeSelector: {node.webgrip.io/pool: worker}\n"
  fixed:
    charts/app/values-homelab.yaml: "nodeSelector: {node.webgrip.io/pool: worker}\n"

hardcoded:
  about: |
    A site-specific constraint or class is written in a template, and no value removes it while keeping the workload.
  failing:
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector:
          node.webgrip.io/pool: worker
  fixed:
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}

unschedulable:
  about: |
    No node of a listed cluster accepts the workload: by its labels and taints, by its requests against an empty node,
    by its volumes and devices, or by the host ports and affinity of pods that the repository puts there for certain.
    It is a warning for a DaemonSet, at zero
    replicas, where only taints keep out a release whose chart could not be rendered, and where a managed cluster may
    add a larger node.
  base: &staging
    .placement.yaml: |
      clusters:
        staging: {nodes: clusters/staging.yaml}
  failing:
    charts/app/values-staging.yaml: "nodeSelector: {code14.nl/pool: batch}\n"
  fixed:
    charts/app/values-staging.yaml: |
      nodeSelector: {code14.nl/pool: batch}
      tolerations: [{key: dedicated, value: batch}]

no-room:
  about: |
    Empty nodes would take the workload, but beside the [running pods](inventories.md#the-clusters-state) a replica, a
    rolling update's extra pod or a DaemonSet's pod gets no node, and preemption would not help.
    Workloads that one change adds count together, and a rolling update needs
    a spare device. It is not raised where Karpenter can add a node.
  base:
    .placement.yaml: &edge |
      clusters:
        edge: {nodes: clusters/edge.yaml}
    clusters/edge.yaml: |
      nodes:
        - name: edge-1
          allocatable: {cpu: 4, memory: 16Gi}
          pods: [{name: db, namespace: data, requests: {memory: 12Gi}}]
    deploy/kustomization.yaml: &deploy "resources: [job.yaml]\n"
    deploy/job.yaml: ""
  failing:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: report, namespace: apps}
      spec:
        containers: [{name: main, image: "report:1", resources: {requests: {memory: 6Gi}}}]
  fixed:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: report, namespace: apps}
      spec:
        containers: [{name: main, image: "report:1", resources: {requests: {memory: 3Gi}}}]

missing-reference:
  about: |
    The workload needs a StorageClass, a default StorageClass, a PriorityClass, a RuntimeClass, a claim or a
    ResourceClaimTemplate that the cluster is [known to lack](inventories.md#the-clusters-state), or a hook needs one
    that its release creates later. It is a warning if a source that was not rendered might bring it. Where the
    inventory does not list the kind, it warns of a name that is one letter off the repository's own, or whose file its
    kustomization does not list.
  base:
    .placement.yaml: *edge
    clusters/edge.yaml: |
      nodes: [{name: edge-1}]
      priorityClasses: [{name: important, value: 1000}]
    deploy/kustomization.yaml: *deploy
    deploy/job.yaml: ""
  failing:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: report}
      spec: {priorityClassName: importent, containers: [{name: main, image: "report:1"}]}
  fixed:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: report}
      spec: {priorityClassName: important, containers: [{name: main, image: "report:1"}]}

volume-conflict:
  about: |
    Pods share a ReadWriteOnce claim and nothing keeps them on one node, two pods share a ReadWriteOncePod claim, or a
    rolling update may start the new pod on another node while the old one holds the volume. It is a note where the
    claim's class or the cluster's nodes are unknown. It is not raised for a pod or a volume that is tied to one node, or for
    a network file system, which any node can mount whatever the claim says. A change that ties a pod to one node is
    itself a move, unless the inventory shows the pod there.
  base:
    charts/app/templates/store.yaml: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: store}
      spec:
        strategy: {type: {{ .Values.strategy | default "Recreate" }}}
        selector: {matchLabels: {app: store}}
        template:
          metadata: {labels: {app: store}}
          spec:
            containers: [{name: main, image: "store:1"}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  failing:
    charts/app/values-staging.yaml: "strategy: RollingUpdate\n"
  fixed:
    charts/app/values-staging.yaml: "strategy: Recreate\n"

home-only-class:
  about: |
    A chart that strangers install names, in a template or its `values.yaml`, a StorageClass, PriorityClass or
    RuntimeClass that it does not create and that Kubernetes does not bring. A class that only pairs a claim with the
    chart's own volume is fine. It is a note for the RuntimeClass of a well-known add-on, such as `nvidia`.
  base:
    charts/app/templates/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: report}
      spec:
        priorityClassName: {{ .Values.priority | quote }}
        containers: [{name: main, image: "report:1"}]
  failing:
    charts/app/values.yaml: "nodeSelector: {}\npriority: homelab-high\n"
  fixed:
    charts/app/values-homelab.yaml: "priority: homelab-high\n"

ineligible-nodes:
  about: |
    Every node that matches is cordoned or not ready. It is raised instead of `unschedulable`.
  incident: |
    Nomad updated running work in place on an ineligible node, and refused to place new work there. Kubernetes too
    leaves running pods on a cordoned node. So "running now" and "can roll out" are different answers.
  base:
    .placement.yaml: |
      clusters:
        edge: {nodes: clusters/edge.yaml}
    clusters/edge.yaml: |
      observed: true
      nodes:
        - {name: edge-1, labels: {disk: ssd}, cordoned: true}
        - {name: edge-2, labels: {disk: hdd}}
  failing:
    charts/app/values-edge.yaml: "nodeSelector: {disk: ssd}\n"
  fixed:
    charts/app/values-edge.yaml: "nodeSelector: {disk: hdd}\n"

replicas-dont-fit:
  about: |
    Required anti-affinity, a `DoNotSchedule` spread or a host port leaves some replicas Pending. It is also raised when
    a rolling update may stop no old pod (`maxUnavailable` comes to 0, as the default does up to three replicas) and
    has no node for its extra one. Only the workload's own pods are counted.
  base: *staging
  failing:
    charts/app/values-staging.yaml: |
      replicas: 2
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: web}}
  fixed:
    charts/app/values-staging.yaml: |
      replicas: 2
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {app: web}}

control-plane-exposure:
  about: |
    A privileged workload that base kept off the control plane of a listed cluster may land there at head. With
    `keep_off` on a cluster, it is raised for any workload but a DaemonSet that may land on the nodes with those labels
    without selecting them. A toleration does not count as selecting.
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    charts/app/values.yaml: "privileged: true\nnodeSelector: {node.webgrip.io/pool: worker}\n"
  failing:
    charts/app/values.yaml: "privileged: true\nnodeSelector: {}\n"
  fixed:
    charts/app/values.yaml: |
      privileged: true
      nodeSelector: {}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}]

pool-drift:
  about: |
    A cluster has both `nodes` and `pools`, and the observed nodes of a pool lack a label or taint that it declares.
    Without `nodes`, a Talos worker declares a role label or a taint that it may not give itself.
  incident: |
    A Terraform worker pool had its taints in the state and not on the nodes. Nothing kept other pods off it.
  base:
    .placement.yaml: |
      clusters:
        staging: {nodes: clusters/staging.yaml, pools: clusters/pools.yaml}
    clusters/pools.yaml: |
      pools:
        - {name: batch, size: 1, match: {code14.nl/pool: batch}}
  failing:
    clusters/pools.yaml: |
      pools:
        - {name: batch, size: 1, match: {code14.nl/pool: batch}, taints: ["gpfs=true:NoSchedule"]}
  fixed:
    clusters/pools.yaml: |
      pools:
        - {name: batch, size: 1, match: {code14.nl/pool: batch}, taints: ["dedicated=batch:NoSchedule"]}

selects-all:
  about: |
    A Deployment, StatefulSet, DaemonSet or ReplicaSet has an empty or missing pod selector. It is raised instead of
    `invalid-constraint`.
  incident: |
    A DaemonSet with an empty pod selector took every pod for its own. Its node selector matched no node, so it tried to
    delete every pod in the cluster. Today's API server rejects such an object, which fails the release.
  failing:
    charts/app/templates/agent.yaml: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {}}
        template:
          metadata: {labels: {app: agent}}
          spec:
            containers: [{name: agent, image: "agent:1"}]
  fixed: &agent
    charts/app/templates/agent.yaml: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec:
            containers: [{name: agent, image: "agent:1"}]

selector-changed:
  about: |
    A controller keeps its name and changes its pod selector. The selector is immutable, so a fresh install works and
    every upgrade fails. A version or a chart label in the selector is the usual cause.
  base: *agent
  failing:
    charts/app/templates/agent.yaml: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent, tier: node}}
        template:
          metadata: {labels: {app: agent, tier: node}}
          spec:
            containers: [{name: agent, image: "agent:1"}]
  fixed:
    charts/app/templates/agent.yaml: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent, tier: node}}
          spec:
            containers: [{name: agent, image: "agent:1"}]

invalid-constraint:
  about: |
    The API server of Kubernetes 1.34 would reject a placement field or pod selector, or drop it: a wrong type, an
    invalid label or operator, an unknown key, or a field at the wrong depth. In a custom resource, pod templates and
    what an operator passes on unchanged are checked, and so is a placement field that [its kind](operators.md) lacks.
    It is also raised when the namespace's LimitRange or ResourceQuota would refuse the pod as written, and, where
    no nodes are listed, for a value of `kubernetes.io/os` or `arch` that no kubelet sets.
  failing:
    charts/app/values-staging.yaml: "nodeSelector: {kata-install: true}\n"
  fixed:
    charts/app/values-staging.yaml: "nodeSelector: {kata-install: \"true\"}\n"

deprecated-label:
  about: |
    A selector, affinity or `topologyKey` needs a label that Kubernetes has deprecated or no longer sets. It is a note
    where the constraint is soft, and not raised where another term offers the new label.
  failing:
    charts/app/values.yaml: "nodeSelector: {beta.kubernetes.io/os: linux}\n"
  fixed:
    charts/app/values.yaml: "nodeSelector: {kubernetes.io/os: linux}\n"

stale-toleration:
  about: |
    A variant that is bound to a cluster tolerates a private taint that no node or pool of it has. It is not raised
    against a preset or a table, which show no taints.
  base: *staging
  failing:
    charts/app/values-staging.yaml: "tolerations: [{key: dedicated, value: fringe}]\n"
  fixed:
    charts/app/values-staging.yaml: "tolerations: [{key: dedicated, value: batch}]\n"

ignored-value:
  about: |
    A placement value that `values.yaml` declares, a values file sets or a template reads does not work. It reaches no
    workload, is hidden by a default that is never empty, or stands in an unrelated condition. Or, once set, it breaks
    the render, is refused by the schema, is printed twice, or lands at the wrong depth, key or type. A patch or
    post-renderer that sets placement and matches no object counts, and so do `priorityClassName`, `runtimeClassName`
    and an affinity preset. A top-level value that only misses some workload is a note.
  failing:
    charts/app/values-staging.yaml: "nodeselector: {code14.nl/pool: worker}\n"
  fixed:
    charts/app/values-staging.yaml: "nodeSelector: {code14.nl/pool: worker}\n"

no-placement-value:
  about: |
    No value can give a workload of a chart for strangers a node selector, or none can give it tolerations.
    Hooks count, since an install hangs on a hook that finds no node.
  failing:
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
  fixed:
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
        tolerations: {{ toJson .Values.tolerations }}

value-removed:
  about: |
    A placement value reached a workload before the change and is no longer read, while the workload stays. Every
    override of it stops working without a word. It is a note for a value that the chart never declared.
  base:
    charts/app/values.yaml: "nodeSelector: {}\nworkerNodeSelector: {}\n"
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson .Values.workerNodeSelector }}
  failing:
    charts/app/values.yaml: "nodeSelector: {}\n"
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
  fixed:
    charts/app/templates/worker.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        nodeSelector: {{ toJson (.Values.workerNodeSelector | default .Values.nodeSelector) }}

empty-override:
  about: |
    A values file sets `{}`, or another key, to replace a default selector or affinity, a subchart's too. Helm merges
    maps, so the default stays; only `null` removes it. It is a note where only a preference stays. It is also raised
    when a Kustomize patch swallows that `null` before Helm sees it.
  base: *private
  failing:
    charts/app/values-staging.yaml: "nodeSelector: {}\n"
  fixed:
    charts/app/values-staging.yaml: "nodeSelector: null\n"

render-failed:
  about: |
    A variant rendered at base and fails at head, a variant that the config names fails, or a changed template does not
    parse. Any other that never rendered is only listed as not checked.
  failing:
    charts/app/templates/settings.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: {{ .Values.settings.name }}}
  fixed:
    charts/app/templates/settings.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: {{ (.Values.settings).name | default "settings" }}}

selects-nothing:
  about: |
    A spread constraint or a disruption budget counts no pod, or an anti-affinity term matches none. The term must be the chart's
    own default, or have matched the workload's pods at base: a user's term may be meant for another app. It is not
    raised where the pods' labels are unknown.
  failing:
    charts/app/values.yaml: |
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: website}}}
  fixed:
    charts/app/values.yaml: |
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}

unstable-selector:
  about: |
    The pod selector of a Deployment, StatefulSet or DaemonSet holds the chart's or the app's version. It is immutable,
    so the next release cannot upgrade it. Once a release is installed, mending it is `selector-changed` too.
  failing:
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector:
          matchLabels: {app: api, version: "{{ .Chart.Version }}"}
        template:
          metadata:
            labels: {app: api, version: "{{ .Chart.Version }}"}
          spec:
            containers: [{name: api, image: "api:1"}]
  fixed:
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api, version: "{{ .Chart.Version }}"}
          spec:
            containers: [{name: api, image: "api:1"}]

pod-refused:
  about: |
    Pod Security refuses the pods, though their controller is accepted. The level is the namespace's
    `pod-security.kubernetes.io/enforce` label, from the inventory, the repository or Argo CD's
    `managedNamespaceMetadata`. For a namespace without one it is that of the cluster's Talos config, and the finding is
    a warning. It is not raised where the namespace is unknown. Also refused are a pod that reaches into the host on
    Fargate or Autopilot, a critical priority without its quota on GKE, and a selector that contradicts its namespace's.
    On Autopilot that is a warning, since Google's partners are exempt.
  base:
    .placement.yaml: *edge
    clusters/edge.yaml: |
      nodes: [{name: edge-1}]
      namespaces: [{name: apps, labels: {pod-security.kubernetes.io/enforce: baseline}}]
    deploy/kustomization.yaml: *deploy
    deploy/job.yaml: ""
  failing:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: scan, namespace: apps}
      spec: {hostNetwork: true, containers: [{name: scan, image: "scan:1"}]}
  fixed:
    deploy/job.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: scan, namespace: apps}
      spec: {containers: [{name: scan, image: "scan:1"}]}

blocks-drain:
  about: |
    A disruption budget allows no eviction of a healthy pod, or two budgets select it, so a drain of its node hangs. An
    autoscaler's minimum counts as the replicas, and so do the budgets that [operators](operators.md) make.
    `maxUnavailable: 0` is taken as meant, and is a note. It is not raised on a cluster of one node.
  failing:
    charts/app/templates/budget.yaml: |
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
  fixed:
    charts/app/templates/budget.yaml: |
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}

daemon-misses-nodes:
  about: |
    A change takes a DaemonSet off a node by a taint that it does not tolerate, or a pod fits only nodes that lack the
    DaemonSet of its volume's driver. It is a note where a new DaemonSet misses tainted nodes.
  base:
    .placement.yaml: *edge
    clusters/edge.yaml: "nodes: [{name: edge-1}, {name: edge-2}]\n"
    deploy/kustomization.yaml: "resources: [logs.yaml]\n"
    deploy/logs.yaml: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: logs}
      spec:
        selector: {matchLabels: {app: logs}}
        template:
          metadata: {labels: {app: logs}}
          spec:
            containers: [{name: logs, image: "logs:1"}]
            tolerations: [{key: dedicated, operator: Exists}]
  failing:
    clusters/edge.yaml: "nodes: [{name: edge-1}, {name: edge-2, taints: ['gpu:NoSchedule']}]\n"
  fixed:
    clusters/edge.yaml: "nodes: [{name: edge-1}, {name: edge-2, taints: ['dedicated=gpu:NoSchedule']}]\n"

wrong-platform:
  about: |
    An image has no build for the system or architecture of a node that may take its pod. It is an error if no fitting
    node can run it. The registry is asked only where a workload may land on a node that is not linux/amd64 and the
    change alters its images or nodes, under the [host rule](remote-charts.md), and never offline. A registry that
    does not answer is named, and fails nothing. Here `registry.example.com/web:2` is built for amd64 alone.
  base:
    .placement.yaml: |
      clusters:
        homelab: {nodes: clusters/homelab.yaml}
    charts/app/values.yaml: "image: registry.example.com/web:1\nnodeSelector: {}\n"
  failing:
    charts/app/values.yaml: "image: registry.example.com/web:2\nnodeSelector: {}\n"
  fixed:
    charts/app/values.yaml: "image: registry.example.com/web:2\nnodeSelector: {kubernetes.io/arch: amd64}\n"
