import type { Context } from '@/lib/analysis/context';
import { markerLookupOf } from '@/lib/analysis/destinations/marker-lookup';
import { withPinRecord } from '@/lib/analysis/tags/patches';
import { pinPatch, tagPolicyOf } from '@/lib/analysis/trace/choice';
import { findDelays, type SharedDelay } from '@/lib/analysis/trace/delays';
import { isDelivered } from '@/lib/analysis/trace/delivered';
import { shortCommit, type DelayCause, type Stage } from '@/lib/analysis/trace/stage';
import {
  compareLinkOf,
  traceOf,
  type DestinationTrace,
  type Trace,
} from '@/lib/analysis/trace/trace';
import type { FindingHead } from '@/lib/model/finding';
import { APP_KINDS, WORKLOAD_KINDS } from '@/lib/model/kinds';
import { commandOn, dataOf, describeMomentByMinute, named, subjectOf } from '@/lib/model/mentions';
import { idOf, isApp, type App } from '@/lib/model/objects';
import { patchOf, type RichEvidence, type RichFix } from '@/lib/model/rich-finding';
import { objectOf, thisMinute, type Snapshot } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { capitalise, ownWords } from '@/lib/text/words';
import { describeHowToPin, warnOfSuspendedAutomation } from './common/rollback-advice';
import { separateRootCause } from './common/root-causes';
import { unfollowedBranch } from './manifests/unfollowed-branch';
import { linkStuckTag } from './roots/stuck-tag-links';
import { causesIn, forKinds, type RootCause, type Rule, type Verdict } from './rule';

const TITLES = {
  'not-committed': 'New tag is not committed',
  'markers-ignored': 'Automation ignores a correct marker',
  reverted: 'Tag was reverted in Git, and will come back',
  'push-lost': 'Pushes never reach the branch',
  'awaiting-reapply': 'New tag is waiting for the next apply',
  'awaiting-merge': 'New tag is waiting to be merged',
  'branch-mismatch': 'Automation and Git source use different branches',
  'source-pinned': 'Git source does not follow the branch',
  'source-behind': 'Commit is not fetched',
  'apply-failing': 'Commit is not applied',
  'workload-behind': 'Workload still has the old tag',
  'value-unused': 'Helm chart does not use the marked value',
  'chart-not-packaged': 'Helm chart was not packaged again',
  'changed-by-hand': 'Image was changed directly in the cluster',
  'rollout-paused': 'Rollout is paused',
  'rollout-stuck': 'Rollout is stuck',
} as const satisfies Record<DelayCause, string>;

/** Completes the sentence "Tag 1.4.0 of apps/web …" for the stage at which the tag stopped. */
const NOT_REACHED = {
  scanned: 'has not been found by a registry scan',
  selected: 'has not been selected',
  committed: 'has not been committed to Git',
  fetched: 'has not been fetched from Git by the cluster',
  applied: 'has not been applied to the cluster',
  running: 'is not running',
} as const satisfies Record<Stage['name'], string>;

/** Replaces `NOT_REACHED` where the commit is not on the branch, so there is nothing for the cluster to fetch. */
const NOT_ON_BRANCH: Partial<Record<DelayCause, string>> = {
  'awaiting-merge': 'is waiting for a merge',
  'push-lost': 'is not reaching the branch that the cluster deploys',
};

function describeRollback(
  context: Context,
  policy: App,
  { delay: { cause, rollBackTo, isImageInvalid } }: SharedDelay,
  canPin: boolean,
): Text {
  const target: Text = rollBackTo
    ? dataOf(rollBackTo.from, rollBackTo.tag, say`the last good tag`)
    : say`the last good tag`;
  if (cause === 'reverted')
    return say` To stay on ${target}, ${describeHowToPin(policy, say`that tag`)}.`;
  if (rollBackTo ? !canPin : cause !== 'rollout-stuck' || isImageInvalid) return say``;
  return say` To roll back, ${describeHowToPin(policy, target)}${policy.kind === 'ImagePolicy' ? '. Reverting the commit does not work, because the automation would write the new tag again' : ''}.${warnOfSuspendedAutomation(context, policy)}`;
}

function buildFix(context: Context, policy: App, shared: SharedDelay): RichFix {
  const { snapshot } = context;
  const { stop, delay } = shared;
  const [holder] = stop.objects;
  const {
    advice,
    rollBackTo,
    toReconcile = holder && !('rollout' in holder) ? holder : null,
  } = delay;
  const pin = rollBackTo && pinPatch(snapshot, policy, rollBackTo.tag);
  const command = delay.command ?? (toReconcile && commandOn(snapshot, 'reconcile', toReconcile));
  const original = policy.kind === 'ImagePolicy' && !policy.pinRecord ? tagPolicyOf(policy) : null;
  const change = pin
    ? {
        ...patchOf(policy, withPinRecord(pin, original), [rollBackTo.from]),
        pinTo: rollBackTo.tag,
        caution: 'downgrade' as const,
      }
    : delay.change;
  return {
    text: dataOf(
      holder ?? [],
      say`${advice}${describeRollback(context, policy, shared, Boolean(pin))}`,
      say`Ask whoever runs Flux on this cluster.`,
    ),
    ...(command && { command }),
    ...(change && { change }),
  };
}

function buildEvidence(
  { snapshot }: Context,
  { policy, image, tag }: Trace,
  { stop, delay, traces }: SharedDelay,
): RichEvidence[] {
  const [{ stages }] = traces;
  const now = thisMinute(snapshot);
  const link = compareLinkOf(snapshot, traces[0]);
  const commit = stages[2]?.state === 'done' && stages[2].commit;
  const { rollBackTo, cause } = delay;
  const labelOf = (name: Stage['name']): string =>
    name === 'committed' && cause === 'push-lost' ? 'Push attempted' : capitalise(name);
  return [
    { label: 'Image', value: dataOf(policy, `${image}:${tag}`) },
    ...stages
      .slice(1, stages.indexOf(stop))
      .flatMap(({ name, at }) =>
        at === null ? [] : [{ label: labelOf(name), value: describeMomentByMinute(at, now) }],
      ),
    ...(commit ? [{ label: 'Commit', value: dataOf(policy, shortCommit(commit)) }] : []),
    ...(rollBackTo && cause !== 'reverted'
      ? [{ label: 'Last working tag', value: dataOf(rollBackTo.from, rollBackTo.tag) }]
      : []),
    ...(link
      ? [{ label: 'Compare', value: dataOf(stop.objects, { text: link, form: 'url' }) }]
      : []),
  ];
}

function buildVerdict(context: Context, trace: Trace, shared: SharedDelay): Verdict<DelayCause> {
  const { policy, tag } = trace;
  const { slot, stop, delay, traces } = shared;
  const { cause } = delay;
  const [holder] = stop.objects;
  return {
    cause,
    severity: delay.isMinor ? 'info' : 'warning',
    title: delay.title ?? TITLES[cause],
    summary: dataOf(
      holder ?? [],
      say`Tag ${dataOf(policy, tag ?? '')} of ${named(policy)} ${ownWords(NOT_ON_BRANCH[cause] ?? NOT_REACHED[stop.name])}. ${stop.detail}`,
      say`${TITLES[cause]} for ${named(policy)}. The cause is in a namespace that you do not have access to.`,
    ),
    since: stop.at,
    evidence: buildEvidence(context, trace, shared),
    fix: buildFix(context, policy, shared),
    holder: holder && subjectOf(holder),
    location: delay.location,
    destinations: traces.map(({ destination }) => destination),
    facet: slot === 0 ? undefined : ` ${slot}`,
  };
}

/** Apps that are blocked by the same source or Kustomization share one incident. */
function rootCause(snapshot: Snapshot, finding: FindingHead): RootCause {
  const { cause, holder } = finding;
  return holder && cause !== 'reverted'
    ? { key: `${cause} ${idOf(holder)}` }
    : separateRootCause(snapshot, finding);
}

/** Traces the destinations that a finding is about. */
export function traceDestinationsOf(context: Context, finding: FindingHead): DestinationTrace[] {
  const policy = objectOf(context.snapshot, finding);
  const traces = policy && isApp(policy) ? traceOf(context, policy).destinations : [];
  const own = traces.filter(({ destination }) => finding.destinations?.includes(destination.key));
  return own.length > 0 ? own : traces;
}

/** Until the Git repository has been read, a missing marker cannot be told apart from these two causes. */
function awaitsMarkers(context: Context, finding: FindingHead): boolean {
  return (
    (finding.cause === 'workload-behind' || finding.cause === 'not-committed') &&
    traceDestinationsOf(context, finding).some(
      ({ automation }) => automation && markerLookupOf(context, automation).isUnread,
    )
  );
}

/** A newer tag clears the finding at once, but only its deployment proves recovery. */
function isRecovering(context: Context, finding: FindingHead): boolean {
  return traceDestinationsOf(context, finding).some(
    ({ stop }) =>
      stop?.state === 'waiting' &&
      stop.delay?.mark !== undefined &&
      stop.delay.cause !== 'awaiting-merge',
  );
}

export const updateNotDeployed: Rule<DelayCause> = {
  code: 'update-not-deployed',
  causes: causesIn(TITLES),
  needs: [
    'ImagePolicy',
    'ImageUpdateAutomation',
    'GitRepository',
    'Kustomization',
    'HelmRelease',
    ...WORKLOAD_KINDS,
  ],
  evaluatesManifests: false,
  manifestChecks: { ImageUpdateAutomation: unfollowedBranch },
  label: 'Stuck',
  blocksApps: true,
  byCause: { reverted: { label: 'Reverted' } },
  incident: { rootCause, awaitsMarkers, isRecovering },
  findLinks: linkStuckTag,
  isFailedRelease: ({ cause, holder }) =>
    cause === 'rollout-stuck' || (cause === 'apply-failing' && holder?.kind === 'HelmRelease'),
  checks: forKinds(APP_KINDS, (context, policy) => {
    if (!policy.selected || isDelivered(context, policy)) return null;
    const trace = traceOf(context, policy);
    return findDelays(context, trace).map((shared) => buildVerdict(context, trace, shared));
  }),
};
