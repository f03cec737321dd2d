import type { StallCause } from '@/lib/analysis/stalls/queues';
import { STALL_CAUSES, STALL_TRAITS, buildStallVerdict } from './common/stall-verdict';
import type { Rule } from './rule';

export const automationStalled: Rule<NonNullable<StallCause>> = {
  code: 'automation-stalled',
  causes: STALL_CAUSES,
  needs: ['ImageUpdateAutomation', 'ImagePolicy', 'GitRepository', 'Deployment', 'Lease', 'Event'],
  evaluatesManifests: false,
  ...STALL_TRAITS,
  checks: {
    ImageUpdateAutomation: (context, automation) => buildStallVerdict(context, automation, 'run'),
  },
};
