// What a finding is about, and which apps it holds up.
import { appsBehind } from '@/lib/flux/chain';
import { isFluxKind } from '@/lib/flux/kinds';
import { idOf, type Controller, type FluxObject, type ImagePolicy } from '@/lib/flux/model';
import { find, type Snapshot } from '@/lib/flux/snapshot';
import { affectedBy } from './controller-down';
import type { Finding, Subject } from './finding';
import { outagesOf } from './outages';
import { isAdvisory } from './registry';
import type { Context } from './rule';

export function objectOf(
  snapshot: Snapshot,
  { object: { kind, namespace, name } }: { object: Subject },
): FluxObject | null {
  return isFluxKind(kind) ? find(snapshot, kind, { namespace: namespace ?? '', name }) : null;
}

export function deploymentOf(snapshot: Snapshot, { namespace, name }: Subject): Controller | null {
  return find(snapshot, 'Deployment', { namespace: namespace ?? '', name });
}

export function appsHeldUpBy(context: Context, finding: Finding): ImagePolicy[] {
  // Polling goes on behind a broken Receiver, and a release may deploy no app of ours.
  if (isAdvisory(finding) || ['receiver-setup', 'helm-release-stuck'].includes(finding.code))
    return [];
  const { snapshot } = context;
  const outage = outagesOf(context).find(({ subject }) => idOf(subject) === idOf(finding.object));
  const objects = outage
    ? affectedBy(snapshot, outage)
    : [objectOf(snapshot, finding) ?? []].flat();
  return [...new Set(objects.flatMap((object) => appsBehind(snapshot, object)))];
}
