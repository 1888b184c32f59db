watch: true
clusters:
  prod: {home: true, pools: [infra/*.tf, infra/cluster.yaml], partial: true}
  auto: {preset: eks-auto}
  pilot: {preset: gke-autopilot}
rules:
  blocks-drain: note
  daemon-misses-nodes: error
  no-placement-value: off
  pod-refused: warning
  value-removed: error
  wrong-platform: off
