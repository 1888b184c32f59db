# A CustomResourceDefinition in the repository decides which placement fields its kind has.

field-that-the-charts-own-definition-lacks:
  about: The API server drops the selector, so it is an error and no placement.
  base:
    charts/app/crds/widget.yaml: &widget |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.example.com}
      spec:
        group: example.com
        names: {kind: Widget, plural: widgets}
        versions:
          - name: v1
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    properties:
                      pod:
                        type: object
                        properties:
                          nodeSelector: {type: object, additionalProperties: {type: string}}
  head:
    charts/app/templates/widget.yaml: |
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: one}
      spec:
        nodeSelector: {kubernetes.io/os: linux}
  expect:
    exit: 1
    changes: none
    findings:
      - {rule: invalid-constraint, workload: Widget/one, says: [spec.pod], at: [charts/app/templates/widget.yaml, nodeSelector]}

field-that-a-definition-elsewhere-has:
  about: The definition is in another folder, and the selector is where it belongs.
  base:
    infra/widget.yaml: *widget
  head:
    charts/app/templates/widget.yaml: |
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: one}
      spec:
        pod:
          nodeSelector: {kubernetes.io/os: linux}
  expect: {exit: 0, changes: some}

definition-newer-than-the-table:
  about: The table knows no such field, and the operator's own definition does.
  base:
    infra/cnpg.yaml: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: clusters.postgresql.cnpg.io}
      spec:
        group: postgresql.cnpg.io
        names: {kind: Cluster, plural: clusters}
        versions:
          - name: v1
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec:
                    type: object
                    properties:
                      nodeSelector: {type: object, additionalProperties: {type: string}}
  head:
    charts/app/templates/db.yaml: |
      apiVersion: postgresql.cnpg.io/v1
      kind: Cluster
      metadata: {name: db}
      spec:
        nodeSelector: {kubernetes.io/os: linux}
  expect: {exit: 0}
