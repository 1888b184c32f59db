{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several .Values.persistence.enabled }}
{{- fail "several replicas cannot share SQLite: put PLACEMENT_DATABASE_URL in the Secret, and set persistence.enabled=false" }}
{{- end }}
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
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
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
          {{- if or $several .Values.env }}
          env:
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
