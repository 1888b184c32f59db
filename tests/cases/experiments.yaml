# Where constraints come from, beyond the plain cases, and values that only look broken.

global-default:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nglobal:\n  nodeSelector:\n    example.com/pool: worker\n"
    charts/app/charts/cache/Chart.yaml: &cache "apiVersion: v2\nname: cache\nversion: 0.1.0\n"
    charts/app/charts/cache/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector: {{ .Values.nodeSelector | default .Values.global.nodeSelector | toJson }}
  expect:
    exit: 0
    findings:
      - rule: home-only
        workload: Pod/cache
        at: [charts/app/values.yaml, example.com/pool]
        fix_clears: &clears {text: example.com/pool, keeps: "cache:1"}

list-of-workloads:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      workers:
        - name: small
          nodeSelector: {kubernetes.io/os: linux}
        - name: large
          nodeSelector:
            example.com/pool: worker
    charts/app/templates/workers.yaml: |
      {{- range .Values.workers }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: {{ .name }}}
      spec:
        containers: [{name: worker, image: "{{ .name }}:1"}]
        nodeSelector: {{ toJson .nodeSelector }}
      {{- end }}
  expect:
    exit: 0
    findings:
      - rule: home-only
        workload: Pod/large
        at: [charts/app/values.yaml, example.com/pool]
        fix_clears: {text: example.com/pool, keeps: "large:1"}

key-and-value-from-two-values:
  head:
    charts/app/values.yaml: "nodeSelector: {}\npool:\n  label: example.com/pool\n  name: worker\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          {{ .Values.pool.label }}: {{ .Values.pool.name | quote }}
  expect: {exit: 0, findings: [{rule: home-only, at: [charts/app/values.yaml, example.com/pool], fix_clears: *clears}]}

key-built-from-parts:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ndomain: example.com\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          {{ .Values.domain }}/pool: worker
  expect: {exit: 0, findings: [{rule: home-only, at: [charts/app/templates/pod.yaml, /pool]}]}

well-known-key-with-a-value:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nhost: nuc-1\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          kubernetes.io/hostname: {{ .Values.host }}
  expect: {exit: 0, findings: [{rule: home-only, at: [charts/app/values.yaml, nuc-1], says: [host]}]}

well-known-key-with-a-fallback:
  head:
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          kubernetes.io/hostname: {{ .Values.host | default "nuc-1" }}
  expect: {exit: 0, findings: [{rule: home-only, at: [charts/app/templates/pod.yaml, nuc-1]}]}

constant-in-the-else-branch:
  head:
    charts/app/templates/_pod.tpl: |
      {{- define "app.placement" -}}
      nodeSelector:
      {{- if .component.nodeSelector }}
        {{- toYaml .component.nodeSelector | nindent 2 }}
      {{- else }}
        example.com/pool: worker
      {{- end }}
      {{- end }}
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  nodeSelector: {}\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- include "app.placement" (dict "component" .Values.cache "root" $) | nindent 2 }}
  expect: {exit: 0, findings: [{rule: home-only, at: [charts/app/templates/_pod.tpl, example.com/pool], fix_clears: *clears}]}

two-private-keys-get-one-override:
  head: {charts/app/values.yaml: "nodeSelector:\n  example.com/pool: worker\n  example.com/rack: attic\n"}
  expect:
    exit: 0
    findings:
      - {rule: home-only, fix_clears: {text: example.com/}}
      - {rule: home-only, fix_clears: {text: example.com/}}

one-expression-of-an-affinity:
  head:
    charts/app/values.yaml: |
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/arch
                    operator: In
                    values: [amd64]
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - nuc-1
  expect:
    exit: 0
    findings: [{rule: home-only, at: [charts/app/values.yaml, nuc-1], fix_clears: {text: nuc-1, keeps: amd64}}]

default-behind-an-anchor:
  head: {charts/app/values.yaml: "x-pool: &pool\n  example.com/pool: worker\nnodeSelector: *pool\n"}
  expect:
    exit: 0
    findings: [{rule: home-only, at: [charts/app/values.yaml, example.com/pool], fix_clears: {text: example.com/pool}}]

constant-in-a-loop-gets-a-patch:
  head:
    charts/app/values.yaml: "# Teams.\r\nteams: [red, blue]\r\nnodeSelector: {}\r\n"
    charts/app/values.schema.json: |
      {
        "type": "object",
        "additionalProperties": false,
        "properties": {
          "teams": {"type": "array"},
          "affinity": {"type": "object"},
          "nodeSelector": {"type": "object"},
          "tolerations": {"type": "array"}
        }
      }
    charts/app/templates/teams.yaml: |
      {{- range .Values.teams }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: team-{{ . }}}
      spec:
        containers: [{name: team, image: "team:1"}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect:
    exit: 1
    may: [hardcoded, home-only]
    findings: [{rule: hardcoded, patch_resolves: true, patch_keeps: [charts/app/values.yaml, "# Teams.\r\n"]}]

constant-affinity-gets-a-patch:
  head:
    charts/app/templates/_pod.tpl: |
      {{- define "app.affinity" -}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: example.com/pool
                operator: Exists
      {{- end }}
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- include "app.affinity" (dict "root" .) | nindent 2 }}
  expect: &patched {exit: 1, findings: [{rule: hardcoded, patch_resolves: true}, {rule: home-only}]}

constant-in-a-helper-without-context-gets-a-patch:
  head:
    charts/app/templates/pod.yaml: |
      {{- with .Values.cache | default (dict "image" "cache:1") }}
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: {{ .image }}}]
        nodeName: nuc-1
      {{- end }}
  expect: *patched

constant-beside-a-hook-gets-a-patch:
  head:
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          example.com/pool: worker
          {{- with .Values.nodeSelector }}
          {{- toYaml . | nindent 4 }}
          {{- end }}
  expect: *patched

constant-key-gets-a-patch:
  head:
    charts/app/values.yaml: "nodeSelector: {}\npool: worker\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          example.com/pool: {{ .Values.pool | quote }}
  expect: *patched

constant-merged-over-a-value:
  head:
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector: {{ merge (dict "example.com/pool" "worker") .Values.nodeSelector | toJson }}
  expect: *patched

constant-behind-a-switch-gets-a-patch:
  head:
    charts/app/values.yaml: "cache:\n  # Off by default.\n  enabled: false\n\nnodeSelector: {}\n"
    charts/app/templates/pod.yaml: |
      {{- if .Values.cache.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector:
          example.com/pool: worker
      {{- end }}
  expect:
    exit: 1
    findings:
      - {rule: hardcoded, says: [cache.enabled=true], patch_resolves: true}
      - {rule: home-only}

behind-a-mode:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nmode: plain\nagent: {enabled: false, disabled: true}\n"
    charts/app/templates/pod.yaml: |
      {{- if and (eq .Values.mode "agent") (or .Values.agent.enabled .Values.all) (not .Values.agent.disabled) }}
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: &hidden {exit: 1, findings: [{rule: hardcoded, workload: Pod/agent}, {rule: home-only, workload: Pod/agent}]}

behind-a-helper:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nagent: {install: false}\n"
    charts/app/templates/_agent.tpl: |
      {{- define "app.agentWanted" -}}
      {{- if .Values.agent.install -}}true{{- end -}}
      {{- end }}
    charts/app/templates/pod.yaml: |
      {{- if eq (include "app.agentWanted" .) "true" }}
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: *hidden

behind-a-switch-with-a-required-value:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nagent: {enabled: false, url: \"\"}\n"
    charts/app/templates/pod.yaml: |
      {{- if .Values.agent.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1", args: [{{ required "a url is needed" .Values.agent.url | quote }}]}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: *hidden

behind-an-empty-list:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nteams: []\n"
    charts/app/templates/pod.yaml: |
      {{- range .Values.teams }}
      ---
      apiVersion: v1
      kind: Pod
      metadata: {name: "agent-{{ .name }}"}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: {exit: 1, findings: [{rule: hardcoded, says: [teams]}, {rule: home-only}]}

behind-a-subchart-condition:
  head:
    charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\ndependencies:\n  - {name: cache, version: 0.1.0, condition: cache.enabled}\n"
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  enabled: false\n  tolerations: []\n"
    charts/app/charts/cache/Chart.yaml: *cache
    charts/app/charts/cache/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        nodeSelector: {example.com/pool: worker}
        tolerations: {{ toJson .Values.tolerations }}
  expect: *hidden

one-switch-fails-the-render:
  head:
    charts/app/values.yaml: "nodeSelector: {}\nagent: {enabled: false}\nlegacy: {enabled: false}\n"
    charts/app/templates/legacy.yaml: |
      {{- if .Values.legacy.enabled }}
      {{- fail "no longer supported" }}
      apiVersion: v1
      kind: Pod
      metadata: {name: legacy}
      spec:
        containers: [{name: legacy, image: "legacy:1"}]
      {{- end }}
    charts/app/templates/pod.yaml: |
      {{- if .Values.agent.enabled }}
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: *hidden

behind-an-api-check:
  head:
    charts/app/templates/pod.yaml: |
      {{- if .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}
      apiVersion: keda.sh/v1alpha1
      kind: ScaledJob
      metadata: {name: agent}
      spec:
        jobTargetRef:
          template:
            spec:
              containers: [{name: agent, image: "agent:1"}]
              nodeSelector: {example.com/pool: worker}
      {{- end }}
  expect: {exit: 1, findings: [{rule: hardcoded, workload: ScaledJob/agent}, {rule: home-only}]}

guard-tests-one-value-and-prints-another:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- if .Values.cache.tolerations }}
        tolerations: {{ toJson .Values.tolerations }}
        {{- end }}
  expect: &ignored {exit: 0, findings: [{rule: ignored-value, says: [cache.tolerations]}]}

guard-tests-another-value:
  about: The value is printed only when an unrelated placement value is set too.
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  affinity: {}\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- if .Values.cache.affinity }}
        affinity: {{ toJson .Values.cache.affinity }}
        tolerations: {{ toJson .Values.cache.tolerations }}
        {{- end }}
  expect: *ignored

values-inside-with:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- with .Values.cache.tolerations }}
        tolerations: {{ toJson .Values.cache.tolerations }}
        {{- end }}
  expect: *ignored

printed-without-to-yaml:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- if .Values.cache.tolerations }}
        tolerations: {{ .Values.cache.tolerations }}
        {{- end }}
  expect: *ignored

whole-context-dumped:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  affinity: {}\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- if .Values.cache.affinity }}
        affinity:
          {{- toYaml . | nindent 4 }}
        {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [cache.affinity]}]}

misspelt-key-in-the-template:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        {{- with .Values.cache.tolerations }}
        toleration: {{ toJson . }}
        {{- end }}
  expect: *ignored

wrong-depth-in-a-custom-resource:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/job.yaml: |
      apiVersion: keda.sh/v1alpha1
      kind: ScaledJob
      metadata: {name: cache}
      spec:
        jobTargetRef:
          template:
            spec:
              containers:
                - name: cache
                  image: "cache:1"
                  {{- with .Values.cache.tolerations }}
                  tolerations: {{ toJson . }}
                  {{- end }}
  expect: *ignored

list-breaks-after-a-literal-entry:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  tolerations: []\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        tolerations:
        - operator: Exists
        {{- with .Values.cache.tolerations }}
        {{- toYaml . | nindent 4 }}
        {{- end }}
  expect: *ignored

breaks-what-follows-in-another-mode:
  head:
    charts/app/values.yaml: "nodeSelector: {}\ncache:\n  persistent: true\n  nodeSelector: {}\n"
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        volumes:
          - {name: config, emptyDir: {}}
        {{- with .Values.cache.nodeSelector }}
        nodeSelector:
          {{- toYaml . | nindent 4 }}
        {{- end }}
        {{- if not .Values.cache.persistent }}
          - {name: data, emptyDir: {}}
        {{- end }}
  expect: {exit: 0, findings: [{rule: ignored-value, says: [cache.nodeSelector, cache.persistent=false]}]}

set-at-the-wrong-path:
  head: {charts/app/values-staging.yaml: "web:\n  nodeSelector:\n    example.com/pool: worker\n"}
  expect:
    exit: 0
    findings: [{rule: ignored-value, at: [charts/app/values-staging.yaml, nodeSelector], says: [web.nodeSelector]}]

misspelling-gets-a-patch:
  head: {charts/app/values-staging.yaml: "# Staging.\ntoleration:\n  - {key: dedicated, operator: Exists}\n"}
  expect:
    exit: 0
    findings: [{rule: ignored-value, patch_resolves: true, patch_keeps: [charts/app/values-staging.yaml, "# Staging."]}]

values-that-only-look-unread:
  head:
    charts/app/values.yaml: |
      nodeSelector: {}
      service: {sessionAffinity: None}
      configureDefaultAffinity: true
      podAntiAffinity: soft
      topologySpreadConstraints: {cache: []}
      defaults:
        tolerations: []
      cache:
        tolerations: []
        affinity: ""
        nodeSelector: {}
      runner:
        nodeSelector: {}
        config: |
          selector: {{ toJson .Values.runner.nodeSelector }}
    charts/app/values.schema.json: |
      {"properties": {"cache": {"properties": {"nodeSelector": {"type": "object", "propertyNames": {"pattern": "/"}}}}}}
    charts/app/templates/pod.yaml: |
      {{- $own := index .Values "cache" }}
      apiVersion: v1
      kind: Pod
      metadata: {name: cache, labels: {apart: "{{ eq .Values.podAntiAffinity `hard` }}"}}
      spec:
        containers: [{name: cache, image: "cache:1", args: [{{ tpl .Values.runner.config . | sha256sum }}]}]
        tolerations: {{ $own.tolerations | default .Values.defaults.tolerations | toJson }}
        topologySpreadConstraints: {{ toJson .Values.topologySpreadConstraints.cache }}
        nodeSelector: {{ get $own "nodeSelector" | toJson }}
        {{- with $own.affinity }}
        affinity: {{ tpl . $ | nindent 4 }}
        {{- end }}
  expect: {exit: 0}

value-of-a-missing-dependency:
  head:
    charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\ndependencies:\n  - {name: redis, version: 1.0.0, repository: \"https://charts.invalid\"}\n"
    charts/app/values.yaml: "nodeSelector: {example.com/pool: worker}\nredis:\n  master:\n    tolerations: []\n"
    charts/app/templates/config.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: {{ include "redis.fullname" . }}
        labels: {{- include "redis.labels" . | nindent 4 }}
      data:
        port: {{ .Values.redis.service.ports.redis | quote }}
  expect: {exit: 0, skipped: some, findings: [{rule: home-only}]}

failure-for-want-of-a-dependency:
  about: The chart may well render with its dependency, so the failure is a gap and not a finding.
  head:
    charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\ndependencies:\n  - {name: redis, version: 1.0.0, repository: \"https://charts.invalid\"}\n"
    charts/app/templates/config.yaml: "# {{ .Values.redis.host | upper }}\n"
  expect: {exit: 0, skipped: some}

hook-that-no-value-reaches:
  head:
    charts/app/templates/hook.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: migrate}
      spec:
        containers: [{name: migrate, image: "web:1"}]
  expect: {exit: 0, changes: none, findings: [{rule: ignored-value, severity: note, workload: Pod/migrate}]}

parent-adds-a-key-to-a-subchart-default:
  base:
    charts/app/charts/cache/Chart.yaml: *cache
    charts/app/charts/cache/values.yaml: "nodeSelector:\n  example.com/pool: worker\n"
    charts/app/charts/cache/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers: [{name: cache, image: "cache:1"}]
        nodeSelector: {{ toJson .Values.nodeSelector }}
  head: {charts/app/values.yaml: "nodeSelector: {}\ncache:\n  nodeSelector: {kubernetes.io/os: linux}\n"}
  expect: {exit: 0, findings: [{rule: empty-override, says: [Helm 3, Helm 4], at: [charts/app/values.yaml, kubernetes.io/os]}]}

flow-map-gets-its-null:
  base: {charts/app/values.yaml: "nodeSelector:\n  example.com/pool: worker\n"}
  head: {charts/app/values-staging.yaml: "nodeSelector: {other.com/pool: worker}  # Staging.\n"}
  expect:
    exit: 0
    findings: [{rule: empty-override, patch_resolves: true, patch_keeps: [charts/app/values-staging.yaml, "# Staging."]}]

nested-local-dependencies:
  base:
    charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\ndependencies:\n  - {name: middle, version: \"*\", repository: \"file://../../lib/middle\"}\n"
    lib/middle/Chart.yaml: "apiVersion: v2\nname: middle\ntype: library\nversion: 0.1.0\ndependencies:\n  - {name: inner, version: 9.9.9, repository: \"file://../inner\"}\n"
    lib/middle/templates/_middle.tpl: '{{- define "middle.pod" }}{{ include "inner.pod" . }}{{ end }}'
    lib/inner/Chart.yaml: "apiVersion: v2\nname: inner\ntype: library\nversion: 0.2.0\n"
    lib/inner/templates/_inner.tpl: '{{- define "inner.pod" }}priorityClassName: low{{ end }}'
    charts/app/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: agent}
      spec:
        containers: [{name: agent, image: "agent:1"}]
        {{- include "middle.pod" . | nindent 2 }}
  head:
    lib/inner/templates/_inner.tpl: '{{- define "inner.pod" }}nodeName: nuc-1{{ end }}'
  expect: {exit: 1, skipped: none, findings: [{rule: hardcoded, at: [lib/inner/templates/_inner.tpl, nuc-1]}, {rule: home-only}]}

old-kubernetes-only:
  base: {charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\nkubeVersion: \">=1.19.0-0 <1.25.0-0\"\n"}
  head: &private {charts/app/values.yaml: "nodeSelector:\n  example.com/pool: worker\n"}
  expect: &warned {exit: 0, skipped: none, findings: [{rule: home-only}]}

future-kubernetes-only:
  base: {charts/app/Chart.yaml: "apiVersion: v2\nname: app\nversion: 0.1.0\nkubeVersion: \">1.40\"\n"}
  head: *private
  expect: *warned

head-drops-the-chart-from-the-config:
  base: {.placement.yaml: "charts: [{path: charts/*}]\n"}
  head:
    <<: *private
    .placement.yaml: "charts: []\n"
  expect: *warned

head-declares-the-chart-unportable:
  head:
    <<: *private
    .placement.yaml: "charts: [{path: charts/app, portable: false}]\n"
  expect: *warned

chart-that-stays-home:
  base: {.placement.yaml: "charts: [{path: charts/app, portable: false}]\n"}
  head: *private
  expect: {exit: 0, changes: some}

head-drops-a-cluster:
  base: {.placement.yaml: "clusters:\n  staging: {nodes: clusters/staging.yaml}\n"}
  head:
    .placement.yaml: ""
    charts/app/values.yaml: "nodeSelector: {kubernetes.io/arch: arm64}\n"
  expect: {exit: 1, findings: [{rule: unschedulable, clusters: [staging]}]}

config-added-after-the-branch-was-cut:
  base: {.placement.yaml: null, clusters/staging.yaml: null}
  meanwhile:
    .placement.yaml: "clusters:\n  staging: {nodes: staging.yaml}\n"
    staging.yaml: "apiVersion: v1\nkind: Node\nmetadata: {name: stg-1, labels: {kubernetes.io/arch: amd64}}\n"
  head: {charts/app/values.yaml: "nodeSelector: {kubernetes.io/arch: arm64}\n"}
  expect: {exit: 1, findings: [{rule: unschedulable, clusters: [staging]}]}

named-variant-fails:
  head: {.placement.yaml: "charts:\n  - path: charts/app\n    values: [{files: [gone.yaml]}]\n"}
  expect: {exit: 1, findings: [{rule: render-failed, says: [gone.yaml]}]}

inline-values-for-a-cluster:
  base: {.placement.yaml: "clusters:\n  staging: {nodes: clusters/staging.yaml}\n"}
  head:
    .placement.yaml: |
      clusters:
        staging: {nodes: clusters/staging.yaml}
      charts:
        - path: charts/app
          values:
            - {cluster: staging, set: {nodeSelector: {code14.nl/pool: gpu}}}
  expect: {exit: 1, findings: [{rule: unschedulable, at: [.placement.yaml, gpu]}]}

ci-file-is-not-judged-against-clusters:
  base: {.placement.yaml: "clusters:\n  staging: {nodes: clusters/staging.yaml}\n"}
  head: {charts/app/ci/pinned-values.yaml: "replicas: 9\nnodeSelector: {example.com/pool: ci}\n"}
  expect: {exit: 0}

selector-moves-into-an-equal-affinity:
  base: {charts/app/values.yaml: "nodeSelector: {kubernetes.io/os: linux}\n"}
  head:
    charts/app/values.yaml: |
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
  expect: {exit: 0, changes: none}

values-file-that-is-not-yaml:
  head: {charts/app/values.yaml: "nodeSelector:\n  a: b\n c: d\n"}
  expect: {exit: 1, findings: [{rule: render-failed, at: [charts/app/values.yaml, "c: d"]}]}

secret-in-an-error:
  head:
    charts/app/values.yaml: "nodeSelector: {}\npassword: hunter2-marker\n"
    charts/app/templates/guard.yaml: '{{ fail (printf "bad password %s" .Values.password) }}'
  expect: {exit: 1, never: [hunter2-marker], findings: [{rule: render-failed, says: [bad password]}]}
