import type { Caller } from '@/lib/auth/caller';
import { REQUEST_ANNOTATION } from '@/lib/flux/kinds';
import type { Runtime } from '@/lib/runtime/runtime';
import type { ActionResult } from './audited';
import { resultMarkOf } from './outcome';
import { perform } from './perform';

export function reconcile(
  runtime: Runtime,
  caller: Caller,
  target: unknown,
  reason?: string,
): Promise<ActionResult> {
  const tokenAt = (now: number): string => new Date(now).toISOString();
  return perform(runtime, caller, target, {
    action: 'reconcile',
    reason,
    patch: (_actor, now) => ({ metadata: { annotations: { [REQUEST_ANNOTATION]: tokenAt(now) } } }),
    accepted: (before, generation, now) => ({
      outcome: 'requested',
      detail: 'Waiting for the controller.',
      following: {
        token: tokenAt(now),
        earlierToken: before.request?.token ?? null,
        generation,
        earlierResult: resultMarkOf(before),
        earlierRunAt: before.kind === 'ImageUpdateAutomation' ? before.lastRunAt : null,
      },
    }),
  });
}
