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
      # Keep each metric's own `namespace` label, which is the Flux object's namespace rather than Tagtrail's.
      honorLabels: true
      {{- if $needsToken }}
      authorization:
        credentials:
          name: {{ $given.name | default $account | quote }}
          key: {{ ternary "token" $given.key (empty $given.name) | quote }}
      {{- end }}
{{- if and $needsToken (not $given.name) }}
---
# This account may only get /metrics, so that Prometheus does not have to send its own token to Tagtrail.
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
