// Limits how often `--auto-restart` may restart a controller. The count comes from the audit log, so
// restarting Tagtrail does not reset it.
import type { AuditRecord } from '@/lib/store/audit-store';
import { MINUTE } from '@/lib/text/time';

export const AUTO_RESTART_ACTOR = 'tagtrail:auto-restart';
const RESTART_SPACING = 15 * MINUTE;
const MAX_RESTARTS_PER_DAY = 6;

export type Budget = 'go' | 'wait' | { givenUp: string };

type Restart = Pick<AuditRecord, 'at' | 'actor' | 'outcome'>;

/** `restarts` must be the restarts of one controller in the last 24 hours, oldest first. */
export function checkRestartBudget(restarts: readonly Restart[], now: number): Budget {
  const isAutomatic = ({ actor }: Restart): boolean => actor === AUTO_RESTART_ACTOR;
  const counted = restarts.filter((each) => isAutomatic(each) || each.outcome !== 'denied');
  const lastTwo = counted.slice(-2);
  const didNotHelp = ({ outcome }: Restart): boolean =>
    ['failed', 'no-answer', 'denied', 'error'].includes(outcome);
  if (lastTwo.length === 2 && lastTwo.every((each) => isAutomatic(each) && didNotHelp(each))) {
    return { givenUp: 'the last two automatic restarts did not help' };
  }
  if (now - (counted.at(-1)?.at ?? -Infinity) < RESTART_SPACING) return 'wait';
  return counted.filter(isAutomatic).length >= MAX_RESTARTS_PER_DAY
    ? { givenUp: `the limit of ${MAX_RESTARTS_PER_DAY} automatic restarts in 24 hours was reached` }
    : 'go';
}
