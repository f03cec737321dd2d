// The services that can send webhooks, and how to set each up. "The URL" is the cluster's address plus the
// Receiver's secret path.
import { gitHostOf, registryOf } from '@/lib/model/hosts';
import type { GitRepository, ImageRepository } from '@/lib/model/objects';

export type WebhookTarget = ImageRepository | GitRepository;

export type Sender = {
  label: string;
  type: string;
  events?: string[];
  hosts?: RegExp;
  steps: string[];
};

/** The Receiver types whose sender has to be given the token. The others need only the URL. */
export const TYPES_WITH_TOKEN = [
  'generic-hmac',
  'github',
  'gitlab',
  'bitbucket',
  'harbor',
  'nexus',
];

const CI_SENDER: Sender = {
  label: 'A CI job or another sender',
  type: 'generic-hmac',
  steps: [
    'In your CI pipeline, store the webhook URL as the secret FLUX_URL and the token as the secret FLUX_TOKEN.',
    `After the pipeline pushes, run: curl -fsS -d '{}' -H "X-Signature: sha256=$(printf '{}' | openssl dgst -sha256 -r -hmac "$FLUX_TOKEN" | cut -d' ' -f1)" "$FLUX_URL"`,
  ],
};

const githubSteps = (place: string, events: string): string[] => [
  `In ${place}, open Settings → Webhooks and add a webhook. Enter the webhook URL, set the content type to application/json, and use the token as the secret.`,
  `Choose the ${events}.`,
];
const GITEA_HOSTS = /gitea|forgejo|codeberg/;

const IMAGE_SENDERS = {
  github: {
    label: 'GitHub Packages',
    type: 'github',
    events: ['ping', 'package', 'registry_package'],
    hosts: /^ghcr\.io$|pkg\.github\.com$/,
    steps: githubSteps("the package's repository", 'Packages and Registry packages events'),
  },
  dockerhub: {
    label: 'Docker Hub',
    type: 'dockerhub',
    hosts: /^docker\.io$/,
    steps: [
      "In the repository's Webhooks tab, add the webhook URL. You must be an owner of the repository.",
    ],
  },
  harbor: {
    label: 'Harbor',
    type: 'harbor',
    hosts: /harbor/,
    steps: [
      'In the project, add an HTTP webhook for "Artifact pushed" with the webhook URL as its endpoint.',
      'Set the Auth Header field to the token, with no prefix such as "Bearer".',
    ],
  },
  quay: {
    label: 'Quay',
    type: 'quay',
    hosts: /quay/,
    steps: [
      'In the repository\'s settings, add a notification for "Push to Repository". Choose Webhook POST as the method, and enter the webhook URL.',
    ],
  },
  acr: {
    label: 'Azure Container Registry',
    type: 'acr',
    hosts: /\.azurecr\.\w+$/,
    steps: [
      "On the registry's Webhooks page, add the webhook URL. Choose the push action, and set the scope to this repository.",
    ],
  },
  gcr: {
    label: 'Google Artifact Registry',
    type: 'gcr',
    hosts: /(^|\.)gcr\.io$|\.pkg\.dev$/,
    steps: [
      "In the registry's project, create a Pub/Sub topic named gcr. Add a push subscription to the webhook URL, and enable authentication with a service account.",
      "Add two keys to the Receiver's Secret. Set email to the service account's address. Set audience to the subscription's audience, which is the webhook URL by default.",
    ],
  },
  ecr: {
    label: 'Amazon ECR',
    type: 'generic',
    hosts: /\.ecr\.[\w.-]*amazonaws\.com|^public\.ecr\.aws$/,
    steps: [
      'ECR has no webhooks. Add an EventBridge rule for "ECR Image Action" that matches the action-type PUSH and this repository.',
      'Set the target of the rule to an API destination that sends a POST request to the webhook URL.',
    ],
  },
  nexus: {
    label: 'Nexus',
    type: 'nexus',
    hosts: /nexus/,
    steps: [
      'Add a "Webhook: Repository" capability for component events. Enter the webhook URL, and use the token as the secret key.',
    ],
  },
  gitea: {
    label: 'Gitea or Forgejo',
    type: 'github',
    events: ['ping', 'package'],
    hosts: GITEA_HOSTS,
    steps: githubSteps('the organisation or account that owns the package', 'Package event'),
  },
  ci: CI_SENDER,
} satisfies Record<string, Sender>;

const GIT_SENDERS = {
  github: {
    label: 'GitHub',
    type: 'github',
    events: ['ping', 'push'],
    hosts: /github/,
    steps: githubSteps('the repository', 'push event'),
  },
  gitlab: {
    label: 'GitLab',
    type: 'gitlab',
    events: ['Push Hook', 'Tag Push Hook'],
    hosts: /gitlab/,
    steps: [
      'In the project, open Settings → Webhooks and add the webhook URL. Enter the token in the Secret token field.',
      'Choose push events and tag push events.',
    ],
  },
  bitbucket: {
    label: 'Bitbucket',
    type: 'bitbucket',
    events: ['repo:refs_changed', 'repo:push'],
    hosts: /bitbucket/,
    steps: [
      "In the repository's settings, add a webhook for push events. Enter the webhook URL, and use the token as the secret.",
    ],
  },
  gitea: {
    label: 'Gitea or Forgejo',
    type: 'github',
    events: ['ping', 'push'],
    hosts: GITEA_HOSTS,
    steps: githubSteps('the repository', 'push event'),
  },
  azure: {
    label: 'Azure DevOps',
    type: 'generic',
    hosts: /dev\.azure\.com$|visualstudio\.com$/,
    steps: [
      'In the project\'s Service hooks, add a Web Hook for "Code pushed", and enter the webhook URL.',
    ],
  },
  ci: CI_SENDER,
} satisfies Record<string, Sender>;

export function sendersFor({ kind }: WebhookTarget): Record<string, Sender> {
  return kind === 'ImageRepository' ? IMAGE_SENDERS : GIT_SENDERS;
}

export function hostOf(source: WebhookTarget): string {
  return source.kind === 'ImageRepository' ? registryOf(source.image) : gitHostOf(source.url);
}

/** Returns the sender with the given id. If there is none, guesses the sender from the source's host name. */
export function chooseSender(source: WebhookTarget, id?: string): [id: string, sender: Sender] {
  const senders = Object.entries(sendersFor(source));
  const host = hostOf(source);
  return (
    senders.find(([each]) => each === id) ??
    senders.find(([, { hosts }]) => hosts?.test(host)) ?? ['ci', CI_SENDER]
  );
}
