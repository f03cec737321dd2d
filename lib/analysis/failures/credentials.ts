import type { Subject } from '@/lib/model/finding';
import { registryOf } from '@/lib/model/hosts';
import { dataOf } from '@/lib/model/mentions';
import type { Auth, GitRepository, ImageRepository, InputProvider } from '@/lib/model/objects';
import { PROVIDER_TYPES } from '@/lib/model/parse/operator-objects';
import { say, type Text } from '@/lib/text/spans';
import { ownWords } from '@/lib/text/words';

// Why signing in fails, read from the object's spec as well as from the message.

export type Refinement = { problem?: Text; text: Text; patch?: object };

const CLOUD_HOSTS: [string, RegExp][] = [
  ['aws', /\.dkr[.-]ecr[.-]|^public\.ecr\.aws$/],
  ['azure', /\.azurecr\.(io|cn|us)$/],
  ['gcp', /(^|\.)gcr\.io$|-docker\.pkg\.dev$/],
];

const IDENTITY_STEPS: Record<string, Text> = {
  aws: say`Bind an IAM role to it with EKS Pod Identity or the annotation eks.amazonaws.com/role-arn, let the role's trust policy name it, and restart the controller`,
  azure: say`Annotate it with azure.workload.identity/client-id, label the controller's pod azure.workload.identity/use: "true", give the identity a federated credential for it, and restart the controller`,
  gcp: say`Turn on Workload Identity for the node pool, and grant it the role itself or annotate it with iam.gke.io/gcp-service-account`,
};

const REGISTRY_ROLES: Record<string, Text> = {
  aws: say`ecr:GetAuthorizationToken, ecr:ListImages and ecr:BatchGetImage, and across accounts in the repository's own policy too`,
  azure: say`the AcrPull role on the registry`,
  gcp: say`roles/artifactregistry.reader on the repository`,
};

const NO_IDENTITY =
  /IMDS|EC2RoleRequestError|NoCredentialProviders|cached credentials|AssumeRoleWithWebIdentity|AWS_REGION|AzureCredential|IdentityCredential|AADSTS|default credentials|metadata|workload identity|service account annotation|provider access token|annotation: '/i;

function explainMissingIdentity({ provider, serviceAccount }: Auth, owner: Subject): Refinement {
  const account: Text = serviceAccount
    ? say`ServiceAccount ${dataOf(owner, serviceAccount)}`
    : say`The controller's ServiceAccount`;
  return {
    problem: say`gets no cloud identity to sign in with`,
    text: say`${account} has no working workload identity. ${IDENTITY_STEPS[provider] ?? 'Set one up for it'}.`,
  };
}

/** What is the same for a registry and a Git host: a Secret or a ServiceAccount that is not there. */
function explainMissingSecretOrAccount(owner: Subject, message: string): Refinement | null {
  const [, kind, name] =
    /\b(secret|serviceaccount)s? \\?"([\w.-]+)\\?" not found/i.exec(message) ?? [];
  if (!kind || !name) return null;
  const isSecret = kind.toLowerCase() === 'secret';
  const what = say`${isSecret ? 'Secret' : 'ServiceAccount'} ${dataOf(owner, name)}`;
  return {
    problem: say`cannot sign in, because ${what} does not exist`,
    text: say`Create it in namespace ${dataOf(owner, owner.namespace ?? '')}, or correct the name. One in another namespace does not count.`,
  };
}

function providerSetting(scanner: ImageRepository | InputProvider, cloud: string): [Text, object] {
  const type = Object.keys(PROVIDER_TYPES).find((each) => PROVIDER_TYPES[each] === cloud) ?? '';
  return scanner.kind === 'ImageRepository'
    ? [ownWords(`spec.provider to ${cloud}`), { provider: cloud }]
    : [ownWords(`spec.type to ${type}`), { type }];
}

export function explainRegistryAuthFailure(
  scanner: ImageRepository | InputProvider,
  message: string,
): Refinement {
  const { auth } = scanner;
  const host = registryOf(scanner.image);
  const registry = dataOf(scanner, host);
  const cloud = CLOUD_HOSTS.find(([, pattern]) => pattern.test(host))?.[0];
  const [setting, spec] = providerSetting(scanner, cloud ?? 'generic');
  const missing = explainMissingSecretOrAccount(scanner, message);
  if (missing) return missing;
  if (/invalid realm/.test(message))
    return {
      problem: say`is sent by ${registry} to a sign-in address that Flux refuses`,
      text: say`Have the registry's token service announced under https, on the registry's own host or a public address.`,
    };
  if (/billing/i.test(message))
    return { text: say`The registry's project has no billing account. Turn billing on for it.` };
  if (/client with IP|IP allow ?list|VPC Service Controls/i.test(message))
    return {
      problem: say`is kept out by the network rules of ${registry}`,
      text: say`The credentials are not at fault. Have the registry admit the address or network that the cluster's traffic leaves from.`,
    };
  if (auth.secret) {
    const secret = say`Secret ${dataOf(scanner, auth.secret)}`;
    if (/is not authorized to perform: ecr:/.test(message))
      return {
        problem: say`signs in to ${registry} as someone who may not list the tags`,
        text: say`Grant the IAM identity that made the token in ${secret} the action that Flux's message names.`,
      };
    if (
      /not found in secret|secret type|dockerconfigjson|invalid character|illegal base64/i.test(
        message,
      )
    )
      return {
        problem: say`finds no usable credentials for ${registry} in its Secret`,
        text: say`Make ${secret} a kubernetes.io/dockerconfigjson with an entry for exactly ${registry}, as kubectl create secret docker-registry does.`,
      };
    return cloud === 'aws'
      ? {
          text: say`The ECR token in ${secret} lasts 12 hours. Renew it, or better, remove spec.secretRef and set ${setting}.`,
        }
      : {
          text: say`Renew the credentials in ${secret}, and check that they may list this image's tags. Some registries give the same answer for an image that does not exist.`,
        };
  }
  if (auth.provider === 'generic') {
    if (cloud)
      return {
        problem: say`sends no credentials to ${registry}`,
        text: say`Set ${setting}, so that the controller signs in with its cloud identity. The nodes' right to pull does not count.`,
        patch: { spec },
      };
    return auth.serviceAccount
      ? {
          text: say`Give ServiceAccount ${dataOf(scanner, auth.serviceAccount)} an entry in imagePullSecrets that works for ${registry}.`,
        }
      : {
          problem: say`has no credentials, and ${registry} asks for some`,
          text: say`Create a docker-registry Secret beside it, and name that in spec.secretRef. If the image should be public, check its name: some registries give the same answer for one that does not exist.`,
        };
  }
  if (cloud && cloud !== auth.provider)
    return {
      problem: say`signs in to ${registry} as if it were another cloud's`,
      text: say`Set ${setting}.`,
      patch: { spec },
    };
  if (
    NO_IDENTITY.test(message) &&
    !/GetAuthorizationToken.*(AccessDenied|not authorized)/is.test(
      message.replace(/AssumeRole.*/s, ''),
    )
  )
    return explainMissingIdentity(auth, scanner);
  return {
    problem: say`signs in with its cloud identity, which ${registry} does not let list the tags`,
    text: say`Grant that identity ${REGISTRY_ROLES[auth.provider] ?? 'read access'}. Without workload identity, it is the node's own.`,
  };
}

/** For a cloud provider that does not accept the registry's host. */
export function explainRejectedHost(scanner: ImageRepository | InputProvider): Refinement {
  const cloud = CLOUD_HOSTS.find(([, pattern]) => pattern.test(registryOf(scanner.image)))?.[0];
  const [setting, spec] = providerSetting(scanner, cloud ?? 'generic');
  const problem = say`names a host that the ${dataOf(scanner, scanner.auth.provider)} provider does not accept`;
  if (cloud === scanner.auth.provider)
    return {
      problem,
      text: say`Use the registry's classic host, such as ACCOUNT.dkr.ecr.REGION.amazonaws.com, or upgrade Flux: newer versions accept more hosts.`,
    };
  return {
    problem,
    text: say`Set ${setting}${cloud ? '' : ', and give it a spec.secretRef if the registry is private'}.`,
    patch: { spec },
  };
}

export function isAnonymous({ auth }: GitRepository): boolean {
  return auth.provider === 'generic' && auth.secret === null;
}

export function isGitHubApp(source: GitRepository | null, message: string): boolean {
  return source?.auth.provider === 'github' || /github app|installation/i.test(message);
}

/** `name` is the GitRepository as the automation refers to it. */
export function explainGitAuthFailure(
  source: GitRepository,
  name: Text,
  message: string,
): Refinement {
  const { auth } = source;
  const secret = say`Secret ${dataOf(source, auth.secret ?? '')} of GitRepository ${name}`;
  const missing = explainMissingSecretOrAccount(source, message);
  if (missing) return missing;
  if (isAnonymous(source))
    return {
      problem: say`has no Git credentials`,
      text: say`GitRepository ${name} has no spec.secretRef. Reading a public repository needs none, but pushing does: add a Secret with a key or token that may write.`,
    };
  if (/IP allow ?list/i.test(message))
    return {
      text: say`The host admits only listed addresses. Add the one that the cluster's traffic leaves from.`,
    };
  if (source.url.includes('bitbucket.org') && /app password|code: 410/i.test(message))
    return {
      text: say`Bitbucket no longer takes app passwords. Put an API token or a repository access token in ${secret}.`,
    };
  if (/provider is not set to github/.test(message))
    return {
      text: say`Its Secret is for a GitHub App, so set spec.provider to github on GitRepository ${name}.`,
    };
  if (isGitHubApp(source, message))
    return {
      problem: say`cannot sign in as its GitHub App`,
      text: say`Check githubAppID, the installation and githubAppPrivateKey in ${secret}, and that the App is installed on this repository with write access to Contents. The URL has to be https.`,
    };
  if (auth.provider !== 'generic')
    return NO_IDENTITY.test(message)
      ? {
          ...explainMissingIdentity(auth, source),
          text: say`${explainMissingIdentity(auth, source).text} image-automation-controller needs this as well as source-controller.`,
        }
      : {
          text: say`Give the cloud identity of image-automation-controller, not only that of source-controller, write access to the repository.`,
        };
  if (/is required|requires 'username'|no key found/.test(message))
    return {
      text: say`${secret} does not fit the URL. An ssh URL needs the keys identity and known_hosts, and an https URL username and password.`,
    };
  if (/over HTTP|when using HTTP/.test(message))
    return {
      text: say`Flux sends no credentials over plain HTTP. Use an https or ssh URL on GitRepository ${name}.`,
    };
  if (/passphrase/.test(message))
    return { text: say`The key in ${secret} has a passphrase. Add it under the key password.` };
  if (/SAML|SSO/.test(message))
    return {
      text: say`Authorise the key or token in ${secret} for the organisation's single sign-on.`,
    };
  if (/SHA-1|ssh-rsa/.test(message))
    return {
      text: say`The host refuses this kind of RSA signature. Put an ECDSA or Ed25519 key in ${secret}.`,
    };
  return /^https?:/.test(source.url)
    ? {
        text: say`Renew the token in ${secret}, and check that it opens this URL. Hosts also say "not found" to a token that lacks access.`,
      }
    : {
        text: say`Check that the public half of the key in ${secret} is still a deploy key of this repository. GitHub removes one when the token that made it expires.`,
      };
}

/** `trust` says how to give this object a private authority. */
export function explainTlsFailure(message: string, trust: Text): Refinement | null {
  if (/expired|not yet valid/.test(message))
    return {
      problem: say`is shown a certificate that has expired`,
      text: say`Have the host's certificate renewed. If it is current, the clock of the controller's node is wrong.`,
    };
  if (/is valid for|IP SANs|legacy Common Name|not valid for any/.test(message))
    return {
      problem: say`is shown a certificate for another name`,
      text: say`Use a name that the certificate lists, or have it issued again with this one.`,
    };
  if (/certificate required|bad certificate/.test(message))
    return {
      problem: say`is asked for a client certificate`,
      text: say`Give it one as tls.crt and tls.key: ${trust}`,
    };
  return /unknown authority/.test(message)
    ? {
        problem: say`is shown a certificate from an authority that it does not know`,
        text: say`Give it the authority's certificate as ca.crt: ${trust} A proxy that inspects TLS has the same effect.`,
      }
    : null;
}

export function explainDisabledFeatureGate(message: string, controller: string): Refinement | null {
  if (!/feature.?gate/i.test(message)) return null;
  const gate =
    /\b(ObjectLevelWorkloadIdentity|GitSparseCheckout|ExternalArtifact)\b/.exec(message)?.[1] ??
    'ObjectLevelWorkloadIdentity';
  return {
    problem: say`needs a feature gate that is turned off`,
    text: ownWords(
      `Start ${controller} with --feature-gates=${gate}=true${gate.startsWith('Object') ? ", or remove spec.serviceAccountName to use the controller's own identity" : ''}.`,
    ),
  };
}
