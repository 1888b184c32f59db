# Written by `placement-bot snapshot`.
version: 1
observed: true
nodes:
  - name: nuc-1
    labels:
      disk: ssd
      kubernetes.io/hostname: nuc-1
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: a
    allocatable:
      cpu: '4'
      memory: 16Gi
      nvidia.com/gpu: '1'
      pods: '110'
    pods:
      - name: db-0
        namespace: data
        labels:
          app: db
        requests:
          cpu: 500m
          memory: 12Gi
        hostPorts:
          - '5432'
        antiAffinity:
          - labelSelector:
              matchLabels:
                app: db
            topologyKey: kubernetes.io/hostname
        claims:
          - db
        priority: 1000
  - name: nuc-2
    labels:
      kubernetes.io/hostname: nuc-2
      kubernetes.io/os: linux
      topology.kubernetes.io/zone: b
    allocatable:
      cpu: '2'
      memory: 8Gi
      pods: '110'
    pods: []
runtimeClasses:
  - name: kata
    nodeSelector:
      disk: ssd
    overhead:
      memory: 1Gi
priorityClasses:
  - name: high
    value: 1000
    preemptionPolicy: Never
storageClasses:
  - name: zonal
    provisioner: csi.example.com
    default: true
    volumeBindingMode: WaitForFirstConsumer
    allowedTopologies:
      - matchLabelExpressions:
          - key: topology.kubernetes.io/zone
            values:
              - b
volumes:
  - name: db
    storageClassName: zonal
    accessModes:
      - ReadWriteOnce
    size: 10Gi
    driver: csi.example.com
    phase: Bound
    claim: data/db
    nodeSelectorTerms:
      - matchExpressions:
          - key: kubernetes.io/hostname
            operator: In
            values:
              - nuc-1
claims:
  - name: db
    namespace: data
    storageClassName: zonal
    accessModes:
      - ReadWriteOnce
    size: 10Gi
    volumeName: db
    bound: true
limitRanges:
  - name: limits
    namespace: data
    limits:
      - type: Container
        max:
          cpu: '3'
        default:
          cpu: 100m
quotas:
  - name: quota
    namespace: data
    hard:
      requests.nvidia.com/gpu: '0'
namespaces:
  - name: data
    labels:
      team: data
  - name: default
