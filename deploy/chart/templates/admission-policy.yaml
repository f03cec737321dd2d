{{- if and .Values.rbac.actions .Values.admissionPolicy.enabled }}
# RBAC cannot limit a patch to certain fields, and an unrestricted patch of a Kustomization could deploy
# anything. This policy limits which fields Tagtrail's account can change.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "tagtrail.globalName" . }}
  labels:
    {{- include "tagtrail.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - operations: [UPDATE]
        apiGroups:
          - image.toolkit.fluxcd.io
          - source.toolkit.fluxcd.io
          - notification.toolkit.fluxcd.io
          - kustomize.toolkit.fluxcd.io
          - helm.toolkit.fluxcd.io
          - source.extensions.fluxcd.io
          - fluxcd.controlplane.io
        apiVersions: ['*']
        resources: ['*']
  matchConditions:
    - name: by-tagtrail
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "tagtrail.name" . }}'
  variables:
    - name: suspendable
      expression: "request.kind.kind in ['ImageUpdateAutomation', 'ImageRepository', 'ImagePolicy', 'GitRepository', 'Receiver']"
    # Flux Operator's input providers are suspended by annotation.
    - name: isProvider
      expression: "request.kind.kind == 'ResourceSetInputProvider'"
    - name: openSpec
      expression: "variables.suspendable ? ['suspend'] : []"
    - name: openAnnotations
      expression: >-
        ['reconcile.fluxcd.io/requestedAt'] +
        (variables.isProvider ? ['fluxcd.controlplane.io/reconcile'] : []) +
        (variables.suspendable || variables.isProvider
        ? ['tagtrail.dev/suspended-by', 'tagtrail.dev/suspend-reason', 'tagtrail.dev/suspended-since', 'tagtrail.dev/suspended-until', 'tagtrail.dev/freezes', 'tagtrail.dev/suspend-in-git']
        : [])
    # generation and managedFields are allowed to change because the API server updates them on a patch.
    - name: openMetadata
      expression: "['annotations', 'generation', 'managedFields']"
    {{- $parts := dict "Spec" "?spec" "Metadata" "?metadata" "Annotations" "metadata.?annotations" }}
    {{- range $part, $path := $parts }}
    - name: old{{ $part }}
      expression: dyn(oldObject.{{ $path }}.orValue({}))
    - name: new{{ $part }}
      expression: dyn(object.{{ $path }}.orValue({}))
    {{- end }}
  validations:
    {{- $messages := dict
      "Spec" "In a spec, Tagtrail may change only suspend, and only of an image object, a GitRepository or a Receiver."
      "Metadata" "In metadata, Tagtrail may change only annotations."
      "Annotations" "Tagtrail may change only the reconcile annotation, and the annotations that record a suspension on the kinds that it can suspend." }}
    {{- range $part, $message := $messages }}
    - expression: >-
        variables.old{{ $part }}.all(key, key in variables.open{{ $part }} || key in variables.new{{ $part }}) &&
        variables.new{{ $part }}.all(key, key in variables.open{{ $part }} ||
        (key in variables.old{{ $part }} && variables.old{{ $part }}[key] == variables.new{{ $part }}[key]))
      reason: Forbidden
      message: {{ $message }}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "tagtrail.globalName" . }}
  labels:
    {{- include "tagtrail.labels" . | nindent 4 }}
spec:
  policyName: {{ include "tagtrail.globalName" . }}
  validationActions: [Deny]
{{- end }}
