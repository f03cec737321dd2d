import { editOf, goTimeout, type Advice } from '@/lib/analysis/advice/advice';
import { runTimesOf } from '@/lib/analysis/advice/workloads';
import type { Context } from '@/lib/analysis/context';
import { automationCause, scanCause } from '@/lib/analysis/failures/causes';
import type { Source } from '@/lib/analysis/receivers/senders';
import { quantile } from '@/lib/analysis/series/quantile';
import type { Periodic } from '@/lib/analysis/stalls/queues';
import { automationsOn } from '@/lib/model/links';
import { nameOf } from '@/lib/model/mentions';
import { failureOf, isPaused } from '@/lib/model/status';
import { ADVICE_TRAITS, adviceVerdict } from '@/lib/rules/common/advice-rule';
import { say, type Text } from '@/lib/text/spans';
import { formatDuration, MINUTE } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import type { Rule } from './rule';

const TIGHT = 0.7;
const FEWEST_RUNS = 5;
/** Flux's default for Git. A timeout that fails at or above it is more likely a sick host. */
const USUAL_TIMEOUT = MINUTE;
const BENEFIT = 1000;

function isTimingOut(object: Periodic): boolean {
  const failure = failureOf(object);
  if (!failure) return false;
  return object.kind === 'ImageRepository'
    ? scanCause(failure) === 'registry-timeout'
    : automationCause(failure, false) === 'git-timeout';
}

/** `users` are the objects whose runs the source's timeout bounds. */
function forSource(context: Context, source: Source, users: Periodic[]): Advice[] {
  const { timeout } = source;
  if (!timeout) return [];
  const timingOut = users.filter(isTimingOut);
  // A run that the timeout cut off does not say how long it needed.
  const finished = users.map((user) =>
    runTimesOf(context, user).filter((time) => !timingOut.includes(user) || time < timeout * 0.95),
  );
  const slow = finished.reduce(
    (most, times) => (times.length >= FEWEST_RUNS ? Math.max(most, quantile(times, 0.9)) : most),
    0,
  );
  const isTight = slow >= TIGHT * timeout;
  if (!isTight && !(timingOut.length > 0 && timeout < USUAL_TIMEOUT)) return [];

  const needed = isTight ? slow : timeout;
  const better = Math.ceil((2 * needed) / MINUTE) * MINUTE;
  const now = formatDuration(timeout);
  const finding: Text = isTight
    ? say`slow runs take ${formatDuration(slow)}`
    : say`runs are failing on it`;
  return [
    {
      object: source,
      title: 'Allow more time',
      situation: say`with a ${now} timeout`,
      upshot: say`it no longer fails when the host is a little slow`,
      tradeOff: say`A hang then takes that much longer to be reported.`,
      summary: say`${nameOf(source)} times out after ${now}, and ${finding}.`,
      action: say`Set spec.timeout to ${goTimeout(better)}.`,
      effect: { measure: 'timeout', before: needed / timeout, after: needed / better },
      benefit: BENEFIT * users.length,
      harm:
        timingOut.length > 0
          ? say`${count(timingOut.length, 'object is', 'objects are')} failing with a timeout`
          : null,
      evidence: [
        {
          label: 'Timeout',
          value:
            source.kind === 'ImageRepository' && timeout === source.interval
              ? say`${now}, the same as its interval, which is the default`
              : now,
        },
        ...(isTight
          ? [{ label: 'Slow runs', value: say`${formatDuration(slow)}, at the 90th percentile` }]
          : []),
      ],
      measured: isTight ? ['run time'] : [],
      edits: [editOf(source, { spec: { timeout: goTimeout(better) } })],
    },
  ];
}

export const timeoutTooTight: Rule<never> = {
  code: 'timeout-too-tight',
  needs: ['ImageRepository', 'GitRepository'],
  judgesManifests: false,
  ...ADVICE_TRAITS,
  checks: {
    GitRepository(context, source) {
      const users = automationsOn(context.snapshot, source).filter((each) => !isPaused(each));
      return forSource(context, source, users).map(adviceVerdict);
    },
    ImageRepository: (context, source) =>
      isPaused(source) ? null : forSource(context, source, [source]).map(adviceVerdict),
  },
};
