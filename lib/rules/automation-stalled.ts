import type { Automation } from '@/lib/flux/model';
import { all } from '@/lib/flux/snapshot';
import type { Rule } from './rule';
import { stallVerdict } from './stalls/stall-verdict';

export const automationStalled: Rule<Automation> = {
  code: 'automation-stalled',
  needs: ['ImageUpdateAutomation', 'ImagePolicy', 'GitRepository', 'Deployment', 'Lease', 'Event'],
  subjects: ({ snapshot }) => all(snapshot, 'ImageUpdateAutomation'),
  check: (context, automation) => stallVerdict(context, automation, 'run'),
};
