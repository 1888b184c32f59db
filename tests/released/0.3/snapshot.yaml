# Written by `placement-bot snapshot`.
version: 1
observed: true
nodes:
  - name: system-1
    labels:
      kubernetes.azure.com/agentpool: system
      kubernetes.io/hostname: system-1
    taints:
      - CriticalAddonsOnly:NoSchedule
    allocatable:
      cpu: '2'
      memory: 8Gi
      pods: '110'
pools:
  - name: batch
    platform: karpenter
    labels:
      karpenter.azure.com/sku-cpu:
        Lt:
          - '5'
      karpenter.sh/capacity-type:
        - on-demand
        - reserved
        - spot
      tier: batch
    taints:
      - tier=batch:NoSchedule
    largest:
      cpu: 3999m
    startupTaints:
      - example.com/warming:NoSchedule
  - name: cold
    platform: eksctl
    labels:
      disk: ssd
    taints:
      - cold=true:NoSchedule
    later:
      - disk
    size: 2
    autoscale: true
  - name: fargate-web
    platform: fargate
    selects:
      - namespaces:
          - web
quotas:
  - name: critical
    namespace: jobs
    hard:
      pods: 9
    scoped: true
    priorityClasses:
      - system-node-critical
namespaces:
  - name: jobs
    annotations:
      scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "tier", "operator": "Exists"}]'
  - name: strict
    labels:
      pod-security.kubernetes.io/enforce: baseline
policies:
  - name: place
    mutations:
      - fields:
          - tolerations
        namespaces:
          - team
        kinds:
          - Pod
deviceClasses:
  - name: gpu.example.com
    driver: gpu.example.com
resourceSlices:
  - name: system-1-gpu.example.com
    driver: gpu.example.com
    nodeName: system-1
