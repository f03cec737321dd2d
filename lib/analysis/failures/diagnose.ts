import type { Condition } from '@/lib/model/identity';
import { isScanner, type ImageObject } from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { diagnoseAutomation } from './automation-diagnosis';
import type { Diagnosis } from './diagnosis';
import { diagnosePolicy } from './policy-diagnosis';
import { diagnoseScan } from './scan-diagnosis';

export function diagnose(
  snapshot: Snapshot,
  object: ImageObject,
  failure: Condition,
): { cause: string | null; diagnosis: Diagnosis } {
  if (isScanner(object)) return diagnoseScan(snapshot, object, failure);
  return object.kind === 'ImagePolicy'
    ? diagnosePolicy(snapshot, object, failure)
    : diagnoseAutomation(snapshot, object, failure);
}
