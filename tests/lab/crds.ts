import { execFileSync } from 'node:child_process';
import { ALL_FLUX_KINDS, kindInfoOf, KINDS, type FluxKind, type Kind } from '@/lib/model/kinds';
import { parseYaml } from '@/lib/text/yaml';
import type { FluxVersion } from '../support/manifests';

export type Crd = { kind: string; metadata: { name: string }; spec: { group: string } };

/**
 * The API versions that each Flux release serves, with the storage version first. Kinds that serve only `v1`
 * are not listed.
 */
const SERVED: Record<string, Partial<Record<FluxKind, string[]>>> = {
  '2.2': {
    ImageUpdateAutomation: ['v1beta1'],
    ImageRepository: ['v1beta2', 'v1beta1'],
    ImagePolicy: ['v1beta2', 'v1beta1'],
    HelmRelease: ['v2beta2', 'v2beta1'],
  },
  '2.4': {
    ImageUpdateAutomation: ['v1beta2', 'v1beta1'],
    ImageRepository: ['v1beta2', 'v1beta1'],
    ImagePolicy: ['v1beta2', 'v1beta1'],
    HelmRelease: ['v2', 'v2beta2'],
  },
};

const OF_OTHER_PROJECTS = [
  'HTTPRoute',
  'ArtifactGenerator',
  'ResourceSetInputProvider',
  'ResourceSet',
  'Canary',
  'Rollout',
  'KnativeService',
] as const;

function schemaless(kind: Kind, versions: string[]) {
  const { group, plural } = KINDS[kind];
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' },
    },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: kindInfoOf(kind).kind ?? kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema,
        subresources: { status: {} },
      })),
    },
  };
}

/**
 * Returns the real CRDs from the flux CLI for the current version. Older versions get minimal substitute
 * CRDs, without the optional kinds.
 */
export function crdsOf(version: FluxVersion): Crd[] {
  const served = SERVED[version];
  if (served)
    return ALL_FLUX_KINDS.filter((kind) => !kindInfoOf(kind).isOptional).map((kind) =>
      schemaless(kind, served[kind] ?? ['v1']),
    );
  const args = [
    'install',
    '--export',
    '--components-extra=image-reflector-controller,image-automation-controller',
  ];
  const manifests = parseYaml(
    execFileSync('flux', args, { encoding: 'utf8', maxBuffer: 1e8 }),
  ) as Crd[];
  return [
    ...manifests.filter((manifest) => manifest?.kind === 'CustomResourceDefinition'),
    ...OF_OTHER_PROJECTS.map((kind) => schemaless(kind, KINDS[kind].versions.slice(0, 1))),
  ];
}
