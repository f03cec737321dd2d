import type { Context } from '@/lib/analysis/context';
import type { Consumer } from '@/lib/analysis/trace/consumer';
import { ancestorsOf, normalisePath } from '@/lib/model/folders';
import {
  DEFAULT_ORGANISATION,
  matchesGlob,
  type EnvironmentRule,
  type Organisation,
} from '@/lib/model/organisation';
import { find } from '@/lib/model/snapshot';

// Which environment a workload is in: by the config file, or else by the names around it.

/** What a name was taken from. */
export type EnvironmentBasis = 'config' | 'namespace' | 'folder' | 'cluster';
export type Environment = { name: string; basis: EnvironmentBasis };
export type WorkloadLocation = {
  namespace: string;
  labels: Record<string, string>;
  folders: string[];
};

/** The usual names, in the usual order of promotion. */
const COMMON_ENVIRONMENTS = [
  'sandbox',
  'sbox',
  'dev',
  'develop',
  'development',
  'test',
  'testing',
  'qa',
  'integration',
  'perf',
  'uat',
  'demo',
  'stage',
  'staging',
  'stg',
  'preprod',
  'prod',
  'prd',
  'production',
];

/** For a workload that no configured environment matches. */
export const OTHER_ENVIRONMENT = 'other';

function findCommonEnvironmentIn(name: string): string | undefined {
  return name
    .toLowerCase()
    .replace(/pre-?prod(uction)?/, 'preprod')
    .replace(/non-?prod/, '')
    .split(/[^a-z]+/)
    .findLast((word) => COMMON_ENVIRONMENTS.includes(word));
}

export function labelsOfNamespace({ snapshot }: Context, name: string): Record<string, string> {
  return find(snapshot, 'Namespace', { namespace: name, name })?.labels ?? {};
}

function matchesRule(
  context: Context,
  { clusters, namespaces, labels = {}, paths }: EnvironmentRule,
  located: WorkloadLocation,
): boolean {
  const hasLabel = ([key, value]: [string, string]): boolean =>
    (located.labels[key] ?? labelsOfNamespace(context, located.namespace)[key]) === value;
  return (
    (!clusters || matchesGlob(clusters, context.snapshot.cluster)) &&
    (!namespaces || matchesGlob(namespaces, located.namespace)) &&
    Object.entries(labels).every(hasLabel) &&
    (!paths ||
      located.folders
        .flatMap(ancestorsOf)
        .some((folder) => matchesGlob(paths.map(normalisePath), folder)))
  );
}

export function resolveEnvironment(context: Context, located: WorkloadLocation): Environment {
  const {
    organisation: { environments } = DEFAULT_ORGANISATION,
    snapshot: { cluster },
  } = context;
  if (environments.length > 0)
    return {
      name:
        environments.find((rule) => matchesRule(context, rule, located))?.name ?? OTHER_ENVIRONMENT,
      basis: 'config',
    };
  const byNamespace = findCommonEnvironmentIn(located.namespace);
  if (byNamespace) return { name: byNamespace, basis: 'namespace' };
  // A whole folder name counts, so that an app called test-runner is no environment.
  const byFolder = located.folders
    .flatMap((folder) => folder.toLowerCase().split('/'))
    .findLast((part) => COMMON_ENVIRONMENTS.includes(part));
  return byFolder
    ? { name: byFolder, basis: 'folder' }
    : { name: findCommonEnvironmentIn(cluster) ?? cluster, basis: 'cluster' };
}

export function environmentOf(
  context: Context,
  { workload, kustomization, folders }: Consumer,
): Environment {
  return resolveEnvironment(context, {
    namespace: workload.namespace,
    labels: workload.labels,
    folders: kustomization ? [...folders, kustomization.folder] : [],
  });
}

export function inPromotionOrder(
  names: Iterable<string>,
  { environments }: Organisation,
): string[] {
  const order =
    environments.length > 0 ? environments.map(({ name }) => name) : COMMON_ENVIRONMENTS;
  const rank = (name: string): number =>
    order.includes(name) ? order.indexOf(name) : order.length;
  return [...new Set(names)].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
}
