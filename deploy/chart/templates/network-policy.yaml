{{- if .Values.networkPolicy.enabled }}
# Flux's own policies would keep an ingress controller and Prometheus out of its namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tagtrail.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tagtrail.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 3000
      {{- with .Values.networkPolicy.from }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if ne .Release.Namespace .Values.fluxNamespace }}
{{- /* Each shard has an app label of its own, and a selector cannot match a prefix. */}}
{{- $apps := prepend .Values.networkPolicy.sourceControllers "source-controller" }}
{{- range (lookup "apps/v1" "Deployment" .Values.fluxNamespace "").items }}
{{- $app := get (.spec.template.metadata.labels | default dict) "app" }}
{{- if hasPrefix "source-controller" $app }}
{{- $apps = append $apps $app }}
{{- end }}
{{- end }}
---
# Flux opens its metrics to every namespace, but not the artifacts that markers are read from.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "tagtrail.globalName" . }}
  namespace: {{ quote .Values.fluxNamespace }}
  labels:
    {{- include "tagtrail.labels" . | nindent 4 }}
spec:
  podSelector:
    matchExpressions:
      - key: app
        operator: In
        values: {{ uniq $apps | toJson }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 9090
      from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
          podSelector:
            matchLabels:
              {{- include "tagtrail.selector" . | nindent 14 }}
        # Where this is the only policy, it must not cut Flux off from its own artifacts.
        - podSelector: {}
    # Nor Prometheus from the metrics. This is the same rule as Flux's own allow-scraping.
    - ports:
        - port: 8080
      from:
        - namespaceSelector: {}
{{- end }}
{{- end }}
