platform: k3s
taken: 2026-01-31
nodes:
  - name: nuc-1
    labels: {disk: ssd}
    maybe: [example.com/*]
    allocatable: {cpu: 4, memory: 16Gi, pods: 110}
    pods:
      - {name: dns, namespace: default, requests: {memory: 12Gi}, hostPorts: [53/UDP]}
pools:
  - name: burst
    size: 3
    allocatable: {cpu: 2, memory: 8Gi, pods: 110}
storageClasses:
  - {name: local-path, provisioner: rancher.io/local-path, default: true}
priorityClasses: []
