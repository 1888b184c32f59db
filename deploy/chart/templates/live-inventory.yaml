{{- if .Values.liveInventory.enabled }}
{{- /* Releases of one name in two namespaces must not share a role. */}}
{{- $role := printf "%s:%s" (include "placement-bot.name" .) .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "placement-bot.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role | quote }}
  labels:
    {{- include "placement-bot.selector" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, persistentvolumes, persistentvolumeclaims, limitranges, resourcequotas]
    verbs: [list]
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceslices, resourceclaims, resourceclaimtemplates]
    verbs: [list]
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list]}
  - {apiGroups: [cloud.google.com], resources: [computeclasses], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list]}
  - {apiGroups: [kyverno.io], resources: [clusterpolicies, policies], verbs: [list]}
  - {apiGroups: [policies.kyverno.io], resources: [mutatingpolicies], verbs: [list]}
  - {apiGroups: [mutations.gatekeeper.sh], resources: [assign, modifyset], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | quote }}
  labels:
    {{- include "placement-bot.selector" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role | quote }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "placement-bot.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- with include "placement-bot.inventories" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "placement-bot.metadata" $ | nindent 2 }}
data:
  inventories.yaml: {{ quote . }}
{{- end }}
{{- end }}
