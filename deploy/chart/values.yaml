image:
  # Build the Dockerfile, push it to a registry of yours, and name it here.
  repository: placement-bot
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The Secret whose keys are the bot's PLACEMENT_* variables:
#   kubectl create secret generic placement-bot --from-env-file placement.env
existingSecret: placement-bot
# More variables, such as {PLACEMENT_WORKERS: 4}.
env: {}

# More than one needs PLACEMENT_DATABASE_URL in the Secret, and persistence turned off.
replicas: 1

# The volume for the SQLite database and the caches. With PostgreSQL, turn it off: only caches are left.
# Clones and caches are pruned to 10 GiB every ten minutes, and a new clone may add 2 GiB in between.
persistence:
  enabled: true
  size: 15Gi
  storageClass: ""

service:
  type: ClusterIP
  port: 80

# It exposes /webhook alone.
ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

# Judge pull requests against the cluster that the bot runs in. This gives the bot a role that can list nodes, pods,
# namespaces, classes, volumes, claims, limit ranges and quotas, and nothing else.
liveInventory:
  enabled: false
  # These repositories may write `clusters: {home: {inventory: live}}`. Leave it empty if you keep the index of
  # PLACEMENT_INVENTORIES yourself.
  repositories: []
  name: live

# For inventories that are kept on the server, or a private certificate authority.
volumes: []
volumeMounts: []

podAnnotations: {}
# No memory limit: the bot caps each review and render itself, and a lower limit here would stop the bot with them.
resources:
  requests: {cpu: 100m, memory: 256Mi}

nodeSelector: {}
affinity: {}
tolerations: []
topologySpreadConstraints: []
