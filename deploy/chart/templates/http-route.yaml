{{- if .Values.httpRoute.enabled }}
{{- if not .Values.httpRoute.parentRefs }}
{{- fail "httpRoute needs parentRefs. Set httpRoute.parentRefs to the Gateway that should serve Tagtrail." }}
{{- end }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "tagtrail.metadata" . | nindent 2 }}
  {{- with .Values.httpRoute.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs:
    {{- toYaml .Values.httpRoute.parentRefs | nindent 4 }}
  hostnames: [{{ include "tagtrail.hostname" . | quote }}]
  rules:
    - backendRefs:
        - name: {{ include "tagtrail.name" . }}
          port: {{ .Values.service.port }}
    {{- if and .Values.httpRoute.timeouts (not .Values.httpRoute.gke) }}
    # Disable the timeout for the event stream. Envoy's default timeout would close it every 15 seconds.
    - matches:
        - path: { type: Exact, value: /api/ui/stream }
      timeouts:
        request: 0s
      backendRefs:
        - name: {{ include "tagtrail.name" . }}
          port: {{ .Values.service.port }}
    {{- end }}
{{- if .Values.httpRoute.gke }}
---
# Point GKE's health check at /healthz. By default it checks /, which redirects to the sign-in page.
apiVersion: networking.gke.io/v1
kind: HealthCheckPolicy
metadata:
  {{- include "tagtrail.metadata" . | nindent 2 }}
spec:
  default:
    config:
      type: HTTP
      httpHealthCheck:
        requestPath: /healthz
  targetRef:
    group: ''
    kind: Service
    name: {{ include "tagtrail.name" . }}
{{- end }}
{{- end }}
