import {
  describeEffect,
  buildEdit,
  formatFluxInterval,
  formatFluxTimeout,
  type Advice,
  type Effect,
} from '@/lib/analysis/advice/advice';
import { runsPerDay } from '@/lib/analysis/advice/git-cost';
import { isPolling } from '@/lib/analysis/advice/sources';
import { isRunning, runTimesOf, type WithInterval } from '@/lib/analysis/advice/workloads';
import type { Context } from '@/lib/analysis/context';
import { findWebhookCoverage } from '@/lib/analysis/receivers/inspect';
import type { WebhookTarget } from '@/lib/analysis/receivers/senders';
import { findDependentApps } from '@/lib/model/chain';
import { named, nameOf } from '@/lib/model/mentions';
import { wasKindRead } from '@/lib/model/snapshot';
import { failureOf } from '@/lib/model/status';
import { ADVICE_TRAITS, buildAdviceVerdict } from '@/lib/rules/common/advice-rule';
import { formatNumber } from '@/lib/text/quantity';
import { say } from '@/lib/text/spans';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { forKinds, type Rule } from './rule';

const LONG_INTERVAL = 15 * MINUTE;
const SUGGESTED_INTERVALS = { ImageRepository: 5 * MINUTE, GitRepository: MINUTE };
/** Used to rank advice: saving one app one minute of waiting counts as much as saving 50 requests a day. */
const BENEFIT_PER_MINUTE_SAVED = 50;

function adviseOnSource(context: Context, source: WithInterval<WebhookTarget>): Advice[] {
  const { snapshot } = context;
  const { state, receiver } = findWebhookCoverage(context, source);
  const apps = findDependentApps(snapshot, source).length;
  // Give no advice for a failing source, or when Tagtrail cannot read the Receivers that may already cover
  // it.
  const mayHaveUnreadReceiver =
    state === 'none' && !wasKindRead(snapshot, { kind: 'Receiver', namespace: source.namespace });
  if (state === 'firing' || failureOf(source) || mayHaveUnreadReceiver || apps === 0) return [];
  const interval = SUGGESTED_INTERVALS[source.kind];
  // A scan's timeout defaults to its interval, so shortening only the interval could make slow scans time
  // out.
  const needed =
    source.kind === 'ImageRepository' ? 2 * Math.max(0, ...runTimesOf(context, source)) : 0;
  const timeout = source.timeout === source.interval &&
    needed > interval && { timeout: formatFluxTimeout(needed) };
  const effect: Effect = { measure: 'wait', before: source.interval, after: interval };
  const [current, suggested] = [formatDuration(source.interval), formatDuration(interval)];
  const requests = say`${formatNumber(runsPerDay(interval, 0))} requests a day`;
  const receiverStatus = {
    none: say`None`,
    broken: say`does not work for this source`,
    configured: say`has not delivered a webhook recently, as far as Tagtrail can tell`,
  }[state];
  return [
    {
      object: source,
      title:
        source.kind === 'ImageRepository'
          ? 'Scan more often, or add a Receiver'
          : 'Fetch more often, or add a Receiver',
      situation: say`polling every ${current} with no recent webhook`,
      upshot: say`each source would then make ${requests}`,
      tradeOff: say`A shorter interval makes more requests. With a working webhook (a Receiver), you can keep the long interval.`,
      summary: say`${nameOf(source)} checks for changes only every ${current}, and Tagtrail has seen no recent webhook for it. With a ${suggested} interval, ${describeEffect(effect)}.`,
      action: say`Set spec.interval to ${formatFluxInterval(interval)}.`,
      effect,
      benefit: ((source.interval - interval) / 2 / MINUTE) * apps * BENEFIT_PER_MINUTE_SAVED,
      harm: null,
      evidence: [
        {
          label: 'Receiver',
          value: receiver ? say`${named(receiver)} ${receiverStatus}` : receiverStatus,
        },
        {
          label: 'Average wait',
          value: say`${formatDuration(source.interval / 2)}, for ${count(apps, 'app')}`,
        },
        { label: `Cost at ${suggested}`, value: requests },
      ],
      measured: [],
      edits: [buildEdit(source, { spec: { interval: formatFluxInterval(interval), ...timeout } })],
    },
  ];
}

export const intervalTooLong: Rule<never> = {
  code: 'interval-too-long',
  needs: ['ImageRepository', 'GitRepository', 'Receiver'],
  evaluatesManifests: false,
  ...ADVICE_TRAITS,
  checks: forKinds(['ImageRepository', 'GitRepository'], (context, source) =>
    isRunning(source) && source.interval > LONG_INTERVAL && isPolling(context.snapshot, source)
      ? adviseOnSource(context, source).map(buildAdviceVerdict)
      : null,
  ),
};
