import { automationFailing } from './automation-failing';
import { automationStalled } from './automation-stalled';
import { controllerDown } from './controller-down';
import { controllerRestarting } from './controller-restarting';
import { cpuThrottled } from './cpu-throttled';
import { descriptorLeak } from './descriptor-leak';
import { duplicateScan } from './duplicate-scan';
import type { Finding } from './finding';
import { goroutineLeak } from './goroutine-leak';
import { helmReleaseStuck } from './helm-release-stuck';
import { intervalTooLong } from './interval-too-long';
import { intervalTooShort } from './interval-too-short';
import { memoryGrowth } from './memory-growth';
import { neverReconciled } from './never-reconciled';
import { notInstalled } from './not-installed';
import { policyFailing } from './policy-failing';
import { queueSaturated } from './queue-saturated';
import { receiverSetup } from './receiver-setup';
import type { Rule } from './rule';
import { scanFailing } from './scan-failing';
import { scanStalled } from './scan-stalled';
import { suspended } from './suspended';
import { timeoutTooTight } from './timeout-too-tight';
import { workerStuck } from './worker-stuck';

export const ADVICE_RULES = [timeoutTooTight, intervalTooShort, intervalTooLong, duplicateScan];

/** Among findings of one severity, this is the order they are listed in, and a group is named after its first. */
export const RULES: readonly Rule[] = [
  notInstalled,
  controllerDown,
  automationStalled,
  scanStalled,
  workerStuck,
  automationFailing,
  scanFailing,
  policyFailing,
  controllerRestarting,
  memoryGrowth,
  goroutineLeak,
  descriptorLeak,
  cpuThrottled,
  queueSaturated,
  helmReleaseStuck,
  neverReconciled,
  suspended,
  receiverSetup,
  ...ADVICE_RULES,
];

/** About how a thing is set up, rather than whether it is working. */
export function isAdvisory({ code, cause }: Pick<Finding, 'code' | 'cause'>): boolean {
  return cause === 'source-uncovered' || ADVICE_RULES.some((rule) => rule.code === code);
}
