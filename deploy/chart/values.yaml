# docs/install.md explains these. No value holds a secret: each names a Secret that you make.

image:
  # Required. No image is published: build the Dockerfile and push it to a registry of yours.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  # sha256:…, which beats the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What alerts and messages call this cluster. Default: in-cluster.
clusterName: ''
# Where Flux's controllers run.
fluxNamespace: flux-system
# Read only these namespaces, and hold rights only there and in fluxNamespace. Default: all.
namespaces: []
# The origin that people open, as in https://tagtrail.example.com. OIDC, ingress and httpRoute need it.
baseUrl: ''
retention: 30d
# Let people share links that open without signing in.
publicLinks: false
# Restart an image controller that is confirmed to hang. Needs rbac.restart.
autoRestart: false

auth:
  # token, oidc or none.
  mode: token
  sessionLifetime: 8h
  # What is empty keeps Tagtrail's default. The prefixes default to oidc:, and '-' is none.
  oidc:
    issuerUrl: ''
    clientId: ''
    clientSecretRef:
      name: ''
      key: client-secret
    scopes: []
    usernameClaim: ''
    usernamePrefix: ''
    groupsClaim: ''
    groupsPrefix: ''

# With neither actions nor restart, Tagtrail runs with --read-only.
rbac:
  # Reconcile, Suspend and Resume.
  actions: false
  # Restart controller, which deletes its pod.
  restart: false
  # Read the controllers' logs.
  logs: true
  # List a slow rollout's pods, to say why it is slow. Pod specs can hold environment values.
  workloadPods: true
  # Only for an account that a Tagtrail in another cluster uses.
  portForward: false

admissionPolicy:
  # Confines the patches that rbac.actions allows. Needs Kubernetes 1.30.
  enabled: true

# The config file: environments, owners, chat webhooks, Prometheus and further clusters.
config: {}
# Secrets whose keys become files beside the config file, such as kubeconfigs and tokens.
configSecrets: []

slackWebhookSecretRef:
  name: ''
  key: url

# More authorities to trust, such as that of a private OIDC provider.
caConfigMapRef:
  name: ''
  key: ca.crt

persistence:
  # Without it, history and the audit log end with the pod.
  enabled: true
  size: 2Gi
  # Default: the cluster's. A new EKS cluster has none.
  storageClassName: ''
  existingClaim: ''

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ''
  tlsSecretName: ''
  annotations: {}

httpRoute:
  enabled: false
  parentRefs: []
  # Lifts the request timeout for the pages' event stream. Turn it off for a Gateway that refuses timeouts.
  timeouts: true
  # For a GKE Gateway: sets no timeouts, and points its health check at /healthz.
  gke: false
  annotations: {}

networkPolicy:
  # Lets clients reach Tagtrail, and Tagtrail reach source-controller, despite Flux's own policies.
  enabled: true
  # The peers that may reach Tagtrail. Default: any.
  from: []
  # The app labels of source-controller's shards. Those that exist at install or upgrade are found anyway.
  sourceControllers: []

serviceMonitor:
  enabled: false
  interval: 30s
  # kube-prometheus-stack ignores this and the rules unless they have its label, as in release: monitoring.
  labels: {}
  # A token that may get /metrics. Default: that of an account which the chart makes for this.
  tokenSecretRef:
    name: ''
    key: token

prometheusRule:
  enabled: false
  labels: {}

resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault

serviceAccount:
  annotations: {}

podAnnotations: {}
podLabels: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
affinity: {}
extraArgs: []
extraEnv: []
# Such as the signing proxy of a managed Prometheus.
extraContainers: []
extraVolumes: []
