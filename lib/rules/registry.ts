import { automationFailing } from './automation-failing';
import { automationStalled } from './automation-stalled';
import { controllerDown } from './controller-down';
import { neverReconciled } from './never-reconciled';
import { notInstalled } from './not-installed';
import { policyFailing } from './policy-failing';
import { queueSaturated } from './queue-saturated';
import type { Rule } from './rule';
import { scanFailing } from './scan-failing';
import { scanStalled } from './scan-stalled';
import { suspended } from './suspended';

/** Among findings of one severity, this is the order they are listed in: causes before effects. */
export const RULES: readonly Rule[] = [
  notInstalled,
  controllerDown,
  automationStalled,
  scanStalled,
  automationFailing,
  scanFailing,
  policyFailing,
  queueSaturated,
  neverReconciled,
  suspended,
];
