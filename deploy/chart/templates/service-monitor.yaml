{{- define "tagtrail.rules.metrics" }}
- nonResourceURLs: [/metrics]
  verbs: [get]
{{- end }}

{{- if .Values.serviceMonitor.enabled }}
{{- $needsToken := ne .Values.auth.mode "none" }}
{{- $given := .Values.serviceMonitor.tokenSecretRef }}
{{- $account := printf "%s-metrics" (include "tagtrail.name" .) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "tagtrail.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "tagtrail.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "tagtrail.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # So that `namespace` stays the object's.
      honorLabels: true
      {{- if $needsToken }}
      authorization:
        credentials:
          name: {{ $given.name | default $account | quote }}
          key: {{ ternary "token" $given.key (empty $given.name) | quote }}
      {{- end }}
{{- if and $needsToken (not $given.name) }}
---
# An account that may only get /metrics, so that Prometheus need not send its own token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tagtrail.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "tagtrail.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ $account }}
{{- include "tagtrail.grant" (dict "root" . "suffix" "metrics" "account" $account "rules" (include "tagtrail.rules.metrics" .)) }}
{{- end }}
{{- end }}
