import { memoryOf, type Context } from '@/lib/analysis/context';
import { environmentOf } from '@/lib/analysis/fleet/environments';
import { findWantedHolds, writersWithFreezes } from '@/lib/analysis/fleet/freezes';
import { findAppWriters } from '@/lib/analysis/fleet/writers';
import type { Consumer } from '@/lib/analysis/trace/consumer';
import { consumersOf } from '@/lib/analysis/trace/consumers';
import { STAGE_GRACE } from '@/lib/analysis/trace/stage';
import { specHasImage } from '@/lib/analysis/trace/trace-input';
import type { FreezeHold } from '@/lib/model/holds';
import { APP_KINDS, WORKLOAD_KINDS } from '@/lib/model/kinds';
import { dataOf, nameOf } from '@/lib/model/mentions';
import type { App, TagWriter } from '@/lib/model/objects';
import { say, type Text } from '@/lib/text/spans';
import { freezeEvidence } from './common/hold-evidence';
import { forKinds, type Rule } from './rule';

/**
 * Whether the workload's tag changed after `since`. A change to its spec is not enough to prove that, because
 * specs change for other reasons too.
 */
function changedTagSince(
  context: Context,
  app: App,
  writer: TagWriter,
  { workload, images }: Consumer,
  since: number,
): boolean {
  const rollouts = memoryOf(context, app)?.rollouts;
  const rollout = rollouts?.findLast(({ tag }) => images.some((image) => image.tag === tag));
  if (rollout?.times.applied !== undefined) return rollout.times.applied > since;
  if ((workload.specChangedAt ?? workload.rollout.at ?? 0) <= since) return false;
  const written =
    writer.kind === 'ImageUpdateAutomation' ? writer.observedPolicies?.[app.name] : writer.selected;
  const pushedAt = writer.kind === 'ImageUpdateAutomation' ? (writer.lastPush?.at ?? 0) : 0;
  // The tag counts as changed if it is not the tag that Flux wrote, so someone set it by hand, or if Flux
  // pushed it shortly before the freeze or later.
  return (
    written != null &&
    (specHasImage({ images }, written) === false || pushedAt > since - STAGE_GRACE)
  );
}

function explainUpdateDuringFreeze(writer: TagWriter, { exception }: FreezeHold): Text {
  if (exception)
    return say`${nameOf(writer)} was resumed by ${dataOf(writer, exception.by)}, as an exception to the freeze.`;
  return writer.suspended
    ? say`A freeze stops only new commits by Flux. This tag was committed before the freeze began, by hand, or while the automation was briefly running.`
    : say`${nameOf(writer)} is running again, although the freeze has not ended.`;
}

export const freezeBroken: Rule<never> = {
  code: 'freeze-broken',
  causes: [],
  needs: ['ImageUpdateAutomation', ...WORKLOAD_KINDS],
  evaluatesManifests: false,
  label: 'Updated while frozen',
  blocksApps: false,
  incident: { rootCause: (_, { code }) => ({ key: code }) },
  checks: forKinds<App['kind'], never>(APP_KINDS, (context, app) => {
    if (!context.freezes?.length && !writersWithFreezes.group(context.snapshot, app.namespace))
      return null;
    const [broken] = findAppWriters(context, app).flatMap((writer) =>
      findWantedHolds(context, writer).freezes.flatMap((freeze) =>
        consumersOf(context, app)
          .filter(
            (each) =>
              environmentOf(context, each).name === freeze.environment &&
              changedTagSince(context, app, writer, each, freeze.since),
          )
          .map((consumer) => ({ writer, freeze, consumer })),
      ),
    );
    if (!broken) return null;
    const {
      writer,
      freeze,
      consumer: { workload, images },
    } = broken;
    return {
      cause: null,
      severity: 'warning',
      title: 'An update was deployed during a freeze',
      summary: say`${nameOf(workload)} was updated to ${dataOf(workload, images[0]?.tag ?? '')} while ${dataOf(writer, freeze.environment)} is frozen.`,
      since: workload.specChangedAt,
      evidence: freezeEvidence(writer, freeze),
      fix: {
        text: say`${explainUpdateDuringFreeze(writer, freeze)} Roll the tag back if it was not meant to be deployed.`,
      },
    };
  }),
};
