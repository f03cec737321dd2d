{{/* The name is cut to 54 characters, so that it is still a valid label value after a suffix is added. */}}
{{- define "tagtrail.name" -}}
{{- ternary .Release.Name (printf "%s-tagtrail" .Release.Name) (contains "tagtrail" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{/* The name for objects outside the release's namespace. It includes that namespace, so that two releases
with the same name do not collide. */}}
{{- define "tagtrail.globalName" -}}
{{ include "tagtrail.name" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "tagtrail.selector" -}}
app.kubernetes.io/name: tagtrail
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tagtrail.labels" -}}
{{ include "tagtrail.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "tagtrail.metadata" -}}
name: {{ include "tagtrail.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "tagtrail.labels" . | nindent 2 }}
{{- end -}}

{{- define "tagtrail.image" -}}
{{- $image := .Values.image -}}
{{- required "Set image.repository. No image is published: build the Dockerfile and push it to your own registry." $image.repository -}}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end -}}
{{- end -}}

{{- define "tagtrail.hostname" -}}
{{- (urlParse (required "Set baseUrl: ingress and httpRoute take their host name from it." .Values.baseUrl)).hostname -}}
{{- end -}}

{{/*
Renders a role and its binding for each namespace. Takes a dict with these keys:
  root        The chart's root context.
  suffix      The end of the role's name.
  rules       The role's rules, as YAML.
  namespaces  Where the rules apply. An empty list renders a ClusterRole.
  account     The service account to bind. Default: Tagtrail's own.
*/}}
{{- define "tagtrail.grant" -}}
{{- $name := printf "%s-%s" (include "tagtrail.globalName" .root) .suffix -}}
{{- range $namespace := .namespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "tagtrail.labels" $.root | nindent 4 }}
rules:
  {{- $.rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "tagtrail.labels" $.root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $.account | default (include "tagtrail.name" $.root) }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{ end -}}
