# The cluster after the merge, what is new, and what is not known.

label-dropped-after-main-started-to-use-it:
  about: The change relabels the node, and main has since pinned a pod to the old label. Git merges both, and the pod is Pending.
  base:
    .placement.yaml: |
      clusters:
        home: {nodes: nodes.yaml, paths: [apps]}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
    apps/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
  meanwhile:
    apps/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
        nodeSelector: {disk: ssd}
  head:
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: nvme}}]
  expect: {exit: 1, findings: [{rule: unschedulable}]}

unknown-label-is-not-all-nodes:
  about: Nobody knows which node has the radio stick. The review must not say that all three do.
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, pools: talconfig.yaml}
    talconfig.yaml: |
      clusterName: lab
      endpoint: https://lab.example:6443
      allowSchedulingOnControlPlanes: true
      nodes:
        - {hostname: ash, ipAddress: 192.0.2.1, controlPlane: true, installDisk: /dev/sda}
        - {hostname: elm, ipAddress: 192.0.2.2, controlPlane: true, installDisk: /dev/sda}
        - {hostname: oak, ipAddress: 192.0.2.3, controlPlane: true, installDisk: /dev/sda}
    deploy/kustomization.yaml: |
      resources: [films.yaml]
    deploy/films.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: films}
      spec:
        selector: {matchLabels: {app: films}}
        template:
          metadata: {labels: {app: films}}
          spec:
            containers: [{name: main, image: "films:1", resources: {requests: {cpu: 100m}}}]
  head:
    deploy/films.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: films}
      spec:
        selector: {matchLabels: {app: films}}
        template:
          metadata: {labels: {app: films}}
          spec:
            containers: [{name: main, image: "films:1", resources: {requests: {cpu: 100m}}}]
            nodeSelector: {feature.node.kubernetes.io/usb-radio: "true"}
  expect: {exit: 0, changes: some, never: ['"after": "3 of 3 nodes"']}

new-device-request-is-a-placement-change:
  about: Declared nodes tell no devices. A pod that now needs one is still no "Placement unchanged".
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, pools: talconfig.yaml}
    talconfig.yaml: |
      clusterName: lab
      endpoint: https://lab.example:6443
      allowSchedulingOnControlPlanes: true
      nodes:
        - {hostname: ash, ipAddress: 192.0.2.1, controlPlane: true, installDisk: /dev/sda}
        - {hostname: elm, ipAddress: 192.0.2.2, controlPlane: true, installDisk: /dev/sda}
        - {hostname: oak, ipAddress: 192.0.2.3, controlPlane: true, installDisk: /dev/sda}
    deploy/kustomization.yaml: |
      resources: [films.yaml]
    deploy/films.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: films}
      spec:
        selector: {matchLabels: {app: films}}
        template:
          metadata: {labels: {app: films}}
          spec:
            containers: [{name: main, image: "films:1", resources: {requests: {cpu: 100m}}}]
  head:
    deploy/films.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: films}
      spec:
        selector: {matchLabels: {app: films}}
        template:
          metadata: {labels: {app: films}}
          spec:
            containers: [{name: main, image: "films:1", resources: {requests: {cpu: 100m}, limits: {example.com/card: 1}}}]
  expect: {exit: 0, changes: some}

class-deleted-beside-a-chart-out-of-reach:
  about: Head deletes a class that a pod of another source asks for. The chart beside the class must not hide that.
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    storage/kustomization.yaml: |
      resources: [space.yaml, class.yaml]
      helmCharts: [{name: disks, repo: "https://charts.example.com", version: 1.0.0}]
    storage/space.yaml: |
      {apiVersion: v1, kind: Namespace, metadata: {name: storage}}
    storage/class.yaml: |
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: scratch}
      provisioner: example.com/local
    builds/kustomization.yaml: |
      resources: [builder.yaml]
    builds/builder.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: builder}
      spec:
        selector: {matchLabels: {app: builder}}
        template:
          metadata: {labels: {app: builder}}
          spec:
            containers: [{name: main, image: "builder:1"}]
            volumes:
              - name: work
                ephemeral:
                  volumeClaimTemplate:
                    spec: {accessModes: [ReadWriteOnce], storageClassName: scratch, resources: {requests: {storage: 1Gi}}}
  head:
    storage/kustomization.yaml: |
      resources: [space.yaml]
      helmCharts: [{name: disks, repo: "https://charts.example.com", version: 1.0.0}]
    storage/class.yaml: null
  expect: {exit: [0, 1], findings: [{rule: missing-reference, workload: Deployment/builder}]}

second-variant-stranded-on-the-same-cluster:
  about: One values file was stranded before. The change strands another, which ran, and that is new.
  base:
    .placement.yaml: |
      charts:
        - path: charts/app
          values:
            - {files: [trial.yaml], cluster: home}
            - {files: [prod.yaml], cluster: home}
      clusters:
        home: {nodes: nodes.yaml}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
    charts/app/trial.yaml: |
      nodeSelector: {disk: nvme}
    charts/app/prod.yaml: |
      nodeSelector: {disk: ssd}
  head:
    charts/app/prod.yaml: |
      nodeSelector: {disk: sdd}
  expect: {exit: 1, findings: [{rule: unschedulable}]}

label-called-tag-is-shared-with-base:
  about: A value called `tag` need not be an image's, so base and head cannot share the switched render.
  base:
    charts/app/values.yaml: |
      worker:
        enabled: false
        nodeSelector: {kubernetes.io/os: linux}
    charts/app/templates/worker.yaml: |
      {{- if .Values.worker.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: worker}
      spec:
        containers: [{name: web, image: web}]
        nodeSelector: {{ toJson .Values.worker.nodeSelector }}
      {{- end }}
  head:
    charts/app/values.yaml: |
      worker:
        enabled: false
        nodeSelector: {kubernetes.io/os: linux, tag: gpu}
  expect: {exit: 0, findings: [{rule: home-only}]}

default-of-a-variable-beside-an-optional-secret:
  about: A Secret outside the repository might set MODE. The claim is judged by the default of its access mode.
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/notes.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: notes, namespace: flux-system}
      spec:
        path: ./deploy
        sourceRef: {kind: GitRepository, name: flux-system}
        postBuild:
          substitute: {APP: notes}
          substituteFrom: [{kind: Secret, name: site-secrets, optional: true}]
    deploy/kustomization.yaml: |
      resources: [claim.yaml, notes.yaml]
    deploy/claim.yaml: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: "${APP}"}
      spec: {accessModes: ["${MODE:=ReadWriteOnce}"], storageClassName: ceph-block, resources: {requests: {storage: 1Gi}}}
    deploy/notes.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: notes}
      spec:
        replicas: 1
        strategy: {type: Recreate}
        selector: {matchLabels: {app: notes}}
        template:
          metadata: {labels: {app: notes}}
          spec:
            containers: [{name: main, image: "notes:1"}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: notes}}]
  head:
    deploy/notes.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: notes}
      spec:
        replicas: 1
        strategy: {type: RollingUpdate}
        selector: {matchLabels: {app: notes}}
        template:
          metadata: {labels: {app: notes}}
          spec:
            containers: [{name: main, image: "notes:1"}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: notes}}]
  expect: {exit: 0, findings: [{rule: volume-conflict, workload: Deployment/notes}]}
