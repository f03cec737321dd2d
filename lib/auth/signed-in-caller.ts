import { delay } from 'es-toolkit';
import { messageOf } from '@/lib/text/words';
import type { Caller } from './caller';
import { describePermission, type Permission } from './permissions';
import { REVIEW_TIMEOUT, type UserRights } from './rights';

/** The user's permissions on one cluster that accepts their identity. */
export type ClusterAccess = { cluster: string; rights: UserRights; namespaces(): Iterable<string> };

/**
 * Widens a permission to the whole cluster. A user who has the wider permission needs no check for each
 * object.
 */
function toClusterWide(permission: Permission): Permission {
  return 'path' in permission
    ? permission
    : { ...permission, namespace: undefined, name: undefined };
}

function refusalOf(permission: Permission): string {
  return `You do not have permission to ${describePermission(permission)}.`;
}

/**
 * Loads the namespaces that the user may see on each cluster. Once one cluster has answered, the request
 * waits only briefly for the others, which finish in the background.
 */
function loadNamespaceAccess(accesses: ClusterAccess[]): Promise<boolean[]> {
  const loads = accesses.map(({ rights, namespaces }) => ({
    rights,
    isKnown: rights.loadNamespaces(namespaces),
  }));
  const oneAnswered = new Promise<void>((resolve) => {
    for (const { isKnown } of loads)
      isKnown.then(
        (isLoaded) => isLoaded && resolve(),
        () => undefined,
      );
  });
  return Promise.all(
    loads.map(async ({ rights, isKnown }) => {
      const cutShort = oneAnswered.then(() => delay(Math.max(rights.remainingWait, 0)));
      return (await Promise.race([isKnown, cutShort])) ?? false;
    }),
  );
}

export async function signedInCaller(name: string, accesses: ClusterAccess[]): Promise<Caller> {
  const known = await loadNamespaceAccess(accesses);
  const clusterStates = accesses.map(({ cluster, rights, namespaces }, index) => {
    // Copy the results of the access reviews now, so that none expires from the cache in the middle of this request.
    const { seesAll } = rights;
    const seen = new Set(
      seesAll ? [] : [...namespaces()].filter((namespace) => rights.sees(namespace)),
    );
    const accessCheckError = known[index] ? null : rights.accessCheckError;
    return {
      cluster,
      rights,
      seesAll,
      seen,
      accessCheckError,
      unasked: new Map<string, Permission>(),
      asked: new Set<string>(),
    };
  });
  const stateOn = (cluster: string): (typeof clusterStates)[number] | undefined =>
    clusterStates.find((each) => each.cluster === cluster);
  return {
    signedInAs: name,
    nameOn: () => name,
    shareDenial: null,
    seesAllOf: (cluster) => stateOn(cluster)?.seesAll ?? false,
    accessCheckErrorOn: (cluster) => stateOn(cluster)?.accessCheckError ?? null,
    sees(cluster, namespace) {
      const access = stateOn(cluster);
      if (!access) return false;
      return access.seesAll || (namespace ? access.seen.has(namespace) : access.seen.size > 0);
    },
    explainDenial(cluster, permission) {
      const access = stateOn(cluster);
      for (const each of access ? [toClusterWide(permission), permission] : []) {
        const isAllowed = access?.rights.has(each);
        if (isAllowed) return null;
        if (isAllowed === false) continue;
        const key = JSON.stringify(each);
        if (!access?.asked.has(key)) access?.unasked.set(key, each);
        break;
      }
      return refusalOf(permission);
    },
    async checkPendingPermissions() {
      const open = clusterStates.filter(({ unasked }) => unasked.size > 0);
      const answered = Promise.all(
        open.map(({ rights, unasked, asked }) => {
          const permissions = [...unasked.values()];
          for (const key of unasked.keys()) asked.add(key);
          unasked.clear();
          return rights.loadPermissions(permissions);
        }),
      );
      await (clusterStates.length > 1 && open.length > 0
        ? Promise.race([answered, delay(REVIEW_TIMEOUT)])
        : answered);
      return open.length > 0;
    },
    async explainDenialNow(cluster, permission) {
      try {
        return (await stateOn(cluster)?.rights.checkNow(permission)) ? null : refusalOf(permission);
      } catch (error) {
        return `Your permissions could not be checked: ${messageOf(error)}`;
      }
    },
  };
}
