// The Kubernetes RBAC permissions that each view and action needs.
import type { FreezeScope } from '@/lib/model/holds';
import { ALL_KINDS, hasRole, KINDS } from '@/lib/model/kinds';

export type Permission =
  | { verb: string; path: string }
  | {
      verb: string;
      group: string;
      resource: string;
      subresource?: string;
      namespace?: string;
      name?: string;
    };

type Named = { namespace: string | null; name: string };

const KINDS_THAT_GRANT_A_VIEW = ALL_KINDS.filter(
  (kind) => hasRole(kind, 'writer') || hasRole(kind, 'app'),
);

/** A user who has any one of these permissions may see the namespace. A null namespace means all namespaces. */
export function permissionsToView(namespace: string | null): Permission[] {
  return KINDS_THAT_GRANT_A_VIEW.map((kind) => KINDS[kind]).map(({ group, plural }) => ({
    verb: 'list',
    group,
    resource: plural,
    namespace: namespace ?? undefined,
  }));
}

/**
 * Returns the permission to patch an object. For a cluster-wide target or an unknown kind, returns the
 * permission to patch every automation.
 */
export function permissionToPatch({ kind, namespace, name }: Named & { kind: string }): Permission {
  const known = ALL_KINDS.find((each) => each === kind);
  const { group, plural: resource } = KINDS[known && namespace ? known : 'ImageUpdateAutomation'];
  return { verb: 'patch', group, resource, ...(known && namespace && { namespace, name }) };
}

/** Returns the permission to patch every object that a freeze covers. */
export function permissionToPatchAll({ kind, namespace, name }: FreezeScope): Permission {
  const { group, plural: resource } = KINDS[kind];
  return { verb: 'patch', group, resource, ...(namespace && { namespace }), ...(name && { name }) };
}

function onPod({ namespace, name }: Named, verb: string, subresource?: string): Permission {
  return {
    verb,
    group: '',
    resource: 'pods',
    subresource,
    namespace: namespace ?? undefined,
    name,
  };
}

export function permissionToReadLog(pod: Named): Permission {
  return onPod(pod, 'get', 'log');
}

/** A goroutine capture includes the pod's log, so it needs both permissions. */
export function permissionsToDump(pod: Named): Permission[] {
  return [permissionToReadLog(pod), onPod(pod, 'create', 'portforward')];
}

export function permissionToRestart(pod: Named): Permission {
  return onPod(pod, 'delete');
}

export const SCRAPE_PERMISSION: Permission = { verb: 'get', path: '/metrics' };

export function describePermission(permission: Permission): string {
  if ('path' in permission) return `${permission.verb} ${permission.path}`;
  const { verb, resource, subresource, namespace } = permission;
  return `${verb} ${resource}${subresource ? `/${subresource}` : ''} in ${namespace ? `namespace ${namespace}` : 'every namespace'}`;
}
