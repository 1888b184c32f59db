{{- define "placement-bot.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "placement-bot.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "placement-bot.metadata" -}}
name: {{ include "placement-bot.name" . }}
labels:
  {{- include "placement-bot.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The index for PLACEMENT_INVENTORIES, or nothing. */}}
{{- define "placement-bot.inventories" -}}
{{- with .Values.liveInventory }}
{{- if and .enabled .repositories }}
{{- dict .name (dict "in_cluster" true "repositories" .repositories) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
