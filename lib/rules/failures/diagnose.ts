import type { Condition, ImageObject } from '@/lib/flux/model';
import type { Snapshot } from '@/lib/flux/snapshot';
import { diagnoseAutomation } from '../automation-failing';
import { diagnosePolicy } from '../policy-failing';
import { diagnoseScan } from '../scan-failing';
import type { Diagnosis } from './failure-verdict';

export function diagnose(
  snapshot: Snapshot,
  object: ImageObject,
  failure: Condition,
): { cause: string | null; diagnosis: Diagnosis } {
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return diagnoseAutomation(snapshot, object, failure);
    case 'ImageRepository':
      return diagnoseScan(snapshot, object, failure);
    case 'ImagePolicy':
      return diagnosePolicy(snapshot, object, failure);
  }
}
