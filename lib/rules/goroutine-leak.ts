import {
  describeRate,
  describeRise,
  leakEvidence,
  findLeak,
} from '@/lib/analysis/health/count-leak';
import { knownFaultEvidence, upgradeAdvice } from '@/lib/analysis/health/known-faults';
import { controllerName } from '@/lib/model/mentions';
import { formatNumber } from '@/lib/text/quantity';
import { say } from '@/lib/text/spans';
import { CONTROLLER_DEGRADED } from './common/root-causes';
import type { Rule } from './rule';

const MIN_GOROUTINE_GROWTH = 500;

export const goroutineLeak: Rule<never> = {
  code: 'goroutine-leak',
  causes: [],
  needs: ['Deployment', 'metrics'],
  evaluatesManifests: false,
  label: 'Failing',
  blocksApps: true,
  incident: CONTROLLER_DEGRADED,
  checks: {
    Deployment(context, controller) {
      const leak = findLeak(context, controller, 'goroutines', MIN_GOROUTINE_GROWTH);
      if (!leak) return null;
      const { growth } = leak;
      return {
        cause: null,
        severity: 'warning',
        title: 'Goroutines are leaking',
        summary: say`${controllerName(controller)} starts goroutines (Go background tasks) that never end. Their number rose ${describeRise(growth, formatNumber)}, or ${describeRate(growth.rate, formatNumber, 1)}.`,
        since: growth.from,
        evidence: [
          ...leakEvidence(controller, leak),
          ...knownFaultEvidence(controller, 'goroutines'),
        ],
        fix: {
          text: say`${upgradeAdvice(controller, 'goroutines')}Capture a goroutine dump. The largest group of goroutines in the dump shows where the leak is. Restarting the controller helps for a while, but the leak will come back.`,
        },
      };
    },
  },
};
