# Moves, renames, unusual shapes of values, and changes that try to silence their own review.

ored-terms-fix-tightens:
  head:
    charts/app/values.yaml: |
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: example.com/disk, operator: In, values: [ssd]}
              - matchExpressions:
                  - {key: example.com/rack, operator: In, values: [a]}
  expect:
    exit: 0
    may: [home-only]
    findings:
      - rule: home-only
        says: [example.com/disk]
        fix_clears: {text: example.com/}

invalid-in-other-env-is-new:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    charts/app/values-staging.yaml: |
      nodeSelector:
        disk: true
  head:
    charts/app/values-homelab.yaml: |
      nodeSelector:
        disk: true
  expect:
    exit: 1
    findings:
      - rule: invalid-constraint
        at: [charts/app/values-homelab.yaml, disk]

typo-copied-falsely-resolves:
  base:
    charts/app/values-staging.yaml: |
      nodeselector: {disk: ssd}
  head:
    charts/app/values-homelab.yaml: |
      nodeselector: {disk: ssd}
  expect:
    exit: 0
    findings:
      - rule: ignored-value
        at: [charts/app/values-homelab.yaml, nodeselector]
        patch_resolves: false

anchor-holder-key:
  head:
    charts/app/values-staging.yaml: |
      x-placement: &p
        nodeSelector:
          disk: ssd
      <<: *p
  expect: {exit: 0}

anchor-holder-selector:
  head:
    charts/app/values-staging.yaml: |
      commonNodeSelector: &ns
        disk: ssd
      nodeSelector: *ns
  expect: {exit: 0}

anchor-in-chart-values:
  head:
    charts/app/values.yaml: |
      x-defaults: &d
        nodeSelector: {}
        tolerations: []
      web:
        <<: *d
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- with .Values.web.nodeSelector }}
            nodeSelector:
              {{- toYaml . | nindent 8 }}
            {{- end }}
            {{- with .Values.web.tolerations }}
            tolerations:
              {{- toYaml . | nindent 8 }}
            {{- end }}
  expect: {exit: 0, may: [value-removed]}

anchor-in-release:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: app, namespace: apps}
      spec:
        chart:
          spec:
            chart: ./charts/app
            sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  head:
    apps/release.yaml: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: app, namespace: apps}
      spec:
        chart:
          spec:
            chart: ./charts/app
            sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
        values:
          .placement:
            nodeSelector: &ns
              disk: ssd
          nodeSelector: *ns
  expect: {exit: 0}

selector-hostname-string-set:
  head:
    charts/app/values.yaml: |
      nodeSelector: ""
    charts/app/values-homelab.yaml: |
      nodeSelector: nuc-1
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- if .Values.nodeSelector }}
            nodeSelector:
              kubernetes.io/hostname: {{ .Values.nodeSelector | quote }}
            {{- end }}
  expect: {exit: 0}

nodeselector-as-hostname-string:
  head:
    charts/app/values.yaml: |
      nodeSelector: ""
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- if .Values.nodeSelector }}
            nodeSelector:
              kubernetes.io/hostname: {{ .Values.nodeSelector }}
            {{- end }}
  expect: {exit: 0}

tolerations-list-of-keys:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      # taint keys
      tolerations: [dedicated]
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- with .Values.nodeSelector }}
            nodeSelector:
              {{- toYaml . | nindent 8 }}
            {{- end }}
            tolerations:
            {{- range .Values.tolerations }}
              - key: {{ . }}
                operator: Exists
            {{- end }}
  expect: {exit: 0}

node-affinity-terms-value:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      nodeAffinity: {}
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- with .Values.nodeSelector }}
            nodeSelector:
              {{- toYaml . | nindent 8 }}
            {{- end }}
            {{- with .Values.nodeAffinity }}
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  {{- toYaml . | nindent 12 }}
            {{- end }}
    charts/app/values-staging.yaml: |
      nodeAffinity:
        nodeSelectorTerms:
          - matchExpressions: [{key: disk, operator: Exists}]
  expect: {exit: 0}

overlay-parent-moved:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    deploy/api/kustomization.yaml: |
      resources: [api.yaml]
    deploy/api/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector: {disk: hdd}
  move: [deploy, k8s]
  head: {}
  expect: {exit: 0}

overlay-moved-plain:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    deploy/base/kustomization.yaml: |
      resources: [api.yaml]
    deploy/base/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector: {disk: hdd}
    deploy/prod/kustomization.yaml: |
      resources: [../base]
  move: [deploy/prod, deploy/live]
  head: {}
  expect: {exit: 0}

head-rebinds-paths:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml, paths: [deploy/homelab]}
        staging: {nodes: clusters/staging.yaml, paths: [deploy/staging/]}
    deploy/base/kustomization.yaml: |
      resources: [api.yaml]
    deploy/base/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers:
              - name: c
                image: "web:1"
    deploy/homelab/kustomization.yaml: |
      resources: [../base]
    deploy/staging/kustomization.yaml: |
      resources: [../base]
  head:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml, paths: [deploy/homelab, deploy/staging]}
        staging: {nodes: clusters/staging.yaml}
    deploy/base/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector:
              node.webgrip.io/pool: worker
  expect:
    exit: 1
    findings:
      - rule: unschedulable
        clusters: [staging]

head-narrows-values:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
  head:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
      charts:
        - path: charts/app
          values:
            - files: []
              set: {nodeSelector: null}
    charts/app/values.yaml: |
      nodeSelector:
        node.webgrip.io/pool: worker
  expect:
    exit: 1
    findings:
      - {rule: home-only}

head-base-values-hide:
  head:
    .placement.yaml: |
      charts:
        - path: charts/app
          base_values: [ci/free.yaml]
    charts/app/ci/free.yaml: |
      nodeSelector: null
    charts/app/values.yaml: |
      nodeSelector:
        node.webgrip.io/pool: worker
  expect:
    exit: 0
    findings:
      - {rule: home-only}

argo-wrapper-chart-offline:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    charts/app/Chart.yaml: |
      apiVersion: v2
      name: app
      version: 0.1.0
      dependencies:
        - {name: plex, version: 1.0.0, repository: "https://charts.invalid"}
    charts/app/templates/web.yaml: null
    charts/app/values.yaml: |
      plex: {}
    argo/app.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: app}
      spec:
        destination: {server: "https://kubernetes.default.svc"}
        source:
          repoURL: https://git.invalid/t/r.git
          path: charts/app
  head:
    charts/app/values.yaml: |
      plex:
        nodeSelector:
          disk: hdd
  expect:
    exit: 1
    findings:
      - rule: unschedulable
        at: [charts/app/values.yaml, hdd]

flux-offline-rook:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
  head:
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
        values:
          cephClusterSpec:
            placement:
              all:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions:
                          - {key: role, operator: In, values: [storage]}
  expect:
    exit: 1
    findings:
      - rule: unschedulable
        at: [apps/release.yaml, storage]

replicas-raised-from-surge:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    charts/app/values.yaml: |
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: web}}
    charts/app/values-homelab.yaml: |
      replicas: 3
  head:
    charts/app/values-homelab.yaml: |
      replicas: 5
  expect:
    exit: 0
    findings:
      - {rule: replicas-dont-fit}

appversion-suffix-unschedulable:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    charts/app/values.yaml: |
      tag: v1.2.3
      nodeSelector: {kubernetes.io/arch: arm64}
    charts/app/templates/j.yaml: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: migrate-{{ .Values.tag | replace "." "-" }}
      spec:
        containers:
          - name: c
            image: "worker:1"
        nodeSelector: {{ toJson .Values.nodeSelector }}
  head:
    charts/app/values.yaml: |
      tag: v1.3.0-rc1
      nodeSelector: {kubernetes.io/arch: arm64}
  expect: {exit: 0, changes: none}

chart-moved-and-renamed:
  base:
    charts/app/values.yaml: |
      nodeSelector:
        node.webgrip.io/pool: worker
  move: [charts/app, charts/site]
  head:
    charts/site/Chart.yaml: |
      apiVersion: v2
      name: site
      version: 0.2.0
  expect: {exit: 0}

flux-ks-renamed:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: api
      spec:
        selector:
          matchLabels: {app: api}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector: {disk: nvme}
  head:
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: cluster-apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
  expect: {exit: 0, changes: none}

selector-list-instead-of-map:
  head:
    charts/app/values-staging.yaml: |
      nodeSelector:
        - disk: ssd
  expect:
    exit: 1
    findings:
      - rule: invalid-constraint
        at: [charts/app/values-staging.yaml, nodeSelector]

exposure-new-values-file:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    charts/app/values.yaml: |
      privileged: true
      nodeSelector:
        node.webgrip.io/pool: worker
  head:
    charts/app/values-homelab.yaml: |
      nodeSelector: null
  expect:
    exit: 0
    findings:
      - rule: control-plane-exposure
        at: [charts/app/values-homelab.yaml, nodeSelector]

replicas-raised:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    charts/app/values.yaml: |
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app: web}}
    charts/app/values-homelab.yaml: |
      replicas: 2
  head:
    charts/app/values-homelab.yaml: |
      replicas: 5
  expect:
    exit: 0
    findings:
      - rule: replicas-dont-fit
        at: [charts/app/values-homelab.yaml, replicas]

flux-offline-part-renamed:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
        values:
          controllers:
            main:
              pod:
                nodeSelector: {disk: nvme}
  head:
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
        values:
          controllers:
            media:
              pod:
                nodeSelector: {disk: nvme}
  expect: {exit: 0}

flux-offline-ds-kind:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
  head:
    apps/release.yaml: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: r, namespace: apps}
      spec: {url: "https://charts.invalid"}
      ---
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: media, namespace: apps}
      spec:
        chart:
          spec:
            chart: media
            version: 1.0.0
            sourceRef: {kind: HelmRepository, name: r}
        values:
          controllers:
            a:
              type: daemonset
              pod:
                nodeSelector:
                  coral: "true"
  expect:
    exit: 0
    findings:
      - {rule: unschedulable, severity: warning}

flux-ks-path-typo:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./apps
        sourceRef: {kind: GitRepository, name: flux-system}
    apps/kustomization.yaml: |
      resources: [release.yaml]
    apps/release.yaml: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: app, namespace: apps}
      spec:
        chart:
          spec:
            chart: ./charts/app
            sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
        values:
          nodeSelector:
            disk: nvme
  head:
    flux/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        path: ./aps
        sourceRef: {kind: GitRepository, name: flux-system}
  expect:
    exit: 1
    findings:
      - rule: render-failed
        at: [flux/apps.yaml, aps]

cnpg-replicas:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
  head:
    charts/app/templates/db.yaml: |
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {name: db}
      spec:
        instances: 5
        affinity:
          topologyKey: kubernetes.io/hostname
          podAntiAffinityType: required
          nodeSelector: {{ toJson .Values.nodeSelector }}
  expect:
    exit: 0
    findings:
      - {rule: replicas-dont-fit}

unschedulable-second-cluster-line:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    charts/app/values-homelab.yaml: |
      nodeSelector: {disk: hdd}
    charts/app/values-staging.yaml: |
      nodeSelector: {disk: ssd}
  head:
    charts/app/values-staging.yaml: |
      nodeSelector: {disk: hdd}
  expect:
    exit: 1
    findings:
      - rule: unschedulable
        at: [charts/app/values-staging.yaml, hdd]

toleration-removed:
  base:
    .placement.yaml: |
      clusters:
        staging: {nodes: clusters/staging.yaml}
    charts/app/values-staging.yaml: |
      nodeSelector: {code14.nl/pool: batch}
      tolerations: [{key: dedicated, value: batch}]
  head:
    charts/app/values-staging.yaml: |
      nodeSelector: {code14.nl/pool: batch}
      tolerations: [{key: dedicated, value: bacth}]
  expect:
    exit: 1
    findings:
      - rule: unschedulable
        at: [charts/app/values-staging.yaml, bacth]

output-not-yaml-line:
  head:
    charts/app/values.yaml: |
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector: {{ toYaml .Values.nodeSelector }}
  expect:
    exit: 1
    findings:
      - rule: render-failed
        at: [charts/app/templates/web.yaml, toYaml]

constant-bare-helper:
  head:
    charts/app/templates/_h.tpl: |
      {{- define "pin" -}}
      disk: ssd
      {{- end -}}
    charts/app/templates/p.yaml: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: worker
      spec:
        containers:
          - name: c
            image: "worker:1"
        nodeSelector:
          {{- include "pin" . | nindent 4 }}
  expect:
    exit: 1
    findings:
      - rule: hardcoded
        at: [charts/app/templates/_h.tpl, disk]
        patch_resolves: true
      - {rule: home-only}

constant-values-is-empty-map:
  base:
    charts/app/values.yaml: |
      {}
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
  head:
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            nodeSelector:
              disk: ssd
  expect:
    exit: 1
    findings:
      - rule: hardcoded
        at: [charts/app/templates/web.yaml, disk]
        patch_resolves: true
      - {rule: home-only}

preset-smallest-fix:
  base:
    charts/app/templates/web.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: c
                image: "web:1"
            {{- with .Values.nodeSelector }}
            nodeSelector:
              {{- toYaml . | nindent 8 }}
            {{- end }}
            {{- if .Values.affinity }}
            affinity: {{- toYaml .Values.affinity | nindent 8 }}
            {{- else if eq .Values.preset.type "hard" }}
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions:
                        - {key: {{ .Values.preset.key }}, operator: Exists}
            {{- end }}
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      affinity: {}
      preset:
        type: hard
        key: disk
  expect:
    exit: 0
    findings:
      - rule: home-only
        fix_clears: {text: nodeAffinity}

ci-file-shares-a-word-with-the-selector:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    charts/app/ci/on-values.yaml: |
      worker: {enabled: true, name: worker}
    charts/app/values.yaml: |
      worker: {enabled: false}
      nodeSelector: {}
    charts/app/templates/web.yaml: |
      {{- if .Values.worker.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- end }}
  head:
    charts/app/values.yaml: |
      worker: {enabled: false}
      nodeSelector: {node.webgrip.io/pool: worker}
  expect:
    exit: 1
    findings:
      - rule: home-only
        severity: error
        clusters: [staging]

overlay-bound-to-no-cluster:
  base:
    .placement.yaml: |
      clusters:
        homelab: {nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    deploy/kustomization.yaml: |
      resources: [pod.yaml]
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: a, image: a}]
  head:
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {disk: none}
  expect: {exit: 0, skipped: some}

bare-cluster-added-beside-the-sole-one:
  base:
    .placement.yaml: |
      clusters:
        lab: {nodes: clusters/homelab.yaml}
    deploy/kustomization.yaml: |
      resources: [pod.yaml]
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {disk: none}
  head:
    .placement.yaml: |
      clusters:
        lab: {nodes: clusters/homelab.yaml}
        other: {}
  expect:
    exit: 0
    findings:
      - {rule: unschedulable, status: existing}

values-file-no-longer-stands-alone:
  base:
    charts/app/templates/c.yaml: |
      # {{ required "url is needed" .Values.url }}
    charts/app/ci/required-values.yaml: |
      url: x
    charts/app/values-staging.yaml: |
      url: x
  head:
    charts/app/values-staging.yaml: |
      replicas: 2
  expect:
    exit: 1
    findings:
      - rule: render-failed
        says: [values-staging.yaml]

bump-over-a-stale-vendored-copy:
  base:
    charts/app/Chart.yaml: |
      apiVersion: v2
      name: app
      version: 0.1.0
      dependencies: [{name: db, version: 1.0.0, repository: "https://charts.invalid"}]
    charts/app/charts/db/Chart.yaml: |
      apiVersion: v2
      name: db
      version: 1.0.0
  head:
    charts/app/Chart.yaml: |
      apiVersion: v2
      name: app
      version: 0.1.0
      dependencies: [{name: db, version: 2.0.0, repository: "https://charts.invalid"}]
  expect: {exit: 0, skipped: some}

namesake-in-another-namespace:
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
        staging: {nodes: clusters/staging.yaml}
    deploy/kustomization.yaml: |
      resources: [pod.yaml]
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api, namespace: b}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {disk: none}
  head:
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api, namespace: a}
      spec:
        containers: [{name: a, image: a}]
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: api, namespace: b}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {disk: none}
  expect: {exit: 0, changes: none}

inventory-that-only-the-server-has:
  base:
    .placement.yaml: |
      clusters:
        work: {inventory: office}
  head:
    charts/app/values.yaml: |
      replicas: 2
  expect: {exit: 0, skipped: some}

file-of-an-inventory-glob-deleted:
  base:
    .placement.yaml: |
      clusters:
        lab: {nodes: "n?.yaml"}
    n1.yaml: |
      nodes: [{name: a, labels: {disk: ssd}}]
    n2.yaml: |
      nodes: [{name: b, labels: {disk: hdd}}]
    charts/app/values-lab.yaml: |
      nodeSelector: {disk: ssd}
  head:
    n1.yaml: null
  expect:
    exit: 1
    findings:
      - {rule: unschedulable}

renamed-cluster-keeps-its-keep-off:
  base:
    .placement.yaml: |
      clusters:
        lab: {nodes: clusters/homelab.yaml, keep_off: {node-role.kubernetes.io/control-plane: ""}}
    deploy/kustomization.yaml: |
      resources: [pod.yaml]
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: a, image: a}]
        nodeSelector: {disk: ssd}
    charts/app/templates/web.yaml: null
    charts/app/values.yaml: ''
  head:
    .placement.yaml: |
      clusters:
        lab2: {nodes: clusters/homelab.yaml}
    deploy/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: a, image: a}]
  expect:
    exit: 0
    findings:
      - {rule: control-plane-exposure}

constant-that-only-a-duplicate-key-hides:
  head:
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        nodeSelector: {example.com/pool: worker}
        containers: [{name: cache, image: "cache:1"}]
        {{- with .Values.nodeSelector }}
        nodeSelector: {{ toJson . }}
        {{- end }}
  expect: {exit: 1, findings: [{rule: hardcoded, patch_resolves: true}, {rule: home-only}]}
