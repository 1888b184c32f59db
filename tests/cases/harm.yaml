# Sources whose reviews passed, or failed, wrongly.

first-chart-resolves-bare-findings:
  about: Adding the first chart to a repository of bare manifests mends nothing in them, and changes no placement of theirs.
  base:
    charts/app/Chart.yaml: null
    charts/app/values.yaml: null
    charts/app/templates/web.yaml: null
    .placement.yaml: |
      clusters:
        home: {nodes: nodes.yaml}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
    apps/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
        nodeSelector: {disk: nvme}
  head:
    charts/new/Chart.yaml: |
      apiVersion: v2
      name: new
      version: 0.1.0
    charts/new/templates/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: new}
      spec:
        containers: [{name: web, image: web}]
  expect: {exit: 0, never: ['"resolved"']}

app-called-docs-under-paths:
  about: '`paths` says that the cluster runs this folder. An app that is called docs, attic or test is deployed, as a Nomad job there is.'
  base:
    .placement.yaml: |
      clusters:
        home: {nodes: nodes.yaml, paths: [apps]}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
    apps/docs/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
    apps/shop/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: shop}
      spec:
        containers: [{name: web, image: web}]
  head:
    apps/docs/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
        nodeSelector: {disk: nvme}
  expect: {exit: [0, 1], may: [unschedulable], never: ['"passed"']}

manifest-beside-a-node-pool:
  about: 'A file under `paths` with a NodePool, or `kind: Node` in a comment, still holds a workload.'
  base:
    .placement.yaml: |
      clusters:
        home: {nodes: nodes.yaml, paths: [apps]}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
    apps/shop.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: shop}
      spec:
        containers: [{name: web, image: web}]
  head:
    apps/web.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: web, image: web}]
        nodeSelector: {disk: nvme}
      ---
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: burst}
  expect: {exit: 1, findings: [{rule: unschedulable}]}

matrix-over-the-limit-names-no-limit:
  about: security.md promises a message that names the limit. 50 by 50 is over GENERATED_APPLICATIONS.
  base:
    .placement.yaml: |
      clusters:
        home: {nodes: nodes.yaml, paths: [apps]}
    nodes.yaml: |
      observed: true
      nodes: [{name: n1, labels: {disk: ssd}}]
  head:
    set.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      metadata: {name: set}
      spec:
        generators:
          - matrix:
              generators:
                - list: {elements: [{a: a0}, {a: a1}, {a: a2}, {a: a3}, {a: a4}, {a: a5}, {a: a6}, {a: a7}, {a: a8}, {a: a9}, {a: a10}, {a: a11}, {a: a12}, {a: a13}, {a: a14}, {a: a15}, {a: a16}, {a: a17}, {a: a18}, {a: a19}, {a: a20}, {a: a21}, {a: a22}, {a: a23}, {a: a24}, {a: a25}, {a: a26}, {a: a27}, {a: a28}, {a: a29}, {a: a30}, {a: a31}, {a: a32}, {a: a33}, {a: a34}, {a: a35}, {a: a36}, {a: a37}, {a: a38}, {a: a39}, {a: a40}, {a: a41}, {a: a42}, {a: a43}, {a: a44}, {a: a45}, {a: a46}, {a: a47}, {a: a48}, {a: a49}]}
                - list: {elements: [{b: b0}, {b: b1}, {b: b2}, {b: b3}, {b: b4}, {b: b5}, {b: b6}, {b: b7}, {b: b8}, {b: b9}, {b: b10}, {b: b11}, {b: b12}, {b: b13}, {b: b14}, {b: b15}, {b: b16}, {b: b17}, {b: b18}, {b: b19}, {b: b20}, {b: b21}, {b: b22}, {b: b23}, {b: b24}, {b: b25}, {b: b26}, {b: b27}, {b: b28}, {b: b29}, {b: b30}, {b: b31}, {b: b32}, {b: b33}, {b: b34}, {b: b35}, {b: b36}, {b: b37}, {b: b38}, {b: b39}, {b: b40}, {b: b41}, {b: b42}, {b: b43}, {b: b44}, {b: b45}, {b: b46}, {b: b47}, {b: b48}, {b: b49}]}
        template:
          metadata: {name: '{{a}}-{{b}}'}
          spec:
            destination: {namespace: '{{a}}-{{b}}'}
            source: {repoURL: 'https://git.example.invalid/o/r', path: charts/app}
  expect: {exit: [0, 1], skipped: some, never: [generator was not expanded"]}

encrypted-values-file-is-no-render-fault:
  about: git-crypt keeps this new file encrypted. It is not checked, and no reason to fail the pull request.
  head:
    .gitattributes: |
      values-vault.yaml filter=git-crypt diff=git-crypt
    charts/app/values-vault.yaml: "\0GITCRYPT\0\x01\x02zq"
  expect: {exit: 0, skipped: some, never: [save it as UTF-8]}

helm-starter-is-no-broken-chart:
  about: '`<CHARTNAME>` is the mark that `helm create --starter` replaces. Such a chart is never installed.'
  head:
    starters/service/Chart.yaml: |
      apiVersion: v2
      name: <CHARTNAME>
      version: 0.1.0
    starters/service/templates/main.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "<CHARTNAME>"}
      spec:
        selector: {matchLabels: {app: "<CHARTNAME>"}}
        template:
          metadata: {labels: {app: "<CHARTNAME>"}}
          spec:
            containers: [{name: main, image: "main:1"}]
  expect: {exit: 0}

unit-test-suite-is-no-gap:
  about: A helm-unittest suite is neither a manifest nor values, and should not be listed as not checked.
  head:
    charts/app/tests/web_test.yaml: |
      suite: web
      templates: [web.yaml]
      tests:
        - it: passes a selector on
          set:
            nodeSelector:
              disk: ssd
          asserts:
            - exists: {path: spec.template.spec.nodeSelector}
  expect: {exit: 0, skipped: none}

helmfile-default-inherit:
  about: Every release takes the template that defaultInherit names, so the pod has its toleration.
  base:
    .placement.yaml: |
      clusters:
        staging: {home: true, nodes: clusters/staging.yaml}
  head:
    helmfile.yaml: |
      defaultInherit: common
      templates:
        common:
          values:
            - tolerations: [{key: dedicated, operator: Exists}]
      releases:
        - name: app
          chart: ./charts/app
          values:
            - nodeSelector: {code14.nl/pool: batch}
  expect: {exit: 0}

guess-at-an-unseen-chart-fails-no-check:
  about: The chart is out of reach, and few charts read a `nodeAffinity` at the top. Whether pods stay Pending is a guess.
  base:
    .placement.yaml: |
      clusters:
        homelab: {home: true, nodes: clusters/homelab.yaml}
    deploy/kustomization.yaml: |
      helmCharts:
        - {name: gauge, repo: "https://charts.example.com", version: 1.0.0, releaseName: gauge, valuesFile: values.yaml}
    deploy/values.yaml: |
      replicas: 1
  head:
    deploy/values.yaml: |
      replicas: 1
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: Exists}]}]
  expect: {exit: 0, skipped: some, may: [unschedulable, ignored-value]}
