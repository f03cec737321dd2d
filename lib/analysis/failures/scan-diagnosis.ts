import { registryOf } from '@/lib/model/hosts';
import type { Condition } from '@/lib/model/identity';
import { commandOn, dataOf } from '@/lib/model/mentions';
import type { ImageRepository, InputProvider } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration } from '@/lib/text/time';
import { classifyScanFailure, type ScanCause } from './causes';
import {
  explainDisabledFeatureGate,
  explainRejectedHost,
  explainRegistryAuthFailure,
  explainTlsFailure,
  type Refinement,
} from './credentials';
import { applyRefinement, unknownFailure, type Diagnosis } from './diagnosis';

type Facts = { registry: Text; image: Text; timeout: Text; rescan: Text };

export const SCAN_DIAGNOSES: Record<ScanCause, (facts: Facts) => Diagnosis> = {
  'registry-auth': ({ registry, rescan }) => ({
    title: 'Registry rejects the credentials',
    problem: say`cannot sign in to ${registry}`,
    fix: {
      text: say`Renew the credentials behind spec.secretRef, spec.serviceAccountName or spec.provider, then rescan. Some registries give the same answer for an image that does not exist.`,
      command: rescan,
    },
  }),
  'registry-rate-limit': ({ registry }) => ({
    title: 'Registry is rate limiting',
    problem: say`is being rate limited by ${registry}`,
    fix: {
      text: say`Scan less often, sign in for a higher limit, or let a Receiver announce pushes. Flux backs off by itself; extra scans prolong the limit.`,
    },
    nature: 'passing',
  }),
  'registry-timeout': ({ registry, timeout }) => ({
    title: 'Registry is timing out',
    problem: say`cannot list its tags from ${registry} within ${timeout}`,
    fix: {
      text: say`Check the registry's status. For an image with very many tags, raise spec.timeout.`,
    },
    nature: 'passing',
  }),
  'registry-not-found': ({ image }) => ({
    title: 'Image does not exist',
    problem: say`scans ${image}, which the registry does not have`,
    fix: { text: say`Correct spec.image, or push the first tag.` },
  }),
  'registry-tls': ({ registry }) => ({
    title: 'Registry is not trusted',
    problem: say`cannot make a trusted TLS connection to ${registry}`,
    fix: {
      text: say`Check the registry's certificate. Give a private authority through spec.certSecretRef; a registry without TLS needs spec.insecure.`,
    },
  }),
  'registry-network': ({ registry }) => ({
    title: 'Registry is unreachable',
    problem: say`gets no usable answer from ${registry}`,
    fix: {
      text: say`Check the registry's status, then DNS, proxies and egress rules from the controller's pod.`,
    },
    nature: 'passing',
  }),
  'registry-page-size': ({ registry }) => ({
    title: 'Registry refuses the page size',
    problem: say`asks ${registry} for 1,000 tags at a time, which is more than it allows`,
    fix: {
      text: say`Flux has no setting for the page size. Have the registry's limit raised, or scan through a proxy or mirror that allows it.`,
    },
  }),
  'disk-full': () => ({
    title: "The controller's disk is full",
    problem: say`cannot store its tags, because the controller's disk is full`,
    fix: {
      text: say`Restart image-reflector-controller to empty its tag database, and give its /data volume more room. From Flux 2.6 it removes old data by itself.`,
    },
  }),
  'invalid-spec': () => ({
    title: 'Image repository spec is invalid',
    problem: say`has a spec that the controller cannot act on`,
    fix: {
      text: say`Correct the field that is named. spec.image takes no scheme and no tag.`,
    },
  }),
};

function refineScanFailure(
  cause: ScanCause,
  scanner: ImageRepository | InputProvider,
  message: string,
): Refinement | null {
  const isRepository = scanner.kind === 'ImageRepository';
  const { secret, serviceAccount, provider } = scanner.auth;
  switch (cause) {
    case 'registry-auth':
      return explainRegistryAuthFailure(scanner, message);
    case 'registry-tls':
      return /HTTP response to HTTPS|does not look like a TLS/.test(message)
        ? {
            problem: say`speaks TLS to a registry that serves plain HTTP`,
            ...(isRepository && !secret && !serviceAccount && provider === 'generic'
              ? {
                  text: say`Set spec.insecure, if the registry is meant to have no TLS.`,
                  patch: { spec: { insecure: true } },
                }
              : {
                  text: say`Serve the registry over TLS, and check the port in its address. Over plain HTTP, any credentials would be sent unencrypted.`,
                }),
          }
        : explainTlsFailure(message, say`put that in a Secret, and name it in spec.certSecretRef.`);
    case 'invalid-spec':
      if (/insecure/i.test(message))
        return {
          text: say`The controller runs with --insecure-allow-http=false. Serve the registry over TLS, and remove spec.insecure.`,
        };
      if (/invalid \w+ registry/.test(message)) return explainRejectedHost(scanner);
      if (isRepository && /compile regex/.test(message))
        return {
          text: say`Correct the regular expression in spec.exclusionList that Flux's message names.`,
        };
      return (
        explainDisabledFeatureGate(
          message,
          isRepository ? 'image-reflector-controller' : 'Flux Operator',
        ) ?? (isRepository ? null : { text: say`Correct the field that Flux's message names.` })
      );
    case 'disk-full':
      return /no space left/.test(message)
        ? null
        : {
            problem: say`has more tags than the controller's database takes in one entry`,
            text: say`Raise --storage-value-log-file-size on image-reflector-controller, or leave tags out with spec.exclusionList.`,
          };
    case 'registry-not-found':
      if (/Container Registry is deprecated/.test(message))
        return {
          text: say`Google's Container Registry has shut down. Move the image to Artifact Registry.`,
        };
      if (/invalid character|UNSUPPORTED|status code (405|501)/.test(message))
        return {
          problem: say`gets no list of tags from its host`,
          text: say`That host is a web page, or a proxy that lists no tags. Give spec.image the host that docker pull uses, and for a cache the registry behind it.`,
        };
      return /status code 400/.test(message)
        ? {
            text: say`The registry does not take this as an image's name. Check that it has every part, such as the registry's own name or project before the image's.`,
          }
        : null;
    case 'registry-rate-limit':
      return scanner.auth.secret === null && scanner.auth.provider === 'generic'
        ? {
            text: say`It scans without signing in, which has the lowest limit. Give it a spec.secretRef, scan less often, or let a Receiver announce pushes. Extra scans prolong the limit.`,
          }
        : null;
    default:
      return null;
  }
}

export function scanDiagnosis(
  snapshot: Snapshot,
  repository: ImageRepository | InputProvider,
  cause: ScanCause,
): Diagnosis {
  return SCAN_DIAGNOSES[cause]({
    registry: dataOf(repository, registryOf(repository.image)),
    image: dataOf(repository, repository.image),
    timeout: repository.timeout === null ? say`its timeout` : formatDuration(repository.timeout),
    rescan: commandOn(snapshot, 'reconcile', repository),
  });
}

export function diagnoseScan(
  snapshot: Snapshot,
  repository: ImageRepository | InputProvider,
  failure: Condition,
): { cause: ScanCause | null; diagnosis: Diagnosis } {
  const cause = classifyScanFailure(failure);
  if (!cause) return { cause, diagnosis: unknownFailure('Scan is failing') };
  const diagnosis = scanDiagnosis(snapshot, repository, cause);
  return {
    cause,
    diagnosis: applyRefinement(
      diagnosis,
      repository,
      refineScanFailure(cause, repository, failure.message),
    ),
  };
}
