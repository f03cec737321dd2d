// Distinguishes a finding that has cleared from a finding that is missing only because Tagtrail cannot read
// the data behind it.
import type { Context } from '@/lib/analysis/context';
import { leaderMetricsOf } from '@/lib/analysis/health/leader-metrics';
import type { FindingHead } from '@/lib/model/finding';
import { ALL_KINDS, CONTROLLER_NAMESPACE_KINDS } from '@/lib/model/kinds';
import { isImageObject } from '@/lib/model/objects';
import { deploymentOf, objectOf, sourceOf } from '@/lib/model/snapshot';
import { whyNotEvaluated } from '@/lib/rules/blind-spots';
import { isUnchecked } from '@/lib/rules/evaluate';
import { ruleOf } from '@/lib/rules/registry';
import type { Member } from '@/lib/store/incident';

function hasVisibleMetrics(context: Context, { object }: FindingHead): string[] {
  const { metrics, snapshot } = context;
  const controller = deploymentOf(snapshot, object);
  if (!metrics || (controller && !leaderMetricsOf(context, controller))) return [];
  return metrics.problems.length === 0 ? ['metrics', 'all metrics'] : ['metrics'];
}

/**
 * Lists the inputs (resource kinds and metrics) that the finding's rule needs and that Tagtrail can read now.
 */
export function listReadableInputs(context: Context, finding: FindingHead): string[] {
  const needs = ruleOf(finding)?.needs ?? [];
  const places = [null, finding.object.namespace];
  const kinds = context.snapshot.sources
    .filter(
      ({ kind, state, namespace }) =>
        // A controller's pods and Lease are in the controller's namespace, which may differ from the
        // finding's namespace.
        state === 'live' &&
        needs.includes(kind) &&
        (places.includes(namespace) || CONTROLLER_NAMESPACE_KINDS.includes(kind)),
    )
    .map(({ kind }) => kind);
  return [
    ...new Set(kinds),
    ...(needs.includes('metrics') ? hasVisibleMetrics(context, finding) : []),
  ];
}

/**
 * True if the watch for the finding's object is failing. The finding is still shown, but it may be out of
 * date.
 */
export function isStale({ snapshot }: Context, { object }: FindingHead): boolean {
  const kind = ALL_KINDS.find((each) => each === object.kind);
  return kind !== undefined && sourceOf(snapshot, kind, object.namespace)?.state === 'failing';
}

export function lacksRequiredInputs(
  context: Context,
  { finding, requiredInputs }: Member,
): boolean {
  const readableInputs = listReadableInputs(context, finding);
  const object = objectOf(context.snapshot, finding);
  const isUnevaluated =
    object !== null && isImageObject(object) && whyNotEvaluated(context, object) !== null;
  if (isUnchecked(context, finding.object)) return true;
  return (
    isUnevaluated ||
    isStale(context, finding) ||
    !requiredInputs.every((input) => readableInputs.includes(input))
  );
}
