# How each operator makes pods from its custom resources. operator_table.py explains the keys.

monitoring.coreos.com/Prometheus:
  version: v1
  read_from: Prometheus Operator 0.93.0
  parts:
    - &prometheus
      at: spec
      fields: &usual [nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName]
      replicas: spec.replicas
      resources: spec.resources
      storage_class: spec.storage.volumeClaimTemplate.spec.storageClassName
      labels_from: spec.podMetadata.labels
      labels_complete: true
      fills_spread: additionalLabelSelectors
      labels:
        app.kubernetes.io/name: prometheus
        app.kubernetes.io/instance: "{name}"
        app.kubernetes.io/managed-by: prometheus-operator
        operator.prometheus.io/name: "{name}"
        operator.prometheus.io/shard: "0"
        prometheus: "{name}"
monitoring.coreos.com/PrometheusAgent:
  version: v1alpha1
  read_from: Prometheus Operator 0.93.0
  parts:
    - <<: *prometheus
      daemon_when: {spec.mode: DaemonSet}
      labels:
        app.kubernetes.io/name: prometheus-agent
        app.kubernetes.io/instance: "{name}"
        app.kubernetes.io/managed-by: prometheus-operator
        operator.prometheus.io/name: "{name}"
        operator.prometheus.io/shard: "0"
monitoring.coreos.com/Alertmanager:
  version: v1
  read_from: Prometheus Operator 0.93.0
  parts:
    - <<: *prometheus
      labels:
        app.kubernetes.io/name: alertmanager
        app.kubernetes.io/instance: "{name}"
        app.kubernetes.io/managed-by: prometheus-operator
        alertmanager: "{name}"
monitoring.coreos.com/ThanosRuler:
  version: v1
  read_from: Prometheus Operator 0.93.0
  parts:
    - <<: *prometheus
      labels:
        app.kubernetes.io/name: thanos-ruler
        app.kubernetes.io/instance: "{name}"
        app.kubernetes.io/managed-by: prometheus-operator
        thanos-ruler: "{name}"

operator.victoriametrics.com/VMAlert: &victoria
  version: v1beta1
  read_from: VictoriaMetrics operator 0.74.1
  parts:
    - &victoria-app
      at: spec
      fields: [nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, runtimeClassName]
      replicas: spec.replicaCount
      resources: spec.resources
      labels_from: spec.podMetadata.labels
      labels_complete: true
      fills_spread: true
      budget_from: .podDisruptionBudget
      labels: &victoria-labels
        app.kubernetes.io/name: "{kind}"
        app.kubernetes.io/instance: "{name}"
        app.kubernetes.io/component: monitoring
        managed-by: vm-operator
operator.victoriametrics.com/VMAlertmanager: *victoria
operator.victoriametrics.com/VMAuth:
  <<: *victoria
  parts: [&victoria-daemon {<<: *victoria-app, daemon_when: {spec.daemonSetMode: true}}]
operator.victoriametrics.com/VMAgent:
  <<: *victoria
  parts: [{<<: *victoria-daemon, labels_complete: false}] # shards get a label of their own
operator.victoriametrics.com/VMSingle: &victoria-single
  <<: *victoria
  parts: [{<<: *victoria-app, replicas: "", storage_class: spec.storage.storageClassName}]
operator.victoriametrics.com/VLSingle: {<<: *victoria-single, version: v1}
operator.victoriametrics.com/VTSingle: {<<: *victoria-single, version: v1}
operator.victoriametrics.com/VLAgent:
  <<: *victoria
  version: v1
  parts: [{<<: *victoria-app, daemon_when: {spec.k8sCollector.enabled: true}}]
operator.victoriametrics.com/VMCluster:
  <<: *victoria
  parts:
    - &victoria-component
      <<: *victoria-app
      at: [spec.vminsert, spec.vmselect, spec.vmstorage]
      replicas: .replicaCount
      resources: .resources
      storage_class: .storage.volumeClaimTemplate.spec.storageClassName
      labels_from: .podMetadata.labels
      labels_complete: false
      labels: {<<: *victoria-labels, app.kubernetes.io/name: "{part}"}
    - &victoria-balancer
      <<: *victoria-component
      at: spec.requestsLoadBalancer.spec
      when: {spec.requestsLoadBalancer.enabled: true}
      labels: {}
operator.victoriametrics.com/VLCluster:
  <<: *victoria
  version: v1
  parts: [{<<: *victoria-component, at: [spec.vlinsert, spec.vlselect, spec.vlstorage]}, *victoria-balancer]

grafana.integreatly.org/Grafana:
  version: v1beta1
  read_from: the Grafana operator 5.24.0
  parts:
    - at: spec.deployment.spec.template.spec
      pod_spec: partial
      replicas: spec.deployment.spec.replicas
      storage_class: spec.persistentVolumeClaim.spec.storageClassName
      labels: {app: "{name}"}

opentelemetry.io/OpenTelemetryCollector:
  version: v1beta1
  read_from: the OpenTelemetry operator's CRD of May 2026
  parts:
    - at: spec
      fields: *usual
      unless: {spec.mode: sidecar}
      daemon_when: {spec.mode: daemonset}
      replicas: spec.replicas
      resources: spec.resources
    - at: spec.targetAllocator
      fields: [nodeSelector, affinity, tolerations, topologySpreadConstraints]
      when: {.enabled: true}
      replicas: .replicas

postgresql.cnpg.io/Cluster:
  version: v1
  read_from: CloudNativePG 1.30.0
  parts:
    - at: spec
      fields:
        nodeSelector: affinity.nodeSelector
        tolerations: affinity.tolerations
        nodeAffinity: affinity.nodeAffinity
        podAffinity: affinity.additionalPodAffinity
        podAntiAffinity: affinity.additionalPodAntiAffinity
        topologySpreadConstraints: topologySpreadConstraints
        priorityClassName: priorityClassName
      replicas: spec.instances
      resources: spec.resources
      storage_class: spec.storage.storageClass
      labels_from: spec.inheritedMetadata.labels
      labels: {cnpg.io/cluster: "{name}", cnpg.io/podRole: instance}
      apart_when: {spec.affinity.podAntiAffinityType: required}
      apart_unless: {spec.affinity.enablePodAntiAffinity: false}
      apart_by: spec.affinity.topologyKey
      budget: {minAvailable: 1} # on the primary, which hands over to a replica if there is one
      budget_unless: {spec.enablePDB: false, spec.nodeMaintenanceWindow.inProgress: true}
postgresql.cnpg.io/Pooler:
  version: v1
  read_from: CloudNativePG 1.30.0
  parts:
    - at: spec.template.spec
      pod_spec: partial
      replicas: spec.instances
      labels: {cnpg.io/poolerName: "{name}", cnpg.io/podRole: pooler}

dragonflydb.io/Dragonfly:
  version: v1alpha1
  read_from: the Dragonfly operator 1.6.1
  parts:
    - at: spec
      fields: *usual
      replicas: spec.replicas
      resources: spec.resources
      storage_class: spec.snapshot.persistentVolumeClaimSpec.storageClassName
      labels_from: spec.podMetadata.labels
      labels: {app: "{name}", app.kubernetes.io/name: dragonfly, app.kubernetes.io/part-of: dragonfly}
      budget_from: spec.pdb
      budget_unless: {spec.replicas: 1}

serving.kserve.io/InferenceService:
  version: v1beta1
  read_from: KServe's source of August 2026
  parts:
    - &kserve
      at: [spec.transformer, spec.explainer]
      containers: .containers
      replicas: .minReplicas
      labels_from: .labels
      labels: {serving.kserve.io/inferenceservice: "{name}"}
    - &kserve-predictor
      <<: *kserve
      at: [spec.predictor, spec.canary.*.predictor]
      resources: [.model.resources, .huggingface.resources, .pytorch.resources, .tensorflow.resources, .triton.resources]
      may_tolerate: true # its ServingRuntime
    - {<<: *kserve-predictor, at: [spec.predictor.workerSpec, spec.canary.*.predictor.workerSpec], resources: "", replicas: ""}

kafka.strimzi.io/Kafka:
  version: [v1, v1beta2]
  read_from: Strimzi's source of August 2026, and its CRDs of December 2025 for v1beta2
  parts:
    - &strimzi
      at: spec.kafka.template.pod
      fields: [affinity, tolerations, topologySpreadConstraints, priorityClassName]
      replicas: spec.kafka.replicas
      labels_from: .metadata.labels
      labels: {strimzi.io/cluster: "{name}", strimzi.io/name: "{name}-kafka"}
    - <<: *strimzi
      at: spec.zookeeper.template.pod
      replicas: spec.zookeeper.replicas
      labels: {strimzi.io/cluster: "{name}", strimzi.io/name: "{name}-zookeeper"}
    - <<: *strimzi
      at:
        - spec.entityOperator.template.pod
        - spec.cruiseControl.template.pod
        - spec.kafkaExporter.template.pod
        - spec.jmxTrans.template.pod
      replicas: ""
      labels: {strimzi.io/cluster: "{name}"}
kafka.strimzi.io/KafkaNodePool:
  version: [v1, v1beta2]
  read_from: Strimzi's source of August 2026, and its CRDs of December 2025 for v1beta2
  parts:
    # A pool's `template.pod` replaces that of its Kafka resource whole.
    - <<: *strimzi
      at: spec.template.pod
      replicas: spec.replicas
      resources: spec.resources
      storage_class: spec.storage.class
      falls_back_to: {kind: Kafka, named_by: strimzi.io/cluster, at: spec.kafka.template.pod}
      labels: {strimzi.io/pool-name: "{name}"}
kafka.strimzi.io/KafkaConnect: &connect
  version: [v1, v1beta2]
  read_from: Strimzi's source of August 2026, and its CRDs of December 2025 for v1beta2
  parts:
    - &connect-pod {<<: *strimzi, at: spec.template.pod, replicas: spec.replicas, labels: {strimzi.io/cluster: "{name}"}}
    - {<<: *strimzi, at: spec.template.buildPod, replicas: "", labels: {}}
kafka.strimzi.io/KafkaMirrorMaker2: *connect
kafka.strimzi.io/KafkaBridge: {<<: *connect, parts: [*connect-pod]}

elasticsearch.k8s.elastic.co/Elasticsearch:
  version: v1
  read_from: ECK's source of August 2026
  parts:
    - at: spec.nodeSets.*.podTemplate.spec
      pod_spec: partial
      replicas: spec.nodeSets.*.count
      zones_from: spec.nodeSets.*.zoneAwareness
      labels: {elasticsearch.k8s.elastic.co/cluster-name: "{name}", common.k8s.elastic.co/type: elasticsearch}
kibana.k8s.elastic.co/Kibana:
  version: v1
  read_from: ECK's source of August 2026
  parts: [{at: spec.podTemplate.spec, pod_spec: partial, replicas: spec.count, labels: {kibana.k8s.elastic.co/name: "{name}"}}]
apm.k8s.elastic.co/ApmServer:
  version: v1
  read_from: ECK's source of August 2026
  parts: [{at: spec.podTemplate.spec, pod_spec: partial, replicas: spec.count, labels: {apm.k8s.elastic.co/name: "{name}"}}]
logstash.k8s.elastic.co/Logstash:
  version: v1alpha1
  read_from: ECK's source of August 2026
  parts: [{at: spec.podTemplate.spec, pod_spec: partial, replicas: spec.count}]
agent.k8s.elastic.co/Agent: &elastic-agent
  version: v1alpha1
  read_from: ECK's source of August 2026
  parts:
    - &elastic-daemon {at: spec.daemonSet.podTemplate.spec, pod_spec: partial, daemon_when: {spec.daemonSet: "*"}}
    - &elastic-deployment {at: spec.deployment.podTemplate.spec, pod_spec: partial, replicas: spec.deployment.replicas}
    - {at: spec.statefulSet.podTemplate.spec, pod_spec: partial, replicas: spec.statefulSet.replicas}
beat.k8s.elastic.co/Beat: {<<: *elastic-agent, version: v1beta1, parts: [*elastic-daemon, *elastic-deployment]}

ceph.rook.io/CephCluster:
  version: v1
  read_from: Rook's source of August 2026
  ignores: [spec.monitoring.externalMgrEndpoints, spec.placement] # the second takes any key
  parts:
    - &ceph-daemon
      at: spec.placement.mgr
      fields: &rook [nodeAffinity, podAffinity, podAntiAffinity, tolerations, topologySpreadConstraints]
      inherits: [spec.placement.all]
      merges: [tolerations]
      unless: {spec.external.enable: true}
      replicas: spec.mgr.count
      priority_class: spec.priorityClassNames.mgr
      labels: {app: "rook-ceph-{part}"}
      apart_when: {spec.mgr.count: 2}
      apart_unless: {spec.mgr.allowMultiplePerNode: true}
    - <<: *ceph-daemon
      at: spec.placement.mon
      replicas: spec.mon.count
      priority_class: spec.priorityClassNames.mon
      apart_when: {spec.mon.count: "*"}
      apart_unless: {spec.mon.allowMultiplePerNode: true}
    - &ceph-osd
      <<: *ceph-daemon
      at: spec.placement.osd
      merges: [tolerations, nodeAffinity]
      inherits_unless: {spec.storage.onlyApplyOSDPlacement: true}
      replicas: ""
      priority_class: spec.priorityClassNames.osd
      apart_when: {}
    - &ceph-job
      <<: *ceph-osd
      at:
        - spec.placement.prepareosd
        - spec.storage.storageClassDeviceSets.*.placement
        - spec.storage.storageClassDeviceSets.*.preparePlacement
      when: {.: "*"}
      priority_class: ""
      labels: {}
    - {<<: *ceph-job, at: spec.placement.cleanup, merges: [tolerations], inherits_unless: {}}
    - {at: spec.placement.arbiter, fields: *rook}
ceph.rook.io/CephFilesystem:
  version: v1
  read_from: Rook's source of August 2026
  parts:
    - at: spec.metadataServer.placement
      fields: *rook
      replicas: spec.metadataServer.activeCount
      priority_class: spec.metadataServer.priorityClassName
      doubled_when: {spec.metadataServer.activeStandby: true}
      labels: {app: rook-ceph-mds}
ceph.rook.io/CephObjectStore:
  version: v1
  read_from: Rook's source of August 2026
  parts:
    - at: spec.gateway.placement
      fields: *rook
      replicas: spec.gateway.instances
      priority_class: spec.gateway.priorityClassName
      labels: {app: rook-ceph-rgw}
ceph.rook.io/CephNFS:
  version: v1
  read_from: Rook's source of August 2026
  parts:
    - at: spec.server.placement
      fields: *rook
      replicas: spec.server.active
      priority_class: spec.server.priorityClassName
      labels: {app: rook-ceph-nfs}

sparkoperator.k8s.io/SparkApplication: &spark
  version: v1beta2
  read_from: the Spark operator 2.5.0-rc.0
  ignores: [spec.batchSchedulerOptions]
  parts:
    - &spark-pod
      at: [spec.driver, spec.executor]
      fields: [nodeSelector, affinity, tolerations, priorityClassName]
      inherits: [.template.spec, spec]
      inherited_fields: {spec: [nodeSelector]}
      merges: [nodeSelector, tolerations]
      replicas: .instances
      labels_from: .labels
      labels: {spark-role: "{part}"}
sparkoperator.k8s.io/ScheduledSparkApplication:
  <<: *spark
  ignores: [spec.template.batchSchedulerOptions]
  parts:
    - <<: *spark-pod
      at: [spec.template.driver, spec.template.executor]
      inherits: [.template.spec, spec.template]
      inherited_fields: {spec.template: [nodeSelector]}

argoproj.io/Workflow: &workflow
  version: v1alpha1
  read_from: Argo Workflows 4.1.0-rc2
  ignores: [spec.retryStrategy, spec.templateDefaults.retryStrategy, spec.templates.*.retryStrategy]
  parts:
    - &workflow-step
      at: spec.templates.*
      fields: [nodeSelector, affinity, tolerations, priorityClassName]
      unless: {.steps: "*", .dag: "*", .suspend: "*", .http: "*", .plugin: "*"}
      inherits: [spec.templateDefaults, spec]
      inherited_fields: {spec: &workflow-wide [nodeSelector, affinity, tolerations]}
      priority_class: spec.podPriorityClassName
      may_inherit: spec.templates.* # from the steps or DAG that calls it
      labels_from: .metadata.labels
    - &workflow-reference
      at: spec
      fields: *workflow-wide
      priority_class: .podPriorityClassName
      unless: {.templates: "*"}
      may_tolerate: true # the template that it refers to
argoproj.io/WorkflowTemplate: *workflow
argoproj.io/ClusterWorkflowTemplate: *workflow
argoproj.io/CronWorkflow:
  <<: *workflow
  ignores:
    - spec.workflowSpec.retryStrategy
    - spec.workflowSpec.templateDefaults.retryStrategy
    - spec.workflowSpec.templates.*.retryStrategy
  parts:
    - <<: *workflow-step
      at: spec.workflowSpec.templates.*
      inherits: [spec.workflowSpec.templateDefaults, spec.workflowSpec]
      inherited_fields: {spec.workflowSpec: *workflow-wide}
      priority_class: spec.workflowSpec.podPriorityClassName
      may_inherit: spec.workflowSpec.templates.*
    - {<<: *workflow-reference, at: spec.workflowSpec}
argoproj.io/Rollout:
  version: v1alpha1
  read_from: the CRD of Argo Rollouts of April 2026
  parts: [{at: spec.template.spec, pod_spec: whole, replicas: spec.replicas, labels_complete: true}]

tekton.dev/TaskRun:
  version: v1
  read_from: Tekton Pipelines 1.15.0
  parts:
    - &tekton
      at: spec.podTemplate
      fields: [nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, runtimeClassName]
tekton.dev/PipelineRun:
  version: [v1, v1beta1]
  read_from: Tekton Pipelines 1.15.0
  parts:
    - {<<: *tekton, at: [spec.taskRunTemplate.podTemplate, spec.podTemplate]} # the second is v1beta1's
    - <<: *tekton
      at: [spec.taskRunSpecs.*.podTemplate, spec.taskRunSpecs.*.taskPodTemplate]
      when: {.: "*"}
      inherits: [spec.taskRunTemplate.podTemplate, spec.podTemplate]

keda.sh/ScaledJob:
  version: v1alpha1
  read_from: KEDA's CRD of August 2025
  parts: [{at: spec.jobTargetRef.template.spec, pod_spec: whole}]

kubevirt.io/VirtualMachine: &virtual-machine
  version: v1
  read_from: KubeVirt's CRDs of October 2025
  ignores: [spec.dataVolumeTemplates]
  parts:
    - &virtual-machine-instance
      at: spec.template.spec
      fields: *usual
      resources: .domain.resources
      labels_from: spec.template.metadata.labels
kubevirt.io/VirtualMachineInstanceReplicaSet:
  <<: *virtual-machine
  parts: [{<<: *virtual-machine-instance, replicas: spec.replicas}]
kubevirt.io/VirtualMachineInstance:
  <<: *virtual-machine
  parts: [{<<: *virtual-machine-instance, at: spec, labels_from: metadata.labels}]

volsync.backube/ReplicationSource: &volsync
  version: v1alpha1
  read_from: VolSync's source of July 2026
  parts:
    - &mover
      at: [spec.restic, spec.rclone]
      labels_complete: true
      fields: {affinity: moverAffinity}
      when: {.moverAffinity: "*"}
      may_tolerate: true # a mover takes the tolerations of the pod that uses its volume
      labels_from: .moverPodLabels
      labels: {app.kubernetes.io/created-by: volsync}
    - &served-mover {<<: *mover, at: [spec.rsyncTLS, spec.syncthing], labels_complete: false} # a Service's labels too
volsync.backube/ReplicationDestination:
  <<: *volsync
  parts: [*mover, {<<: *served-mover, at: spec.rsyncTLS}]

actions.github.com/AutoscalingRunnerSet:
  version: v1alpha1
  read_from: the Actions runner controller 0.14.2
  parts:
    - {at: spec.template.spec, pod_spec: whole}
    - {at: spec.listenerTemplate.spec, pod_spec: partial}
actions.summerwind.dev/RunnerDeployment:
  version: v1alpha1
  read_from: the Actions runner controller's source of June 2026
  parts:
    - at: spec.template.spec
      fields: [nodeSelector, affinity, tolerations, topologySpreadConstraints, priorityClassName, runtimeClassName]
      replicas: spec.replicas
      resources: .resources
      labels_from: spec.template.metadata.labels
actions.summerwind.dev/RunnerSet:
  version: v1alpha1
  read_from: the Actions runner controller's source of June 2026
  parts: [{at: spec.template.spec, pod_spec: partial, replicas: spec.replicas}]

upgrade.cattle.io/Plan:
  version: v1
  read_from: system-upgrade-controller 0.20.1
  parts:
    - at: spec
      fields: {nodeLabelSelector: nodeSelector, tolerations: tolerations, priorityClassName: priorityClassName}
      daemon_when: {spec: "*"} # it starts a Job on each node that it selects, cordoned, tainted or not
