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

/** Polling goes on behind a broken Receiver, a release may deploy no app of ours, and the rest still deliver. */
const HOLDING_NOTHING_UP = [
  'receiver-setup',
  'helm-release-stuck',
  'competing-writers',
  'owner-failing',
  'upgrade-risk',
  'tag-unstable',
];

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
  if (isAdvisory(finding) || HOLDING_NOTHING_UP.includes(finding.code)) return [];
  // The other markers of its repository work.
  if (finding.code === 'marker-problem' && finding.object.kind === 'GitRepository') return [];
  const { snapshot } = context;
  const outage = outagesOf(context).find(({ subject }) => idOf(subject) === idOf(finding.object));
  const objects = outage
    ? affectedBy(snapshot, outage)
    : [objectOf(snapshot, finding) ?? []].flat();
  return [...new Set(objects.flatMap((object) => appsBehind(snapshot, object)))];
}
