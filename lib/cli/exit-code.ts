import { isAtLeast, type FindingHead, type Report, type Severity } from '@/lib/model/finding';
import { count } from '@/lib/text/words';
import { printable } from './format-finding';

type FailOptions = { failOn: Severity; failOnBlindSpot: boolean };

/** Whether this finding makes the command exit 1. */
export function isFailingFinding(
  { severity, accepted }: FindingHead,
  { failOn }: FailOptions,
): boolean {
  return !accepted && isAtLeast(severity, failOn);
}

export function hasFailingFinding(
  { findings }: { findings: readonly FindingHead[] },
  options: FailOptions,
): boolean {
  return findings.some((finding) => isFailingFinding(finding, options));
}

/** Returns the exit code of `check` and `lint`. If the check is incomplete, it prints why and returns 2. */
export function exitCodeFor(
  report: Report,
  options: FailOptions,
  { showCluster = false } = {},
): number {
  const { blindSpots } = report;
  const reasons = blindSpots
    .filter(({ checkFailed }) => checkFailed)
    .map(({ cluster, message }) => (showCluster ? `${cluster}: ${message}` : message));
  if (options.failOnBlindSpot && blindSpots.length > 0)
    reasons.push(
      `The check failed because --fail-on-blind-spot is set and the report has ${count(blindSpots.length, 'blind spot')}.`,
    );
  for (const reason of reasons) process.stderr.write(`tagtrail: ${printable(reason)}\n`);
  if (reasons.length > 0) return 2;
  return hasFailingFinding(report, options) ? 1 : 0;
}
