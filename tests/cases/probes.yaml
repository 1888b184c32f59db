# Stand-ins, fillers and probes: what the bot makes up raises nothing, and what it tries is found wherever it stands.

library-that-indents-its-own-selector:
  head:
    charts/shop/Chart.yaml: &needs-kit |
      apiVersion: v2
      name: shop
      version: 0.1.0
      dependencies:
        - {name: kit, version: 1.0.0, repository: "oci://registry.example.com/charts"}
    charts/shop/templates/shop.yaml: |
      {{- include "kit.validate" . }}
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop}
      spec:
        selector:
          {{- include "kit.selector" . }}
        template:
          metadata:
            {{- include "kit.metadata" . | nindent 6 }}
          spec:
            containers:
              - name: shop
                env:
                  - {name: A, value: b}
                  {{- include "kit.env" . | nindent 12 }}
            nodeSelector: {example.com/pool: worker}
            topologySpreadConstraints:
              - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: shop}}}
  expect: {exit: 1, skipped: some, may: [home-only], findings: [{rule: hardcoded}]}

library-that-prints-the-selector-key:
  head:
    charts/shop/Chart.yaml: *needs-kit
    charts/shop/templates/shop.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: shop}
      spec:
        {{- include "kit.deploymentSpec" . | nindent 2 }}
        template:
          spec:
            containers: [{name: shop, image: "shop:1"}]
  expect: {exit: 0, skipped: some}

missing-library-may-print-the-affinity:
  head:
    charts/shop/Chart.yaml: *needs-kit
    charts/shop/values.yaml: "affinity: {}\n"
    charts/shop/templates/shop.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: shop}
      spec:
        containers: [{name: shop, image: "shop:1"}]
        {{- include "kit.scheduling" . | nindent 2 }}
  expect: {exit: 0, skipped: some}

missing-library-prints-only-labels:
  head:
    charts/shop/Chart.yaml: *needs-kit
    charts/shop/values.yaml: "affinity: {}\n"
    charts/shop/templates/shop.yaml: |
      apiVersion: v1
      kind: Pod
      metadata:
        name: {{ include "kit.title" . }}
        labels:
          {{- include "kit.standard" . | nindent 4 }}
      spec:
        containers: [{name: shop, image: "shop:1"}]
  expect: {exit: 0, findings: [{rule: ignored-value, says: [affinity]}]}

library-of-the-repository-stands-in:
  base:
    charts/kit/Chart.yaml: "apiVersion: v2\nname: kit\nversion: 1.2.0\ntype: library\n"
    charts/kit/templates/_pod.tpl: |
      {{- define "kit.pod" -}}
      apiVersion: v1
      kind: Pod
      metadata: {name: shop}
      spec:
        containers: [{name: shop, image: "shop:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- end }}
  head:
    charts/shop/Chart.yaml: *needs-kit
    charts/shop/values.yaml: "nodeSelector: {example.com/pool: worker}\n"
    charts/shop/templates/shop.yaml: '{{ include "kit.pod" . }}'
  expect: {exit: 0, skipped: some, findings: [{rule: home-only, workload: Pod/shop}]}

required-pool-is-unknown:
  base:
    .placement.yaml: "clusters:\n  staging: {nodes: clusters/staging.yaml}\n"
  head:
    charts/job/Chart.yaml: &job "apiVersion: v2\nname: job\nversion: 0.1.0\n"
    charts/job/values.yaml: "tolerations: []\nmode: ''\n"
    charts/job/templates/pod.yaml: |
      {{- if not (has .Values.mode (list "fast" "safe")) }}{{ fail (printf "%q is no known mode" .Values.mode) }}{{ end }}
      apiVersion: v1
      kind: Pod
      metadata: {name: job}
      spec:
        containers: [{name: job, image: "{{ .Values.image.name }}"}]
        nodeSelector: {kubernetes.io/hostname: {{ required "name the node" .Values.node }}}
  expect: {exit: 0, skipped: some, findings: [{rule: ignored-value, says: [tolerations]}], never: [hostname=]}

schema-demands-values:
  head:
    charts/job/Chart.yaml: *job
    charts/job/values.yaml: "url: ''\ntargets: []\naffinity: {}\n"
    charts/job/values.schema.json: |
      {"required": ["database"], "$defs": {"target": {"type": "object", "required": ["host"]}}, "properties": {
        "url": {"type": "string", "pattern": "^https://"},
        "targets": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/target"}},
        "database": {"type": "object", "required": ["kind"], "properties": {"kind": {"enum": ["pg", "my"]}}}}}
    charts/job/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: job}
      spec:
        containers: [{name: job, image: "job:1"}]
  expect: {exit: 0, findings: [{rule: ignored-value, says: [affinity]}]}

filled-chart-that-head-cannot-fill:
  about: Base rendered only with made-up values, so a new demand that cannot be worked out is no failure of the chart.
  base:
    charts/job/Chart.yaml: *job
    charts/job/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: {{ required "give a name" .Values.name }}}
      spec:
        containers: [{name: job, image: "job:1"}]
  head:
    charts/job/templates/check.yaml: '{{ if not (regexMatch "^[0-9]+$" (toString .Values.name)) }}{{ fail "use digits" }}{{ end }}'
  expect: {exit: 0, skipped: some}

value-in-an-entry-of-an-empty-list:
  head:
    charts/app/values.yaml: "nodeSelector: {}\njobs: []\n"
    charts/app/templates/jobs.yaml: |
      {{- range .Values.jobs }}
      ---
      apiVersion: batch/v1
      kind: Job
      metadata: {name: {{ .name }}}
      spec:
        template:
          spec:
            containers: [{name: job, image: "{{ .image.repository }}"}]
          {{- with .tolerations }}
          tolerations: {{ toJson . }}
          {{- end }}
      {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: ["jobs[0].tolerations"]}]}

value-in-an-entry-of-an-empty-map:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nworkers: {}\n"
    charts/app/templates/workers.yaml: |
      {{- range $name, $worker := .Values.workers }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: {{ $name }}}
      spec:
        containers: [{name: worker, image: "worker:1"}]
        {{- if $worker.nodeSelector }}
        nodeSelector: {{ $worker.nodeSelector }}
        {{- end }}
      {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [workers.NAME.nodeSelector]}], never: [placement-unknown]}

value-that-wakes-an-empty-section:
  about: Any entry in `sidecar` fails the render for want of an image, so that says nothing of its tolerations.
  head:
    charts/app/values.yaml: "nodeSelector: {}\nsidecar: {}\n"
    charts/app/templates/sidecar.yaml: |
      {{- if .Values.sidecar }}
      apiVersion: v1
      kind: Pod
      metadata: {name: sidecar}
      spec:
        containers: [{name: sidecar, image: "{{ .Values.sidecar.image.repository }}"}]
        tolerations: {{ toJson .Values.sidecar.tolerations }}
      {{- end }}
  expect: {exit: 0}

selector-loses-its-quotes:
  head:
    charts/app/values.yaml: "nodeSelector: {}\napi: {nodeSelector: {}}\n"
    charts/app/templates/api.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: api, image: "api:1"}]
        nodeSelector:
          {{- range $key, $value := .Values.api.nodeSelector }}
          {{ $key }}: {{ $value }}
          {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [api.nodeSelector, boolean]}]}

priority-class-handed-to-the-program:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nrunners: {priorityClassName: ''}\n"
    charts/app/templates/api.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: api, image: "api:1", env: [{name: CLASS, value: "{{ .Values.runners.priorityClassName }}"}]}]
  expect: {exit: 0}

switch-of-its-own-is-no-unrelated-condition:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nha: {enabled: false}\napi: {affinity: {}}\n"
    charts/app/templates/api.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: api, image: "api:1"}]
        {{- if .Values.ha.enabled }}
        affinity: {{ toJson .Values.api.affinity }}
        {{- end }}
  expect: {exit: 0}

subchart-in-the-folder-hides-its-class:
  head:
    charts/app/charts/db/Chart.yaml: "apiVersion: v2\nname: db\nversion: 0.1.0\n"
    charts/app/charts/db/values.yaml: "global: {nodeSelector: {}}\npriorityClassName: ''\ninitContainers: []\n"
    charts/app/charts/db/templates/db.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers: [{name: db, image: "db:1"}]
        nodeSelector: {{ toJson .Values.global.nodeSelector }}
        {{- if gt (len .Values.initContainers) 0 }}
        priorityClassName: {{ .Values.priorityClassName }}
        initContainers: {{ toJson .Values.initContainers }}
        {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [db.priorityClassName, db.initContainers]}]}

fallback-in-the-same-action-is-no-constant:
  head:
    charts/app/values.yaml: "nodeSelector: {}\napi: {label: ''}\n"
    charts/app/templates/api.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: api, image: "api:1"}]
        nodeSelector:
          {{ .Values.api.label | default "example.com/pool" }}: worker
  expect: {exit: 0, may: [home-only]}

empty-field-behind-a-switch-is-for-the-user:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ngpu: {enabled: false, runtime: ''}\n"
    charts/app/templates/gpu.yaml: |
      {{- if .Values.gpu.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: gpu}
      spec:
        containers: [{name: gpu, image: "gpu:1"}]
        runtimeClassName: {{ quote .Values.gpu.runtime }}
      {{- end }}
  expect: {exit: 0}

stranded-in-another-way-is-not-resolved:
  base:
    .placement.yaml: "clusters:\n  staging: {nodes: clusters/staging.yaml}\n"
    charts/app/values-staging.yaml: "nodeSelector: {disk: nvme}\n"
  head:
    charts/app/values-staging.yaml: "nodeSelector: {disk: ssd}\nreplicas: 9\naffinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}\n"
  expect: {exit: 0, findings: [{rule: replicas-dont-fit}], never: ['"status": "resolved"']}

users-anti-affinity-for-another-app:
  head:
    charts/app/values-staging.yaml: |
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: database}}}
  expect: {exit: 0, changes: some}

literal-version-in-a-selector-is-stable:
  head:
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector: {matchLabels: {version: "0.1.0"}}
        template:
          metadata: {labels: {version: "0.1.0"}}
          spec:
            containers: [{name: api, image: "api:1"}]
  expect: {exit: 0}

common-word-as-a-key-of-a-ci-file:
  about: Marking each `name` of the templates breaks them. The key is the ci/ file's all the same.
  head:
    charts/app/ci/pinned-values.yaml: "nodeSelector:\n  name: production\n"
    charts/app/values.yaml: "nodeSelector: {}\nowner:\n  name: shop\n"
    charts/app/templates/_check.tpl: '{{ define "owner" }}{{ required "no owner" (index .Values.owner "name") }}{{ end }}'
    charts/app/templates/config.yaml: '{{ $_ := include "owner" . }}'
  expect: {exit: 0}

affinity-in-an-operators-own-shape:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ndatabase: {affinity: {}}\n"
    charts/app/templates/database.yaml: |
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {name: database}
      spec:
        instances: 1
        affinity: {{ toJson .Values.database.affinity }}
  expect: {exit: 0}

workload-whose-name-starts-another:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncaches: {cache: {}, cache-l2: {affinity: {}}}\n"
    charts/app/templates/caches.yaml: |
      {{- range $name, $cache := .Values.caches }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: {{ $name }}}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- if eq $name "cache-l2" }}
        affinity: {{ toJson $cache.affinity }}
        {{- end }}
      {{- end }}
  expect: {exit: 0}

selector-in-a-shape-of-the-charts-own:
  head:
    charts/app/values.yaml: "nodeSelector: {}\napi: {nodeSelector: {}}\npuller: {affinity: ''}\n"
    charts/app/templates/api.yaml: |
      apiVersion: example.com/v1
      kind: Gateway
      metadata: {name: api}
      spec:
        {{- with .Values.api.nodeSelector }}
        nodeSelector:
          {{ .key }}: {{ quote .value }}
        {{- end }}
        {{- with .Values.puller.affinity }}
        affinity: {{ . }}
        {{- end }}
  expect: {exit: 0}

mode-that-only-the-schema-knows:
  about: Another of the schema's settings drops the selector. Ours is refused, which proves no constant.
  head:
    charts/app/values.yaml: "nodeSelector: {}\npin: require\n"
    charts/app/values.schema.json: '{"properties": {"pin": {"enum": ["require", "ignore"]}}}'
    charts/app/templates/api.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: api}
      spec:
        containers: [{name: api, image: "api:1"}]
        {{- if eq .Values.pin "require" }}
        nodeSelector: {example.com/pool: worker}
        {{- end }}
  expect: {exit: 0, may: [home-only]}

probe-beside-a-made-up-label:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nworkers: []\ntopologySpreadConstraints: []\n"
    charts/app/templates/workers.yaml: |
      {{- range $worker := .Values.workers }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: {{ .name }}, labels: {worker: "{{ .name }}"} }
      spec:
        containers: [{name: worker, image: "worker:1"}]
        topologySpreadConstraints:
          {{- range $.Values.topologySpreadConstraints }}
          - {{ merge . (dict "labelSelector" (dict "matchLabels" (dict "worker" $worker.name))) | toJson }}
          {{- end }}
      {{- end }}
  expect: {exit: 0}

schema-wants-tolerations-as-texts:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      tolerations: []
    charts/app/values.schema.json: '{"properties":{"tolerations":{"type":"array","items":{"type":"string"}}}}'
  expect: {exit: 0, findings: [{rule: ignored-value, says: [tolerations]}]}

schema-allows-no-field-of-a-toleration:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      tolerations: []
    charts/app/values.schema.json: '{"properties":{"tolerations":{"type":"array","items":{"type":"object","additionalProperties":false}}}}'
  expect: {exit: 0, findings: [{rule: ignored-value, says: [tolerations]}]}

placement-in-an-unrelated-else:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      persistence: {enabled: true}
      api: {tolerations: []}
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers: [{name: a, image: 'a:1'}]
            {{- if .Values.persistence.enabled }}
            volumes: [{name: a, persistentVolumeClaim: {claimName: a}}]
            {{- else }}
            volumes: [{name: a, emptyDir: {}}]
            {{- with .Values.api.tolerations }}
            tolerations: {{ toJson . }}
            {{- end }}
            {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [api.tolerations]}]}

short-app-version-in-a-selector:
  head:
    charts/app/Chart.yaml: |
      apiVersion: v2
      name: app
      version: 0.1.0
      appVersion: '7'
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api, v: '{{ .Chart.AppVersion }}'}}
        template:
          metadata:
            labels: {app: api, v: '{{ .Chart.AppVersion }}'}
          spec:
            containers: [{name: a, image: 'a:1'}]
  expect: {exit: 0, findings: [{rule: unstable-selector}]}

value-repeats-the-key-of-a-constant:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      api: {nodeSelector: {}}
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers: [{name: a, image: 'a:1'}]
            nodeSelector: {kubernetes.io/os: linux}
            {{- with .Values.api.nodeSelector }}
            nodeSelector: {{ toJson . }}
            {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [api.nodeSelector]}]}

unread-value-behind-a-helper-that-copies-all:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      api: {}
      worker: {nodeSelector: {}}
    charts/app/templates/_h.tpl: '{{- define "v" -}}{{ toYaml .Values }}{{- end }}'
    charts/app/templates/api.yaml: |
      {{- $v := include "v" . | fromYaml }}
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers: [{name: a, image: 'a:1'}]
            nodeSelector: {{ toJson $v.api.nodeSelector }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [worker.nodeSelector]}]}

global-hidden-by-an-else-if:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      global: {tolerations: []}
      api: {tolerations: [{operator: Exists}]}
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers: [{name: a, image: 'a:1'}]
            {{- if .Values.api.tolerations }}
            tolerations: {{ toJson .Values.api.tolerations }}
            {{- else if .Values.global.tolerations }}
            tolerations: {{ toJson .Values.global.tolerations }}
            {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [global.tolerations]}]}

fallback-in-a-helper-is-no-constant:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      api: {}
    charts/app/templates/_h.tpl: |
      {{- define "sel" -}}
      a.io/b: c
      {{- end }}
    charts/app/templates/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        replicas: 2
        selector: {matchLabels: {app: api}}
        template:
          metadata:
            labels: {app: api}
          spec:
            containers: [{name: a, image: 'a:1'}]
            nodeSelector:
            {{- if .Values.api.placement }}
            {{- toYaml .Values.api.placement | nindent 8 }}
            {{- else }}
            {{- include "sel" . | nindent 8 }}
            {{- end }}
  expect: {exit: 0, may: [home-only]}

architecture-that-no-kubelet-sets:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [x86_64]}]}]}}}
  expect: {exit: 1, findings: [{rule: invalid-constraint, says: [x86_64]}]}

empty-map-does-not-clear-a-node-affinity:
  head:
    charts/app/values-staging.yaml: |
      affinity:
        nodeAffinity: {}
  base:
    charts/app/values.yaml: 'affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]}}}'
  expect: {exit: 0, findings: [{rule: empty-override, patch_resolves: true}]}
