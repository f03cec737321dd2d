import type { ImageRepository } from '@/lib/flux/model';
import { all } from '@/lib/flux/snapshot';
import type { Rule } from './rule';
import { stallVerdict } from './stalls/stall-verdict';

export const scanStalled: Rule<ImageRepository> = {
  code: 'scan-stalled',
  needs: ['ImageRepository', 'Deployment', 'Lease'],
  subjects: ({ snapshot }) => all(snapshot, 'ImageRepository'),
  check: (context, repository) => stallVerdict(context, repository, 'scan'),
};
