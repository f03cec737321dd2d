import { messageOf } from '@/lib/text/words';
import type { Caller } from './caller';
import { describePermission, type Permission } from './permissions';
import type { Rights } from './rights';

/** One cluster on which the user's name counts. */
export type Standing = { cluster: string; rights: Rights; namespaces(): Iterable<string> };

/** A right in every namespace saves asking about each object. */
function widened(permission: Permission): Permission {
  return 'path' in permission
    ? permission
    : { ...permission, namespace: undefined, name: undefined };
}

function refusalOf(permission: Permission): string {
  return `You may not ${describePermission(permission)}.`;
}

export async function signedInCaller(name: string, standings: Standing[]): Promise<Caller> {
  const learnt = await Promise.all(
    standings.map(async ({ cluster, rights, namespaces }) => {
      const isKnown = await rights.learnNamespaces(namespaces);
      // Fixed for the request, so that no answer expires halfway through a page.
      const { seesAll } = rights;
      const seen = new Set(
        seesAll ? [] : [...namespaces()].filter((namespace) => rights.sees(namespace)),
      );
      const doubt = isKnown
        ? null
        : rights.error
          ? 'the access review failed'
          : 'it does not answer';
      return {
        cluster,
        rights,
        seesAll,
        seen,
        doubt,
        unasked: new Map<string, Permission>(),
        asked: new Set<string>(),
      };
    }),
  );
  const on = (cluster: string): (typeof learnt)[number] | undefined =>
    learnt.find((each) => each.cluster === cluster);
  return {
    signedInAs: name,
    nameOn: () => name,
    cannotShare: null,
    seesAllOf: (cluster) => on(cluster)?.seesAll ?? false,
    doubtAbout: (cluster) => on(cluster)?.doubt ?? null,
    sees(cluster, namespace) {
      const standing = on(cluster);
      if (!standing) return false;
      return (
        standing.seesAll || (namespace ? standing.seen.has(namespace) : standing.seen.size > 0)
      );
    },
    lacks(cluster, permission) {
      const standing = on(cluster);
      for (const each of standing ? [widened(permission), permission] : []) {
        const isAllowed = standing?.rights.has(each);
        if (isAllowed) return null;
        if (isAllowed === false) continue;
        const key = JSON.stringify(each);
        if (!standing?.asked.has(key)) standing?.unasked.set(key, each);
        break;
      }
      return refusalOf(permission);
    },
    async settle() {
      const open = learnt.filter(({ unasked }) => unasked.size > 0);
      await Promise.all(
        open.map(({ rights, unasked, asked }) => {
          const permissions = [...unasked.values()];
          for (const key of unasked.keys()) asked.add(key);
          unasked.clear();
          return rights.learnPermissions(permissions);
        }),
      );
      return open.length > 0;
    },
    async lacksNow(cluster, permission) {
      try {
        return (await on(cluster)?.rights.askNow(permission)) ? null : refusalOf(permission);
      } catch (error) {
        return `Your rights could not be checked: ${messageOf(error)}`;
      }
    },
  };
}
