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
    matchLabels:
      app: source-controller
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: 8080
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
{{- end }}
{{- end }}
