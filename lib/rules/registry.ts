import { automationFailing } from './automation-failing';
import { automationStalled } from './automation-stalled';
import { controllerDown } from './controller-down';
import { controllerRestarting } from './controller-restarting';
import { cpuThrottled } from './cpu-throttled';
import { descriptorLeak } from './descriptor-leak';
import { goroutineLeak } from './goroutine-leak';
import { helmReleaseStuck } from './helm-release-stuck';
import { memoryGrowth } from './memory-growth';
import { neverReconciled } from './never-reconciled';
import { notInstalled } from './not-installed';
import { policyFailing } from './policy-failing';
import { queueSaturated } from './queue-saturated';
import type { Rule } from './rule';
import { scanFailing } from './scan-failing';
import { scanStalled } from './scan-stalled';
import { suspended } from './suspended';
import { workerStuck } from './worker-stuck';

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
];
