import type { Permission } from '@/lib/auth/permissions';
import { seeingOnly, type Asker } from './demo';

/** A signed-in person who may see and change everything in some namespaces, and nothing else. */
export function tenantOf(admin: Asker, name: string, owns: (namespace: string) => boolean): Asker {
  const { runtime, caller } = seeingOnly(admin, owns);
  const explainDenial = (_: string, permission: Permission) =>
    'namespace' in permission && permission.namespace && owns(permission.namespace)
      ? null
      : 'Not allowed.';
  return {
    runtime,
    caller: {
      ...caller,
      signedInAs: name,
      nameOn: () => name,
      explainDenial,
      explainDenialNow: async (...asked) => explainDenial(...asked),
    },
  };
}
