// Works out in which of an incident's namespaces the caller may acknowledge it, add a note or close it.
import { permissionToPatch, type Permission } from '@/lib/auth/permissions';
import type { VisibleIncident, VisibleMember } from '@/lib/auth/scope/incident-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { groupBy } from '@/lib/model/group-by';
import { namespaceOf } from '@/lib/store/incident';

const ENDED = 'This incident has already ended.';

export type IncidentRights = {
  /** The incident's findings in the namespaces where the caller may act. Empty if `refusal` is set. */
  members: VisibleMember[];
  namespaces: (string | null)[];
  /** True if the caller may act in every namespace, including namespaces that join the incident later. */
  isClusterWide: boolean;
  /** The permissions that must be confirmed with the cluster before the action is saved. */
  permissions: Permission[];
  refusal: string | null;
};

export function findRights(
  { caller }: Viewer,
  { cluster, members }: VisibleIncident,
): IncidentRights {
  const byNamespace = groupBy(members, namespaceOf);
  const patchFirstObject = permissionToPatch(members[0].finding.object);
  // Check for cluster-wide permission first. That takes one access review instead of one for each namespace.
  const patchEverywhere = permissionToPatch({ ...members[0].finding.object, namespace: null });
  if ([patchFirstObject, patchEverywhere].every((each) => !caller.explainDenial(cluster, each))) {
    const namespaces = [...byNamespace.keys()];
    return {
      members,
      namespaces,
      isClusterWide: true,
      permissions: [patchFirstObject, patchEverywhere],
      refusal: null,
    };
  }
  const allowed = [...byNamespace].flatMap(([namespace, own]) => {
    const permission = own[0] && permissionToPatch(own[0].finding.object);
    return permission && !caller.explainDenial(cluster, permission)
      ? [{ namespace, own, permission }]
      : [];
  });
  return {
    members: allowed.flatMap(({ own }) => own),
    namespaces: allowed.map(({ namespace }) => namespace),
    isClusterWide: false,
    permissions:
      allowed.length > 0 ? allowed.map(({ permission }) => permission) : [patchFirstObject],
    refusal: allowed.length > 0 ? null : caller.explainDenial(cluster, patchFirstObject),
  };
}

/**
 * Returns the reason why the caller cannot acknowledge the incident. Returns null if one of their namespaces
 * is still affected and not yet acknowledged.
 */
export function refusalToAcknowledge(
  { acknowledgements }: VisibleIncident,
  { members }: IncidentRights,
): string | null {
  const open = members.filter(({ standing }) => standing !== null);
  const entries = open.map((member) => acknowledgements.get(namespaceOf(member)));
  if (entries.some((entry) => !entry)) return null;
  return entries[0] ? `${entries[0].actor} has already acknowledged this incident.` : ENDED;
}

/**
 * Returns the reason why the incident cannot be closed by hand, or null if it can. Closing by hand is allowed
 * only when Tagtrail cannot detect the recovery itself.
 */
export function refusalToClose(_: VisibleIncident, { members }: IncidentRights): string | null {
  const standings = members.flatMap(({ standing }) => standing ?? []);
  if (standings.length === 0) return ENDED;
  return standings.includes('reported') || standings.every((each) => each === 'clearing')
    ? 'Tagtrail is still monitoring this incident, and will close it when the fault clears.'
    : null;
}
