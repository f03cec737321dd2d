// Works out which of an environment's automations a user has permission to freeze or thaw.
import { permissionToPatchAll } from '@/lib/auth/permissions';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { appsIn, objectsIn } from '@/lib/features/clusters';
import type { FreezeScope } from '@/lib/model/holds';
import { APP_KINDS, kindInfoOf, WRITER_KINDS, type Kind } from '@/lib/model/kinds';
import type { App, FluxObject } from '@/lib/model/objects';

export function appsInEnvironment(cluster: ClusterView, environment: string): App[] {
  return appsIn([cluster])
    .map(({ object }) => object)
    .filter((app) =>
      cluster.fleet.placementsOf(app).some((each) => each.environment === environment),
    );
}

/**
 * Finds the automations and input providers that deliver tags to an environment, or that are annotated with a
 * freeze of that environment.
 */
export function findWriters(cluster: ClusterView, environment: string): FluxObject[] {
  return WRITER_KINDS.flatMap((kind) =>
    objectsIn([cluster], kind).map(({ object }): FluxObject => object),
  ).filter(
    (writer) =>
      writer.freezes.some((hold) => hold.environment === environment) ||
      cluster.fleet.environmentsWrittenBy(writer).includes(environment),
  );
}

/**
 * Finds the widest scopes in which the caller may patch the environment's automations and input providers. It
 * tries the whole cluster, then each namespace, then single objects. Cached permissions can be a minute old,
 * so each scope is authorised again when the freeze is saved.
 */
export function findPermittedScopes(cluster: ClusterView, environment: string): FreezeScope[] {
  const writers = findWriters(cluster, environment);
  const isPermitted = (scope: FreezeScope): boolean =>
    cluster.explainMissingPermission(permissionToPatchAll(scope)) === null;
  return WRITER_KINDS.flatMap((kind) => {
    const ofKind = writers.filter((writer) => writer.kind === kind);
    // Input providers come from Flux Operator, which most clusters do not have installed.
    const isInstalled = cluster.snapshot.sources.some(
      (each) => each.kind === kind && each.apiVersion,
    );
    if (kindInfoOf(kind).isOptional && !isInstalled) return [];

    const everywhere = { kind, namespace: null, name: null };
    if (cluster.seesWholeCluster && isPermitted(everywhere)) return [everywhere];
    return [...new Set(ofKind.map(({ namespace }) => namespace))].flatMap(
      (namespace): FreezeScope[] => {
        const inNamespace = { kind, namespace, name: null };
        if (isPermitted(inNamespace)) return [inNamespace];
        return ofKind
          .filter((writer) => writer.namespace === namespace)
          .map(({ name }) => ({ kind, namespace, name }))
          .filter(isPermitted);
      },
    );
  });
}

const KINDS_FOR_FREEZES: readonly Kind[] = [...WRITER_KINDS, ...APP_KINDS];

/**
 * Whether the cluster, its automations or its policies cannot be read. A freeze may then be incomplete,
 * because the cluster could have automations for any environment.
 */
export function isClusterUnreadable({
  isReady,
  unreachable,
  accessCheckError,
  snapshot,
}: ClusterView): boolean {
  const isKindUnreadable = snapshot.sources.some(
    ({ kind, state }) =>
      KINDS_FOR_FREEZES.includes(kind) &&
      (state === 'failing' || (state === 'forbidden' && !kindInfoOf(kind).isOptional)),
  );
  return !isReady || isKindUnreadable || (unreachable ?? accessCheckError) !== null;
}
