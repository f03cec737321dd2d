import type { Permission } from './permissions';

/** Whoever a page, an API answer or an action is for. Every read and every write takes one. */
export type Caller = {
  /** Null where nobody signs in. */
  signedInAs: string | null;
  /** The name that goes into the audit log. */
  nameOn(cluster: string): string;
  /** A null namespace is the cluster itself. */
  sees(cluster: string, namespace: string | null): boolean;
  seesAllOf(cluster: string): boolean;
  /** Why the caller's rights on a cluster could not be checked, in which case they see none of it. */
  accessCheckErrorOn(cluster: string): string | null;
  /**
   * Why the caller lacks a permission, or null if they have it. For display only: the answer may be a minute old,
   * and a permission that has not been checked yet counts as refused until `settle`.
   */
  explainDenial(cluster: string, permission: Permission): string | null;
  /** Checks the permissions that `lacks` had no answer for. True if there were any, so the read must run again. */
  checkPendingPermissions(): Promise<boolean>;
  /** Like `lacks`, for a write: it asks the cluster every time. */
  explainDenialNow(cluster: string, permission: Permission): Promise<string | null>;
  /** Why the caller cannot create share links, or null if they can. */
  shareDenial: string | null;
};

/** Someone who sees everything or nothing, and is refused everything or nothing. */
function fixedCaller(nameOn: Caller['nameOn'], isSeeing: boolean, refusal: string | null): Caller {
  return {
    signedInAs: null,
    nameOn,
    sees: () => isSeeing,
    seesAllOf: () => isSeeing,
    accessCheckErrorOn: () => null,
    explainDenial: () => refusal,
    checkPendingPermissions: async () => false,
    explainDenialNow: async () => refusal,
    shareDenial: refusal,
  };
}

/** A caller with every right, who is audited under the given name. */
export function trustedCaller(nameOn: Caller['nameOn']): Caller {
  return fixedCaller(nameOn, true, null);
}

/** The person at this machine, who has the rights of the kubeconfig's user. */
export function localCaller(clusters: readonly { name: string; userName: string }[]): Caller {
  return trustedCaller(
    (cluster) => clusters.find(({ name }) => name === cluster)?.userName ?? 'unknown',
  );
}

/** Everyone, under `--auth none`. */
export const ANYONE = fixedCaller(
  () => 'anonymous',
  true,
  'Nobody signs in under --auth none, so Tagtrail only shows.',
);

export const NOBODY = fixedCaller(() => 'anonymous', false, 'Sign in first.');

export function findDenial(
  caller: Caller,
  cluster: string,
  permissions: Permission[],
): string | null {
  return (
    permissions.map((permission) => caller.explainDenial(cluster, permission)).find(Boolean) ?? null
  );
}

export async function findDenialNow(
  caller: Caller,
  cluster: string,
  permissions: Permission[],
): Promise<string | null> {
  const refusals = await Promise.all(
    permissions.map((permission) => caller.explainDenialNow(cluster, permission)),
  );
  return refusals.find(Boolean) ?? null;
}
