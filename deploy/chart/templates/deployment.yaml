{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several .Values.persistence.enabled }}
{{- fail "several replicas cannot share SQLite: put PLACEMENT_DATABASE_URL in the Secret, and set persistence.enabled=false" }}
{{- end }}
{{- $index := include "placement-bot.inventories" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "placement-bot.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    # Two pods must never have one SQLite database open.
    type: {{ .Values.persistence.enabled | ternary "Recreate" "RollingUpdate" }}
  selector:
    matchLabels:
      {{- include "placement-bot.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "placement-bot.selector" . | nindent 8 }}
      {{- if or $index .Values.podAnnotations }}
      annotations:
        {{- if $index }}
        # The bot reads the index when it starts.
        checksum/inventories: {{ sha256sum $index }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
    spec:
      {{- if .Values.liveInventory.enabled }}
      serviceAccountName: {{ include "placement-bot.name" . }}
      {{- end }}
      automountServiceAccountToken: {{ .Values.liveInventory.enabled }}
      # Service links would add variables that start with PLACEMENT_.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bot
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef:
                name: {{ required "existingSecret must name the Secret with the bot's settings" .Values.existingSecret }}
          {{- if or $several $index .Values.env }}
          env:
            {{- if $index }}
            - {name: PLACEMENT_INVENTORIES, value: /etc/placement-bot/inventories.yaml}
            {{- end }}
            {{- if $several }}
            # Named, so that a pod without it does not start on a database of its own.
            - name: PLACEMENT_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: {{ .Values.existingSecret }}, key: PLACEMENT_DATABASE_URL}
            {{- end }}
            {{- range $name, $value := .Values.env }}
            {{- /* Helm reads a number as a float, and only toJson prints a long one in full. */}}
            - {name: {{ $name | quote }}, value: {{ kindIs "float64" $value | ternary (toJson $value) $value | quote }}}
            {{- end }}
          {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            {{- if $index }}
            - {name: live-inventory, mountPath: /etc/placement-bot, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: data
          {{- if .Values.persistence.enabled }}
          persistentVolumeClaim:
            claimName: {{ include "placement-bot.name" . }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- if $index }}
        - name: live-inventory
          configMap:
            name: {{ include "placement-bot.name" . }}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- toYaml . | nindent 8 }}
      {{- end }}
