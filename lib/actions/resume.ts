import type { Caller } from '@/lib/auth/caller';
import { SUSPEND_REASON_ANNOTATION, SUSPENDED_BY_ANNOTATION } from '@/lib/flux/kinds';
import type { Runtime } from '@/lib/runtime/runtime';
import type { ActionResult } from './audited';
import { resultMarkOf } from './outcome';
import { perform } from './perform';

export function resume(runtime: Runtime, caller: Caller, target: unknown): Promise<ActionResult> {
  return perform(runtime, caller, target, {
    action: 'resume',
    patch: () => ({
      metadata: {
        annotations: { [SUSPEND_REASON_ANNOTATION]: null, [SUSPENDED_BY_ANNOTATION]: null },
      },
      spec: { suspend: null },
    }),
    accepted: (before, generation) => ({
      outcome: 'requested',
      detail: 'Resumed. Waiting for the controller.',
      following: {
        token: null,
        earlierToken: null,
        generation,
        earlierResult: resultMarkOf(before),
      },
    }),
  });
}
