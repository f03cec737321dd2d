import type { Context } from '@/lib/analysis/context';
import { pinPatch } from '@/lib/analysis/trace/choice';
import { isDelivered } from '@/lib/analysis/trace/delivered';
import { markerLookupOf } from '@/lib/analysis/trace/marker-lookup';
import { markersFor, markerText, suggestMarkerField } from '@/lib/analysis/trace/policy-markers';
import { shortCommit, type DelayCause, type Stage } from '@/lib/analysis/trace/stage';
import { compareLinkOf, traceOf, type Trace } from '@/lib/analysis/trace/trace';
import { kubectl } from '@/lib/model/commands';
import type { FindingHead } from '@/lib/model/finding';
import { APP_KINDS, FLUX_KINDS, WORKLOAD_KINDS } from '@/lib/model/kinds';
import { commandOn, dataOf, describeMomentByMinute, named, subjectOf } from '@/lib/model/mentions';
import { idOf, isApp, type App } from '@/lib/model/objects';
import { patchOf, type RichEvidence, type RichFix } from '@/lib/model/rich-finding';
import { find, objectOf, thisMinute, type Snapshot } from '@/lib/model/snapshot';
import { say, type Text } from '@/lib/text/spans';
import { capitalise, ownWords } from '@/lib/text/words';
import { warnOfSuspendedAutomation } from './common/rollback-advice';
import { separateRootCause } from './common/root-causes';
import { causesIn, forKinds, type RootCause, type Rule } from './rule';

const TITLES = {
  'not-committed': 'New tag is not committed',
  reverted: 'Tag was reverted in Git, and will come back',
  'awaiting-reapply': 'New tag is waiting for the next apply',
  'awaiting-merge': 'New tag is waiting to be merged',
  'source-pinned': 'Git source does not follow the branch',
  'source-behind': 'Commit is not fetched',
  'apply-failing': 'Commit is not applied',
  'workload-behind': 'Workload still has the old tag',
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

function describeFix({ policy }: Trace, cause: DelayCause): Text {
  switch (cause) {
    case 'not-committed':
      return say`Check that a file under the automation's update path has the marker ${dataOf(policy, markerText(policy))} at the end of the image line. Then reconcile the automation.`;
    case 'reverted':
      return say`Reverting the commit does not work, because the automation writes the tag again even while the policy is suspended.`;
    case 'awaiting-merge':
      return say`Merge the branch when it has been reviewed. If the branch has been deleted, reconcile the automation to push it again.`;
    case 'source-pinned':
      return say`Change the GitRepository's spec.ref to a revision that includes the commit, or to the branch that the automation pushes to.`;
    case 'source-behind':
      return say`Reconcile the source. If the source still does not fetch the commit, read its status message for the reason.`;
    case 'apply-failing':
    case 'awaiting-reapply':
      return say`If Flux reports an error, fix that first. Then reconcile the object that applies the change.`;
    case 'rollout-stuck':
      return say`Find out why the workload's new pods do not become ready.`;
    case 'workload-behind':
      return say`Check that the line that sets this workload's image has a marker. Then check whether an overlay, a patch, a Helm value or a manual edit overrides that line.`;
  }
}

function buildCommand(
  snapshot: Snapshot,
  { objects: [holder], toReconcile, pod, cause }: Stage,
): Text | undefined {
  if (toReconcile !== undefined)
    return toReconcile ? commandOn(snapshot, 'reconcile', toReconcile) : undefined;
  if (!holder || cause === 'source-pinned') return undefined;
  if (!('rollout' in holder)) return commandOn(snapshot, 'reconcile', holder);
  const run = (...words: string[]): Text =>
    dataOf(holder, kubectl(snapshot, holder.namespace, ...words));
  const container = pod?.trouble?.restarts ? pod.trouble.container : null;
  if (pod)
    return container
      ? run('logs', pod.name, '-c', container, '--previous')
      : run('describe', 'pod', pod.name);
  const primary = find(snapshot, 'AppDeployment', {
    namespace: holder.namespace,
    name: `${holder.name}-primary`,
  });
  if (cause === 'rollout-stuck' && primary?.controlledBy?.kind === 'Canary')
    return run('describe', `canary/${primary.controlledBy.name}`);
  return run(
    'describe',
    `${holder.type === 'KnativeService' ? 'ksvc' : holder.type.toLowerCase()}/${holder.name}`,
  );
}

function buildFix(context: Context, trace: Trace, stop: Stage, cause: DelayCause): RichFix {
  const { snapshot } = context;
  const { policy } = trace;
  const { rollBackTo: lastGood, advice = describeFix(trace, cause) } = stop;
  const patch = lastGood && pinPatch(snapshot, policy, lastGood.tag);
  const target: Text = lastGood
    ? dataOf(lastGood.from, lastGood.tag, say`the last good tag`)
    : say`the last good tag`;
  const rollBack: Text =
    cause === 'reverted'
      ? say` To stay on ${target}, pin the policy to it in Git.`
      : cause === 'rollout-stuck' && (patch || !lastGood)
        ? say` To roll back, pin the ${ownWords(FLUX_KINDS[policy.kind].noun)} to ${target}${policy.kind === 'ImagePolicy' ? '. Reverting the commit does not work, because the automation would write the new tag again' : ''}.${warnOfSuspendedAutomation(context, policy)}`
        : say``;
  const command = buildCommand(snapshot, stop);
  return {
    text: dataOf(
      stop.objects[0] ?? [],
      say`${advice}${rollBack}`,
      say`Ask whoever runs Flux on this cluster.`,
    ),
    ...(command && { command }),
    ...(patch && { change: { ...patchOf(policy, patch, [lastGood.from]), pinTo: lastGood.tag } }),
  };
}

/** Whether a faulty marker explains why a workload lacks the tag. `marker-problem` already reports that. */
function hasFaultyMarker(context: Context, policy: App): boolean {
  return markersFor(context, policy).markers.some(
    ({ marker, writers }) =>
      writers.length > 0 &&
      (marker.problem ?? marker.conflictingTagMarker ?? suggestMarkerField(marker)),
  );
}

/** Apps that are blocked by the same source or Kustomization share one incident. */
function rootCause(snapshot: Snapshot, finding: FindingHead): RootCause {
  const { cause, holder } = finding;
  return holder && cause !== 'reverted'
    ? { key: `${cause} ${idOf(holder)}` }
    : separateRootCause(snapshot, finding);
}

function findTrace(context: Context, finding: FindingHead): Trace | null {
  const policy = objectOf(context.snapshot, finding);
  return policy && isApp(policy) ? traceOf(context, policy) : null;
}

/** Until the Git repository has been read, a missing marker cannot be told apart from these two causes. */
function awaitsMarkers(context: Context, finding: FindingHead): boolean {
  if (finding.cause !== 'workload-behind' && finding.cause !== 'not-committed') return false;
  const automation = findTrace(context, finding)?.automation;
  return automation ? markerLookupOf(context, automation).isUnread : false;
}

/** A newer tag clears the finding at once, but only its deployment proves recovery. */
function isRecovering(context: Context, finding: FindingHead): boolean {
  const stop = findTrace(context, finding)?.stop;
  return (
    stop?.wait !== undefined && stop.wait.cause !== 'awaiting-merge' && stop.state === 'waiting'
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
  label: 'Stuck',
  blocksApps: true,
  byCause: { reverted: { label: 'Reverted' } },
  incident: { rootCause, awaitsMarkers, isRecovering },
  checks: forKinds(APP_KINDS, (context, policy) => {
    if (!policy.selected || isDelivered(context, policy)) return null;
    const trace = traceOf(context, policy);
    const { stop, stages, tag } = trace;
    // Report nothing if the delay is normal, or if another finding already explains it.
    if (!stop?.cause || (stop.cause === 'workload-behind' && hasFaultyMarker(context, policy)))
      return null;
    const { cause, at, detail } = stop;
    const now = thisMinute(context.snapshot);
    const [holder] = stop.objects;
    const link = compareLinkOf(context.snapshot, trace);
    const commit = stages[2]?.state === 'done' && stages[2].commit;
    const evidence: RichEvidence[] = [
      { label: 'Image', value: dataOf(policy, `${trace.image}:${tag}`) },
      ...stages
        .slice(1, stages.indexOf(stop))
        .flatMap((stage) =>
          stage.at === null
            ? []
            : [{ label: capitalise(stage.name), value: describeMomentByMinute(stage.at, now) }],
        ),
      ...(commit ? [{ label: 'Commit', value: dataOf(policy, shortCommit(commit)) }] : []),
      ...(stop.rollBackTo && cause === 'rollout-stuck'
        ? [{ label: 'Last working tag', value: dataOf(stop.rollBackTo.from, stop.rollBackTo.tag) }]
        : []),
      ...(link
        ? [{ label: 'Compare', value: dataOf(stop.objects, { text: link, form: 'url' }) }]
        : []),
    ];
    return {
      cause,
      severity: stop.isMinor ? 'info' : 'warning',
      title: TITLES[cause],
      summary: dataOf(
        holder ?? [],
        say`Tag ${dataOf(policy, tag ?? '')} of ${named(policy)} ${NOT_REACHED[stop.name]}. ${detail}`,
        say`${TITLES[cause]} for ${named(policy)}. The cause is in a namespace that you do not have access to.`,
      ),
      since: at,
      evidence,
      fix: buildFix(context, trace, stop, cause),
      holder: holder && subjectOf(holder),
      location: stop.location,
    };
  }),
};
