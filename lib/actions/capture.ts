import type { Caller } from '@/lib/auth/caller';
import type { Runtime } from '@/lib/runtime/runtime';
import { refused, rejected, type ActionResult } from './audited';
import { actOnLeader } from './controller-target';
import { gatherEvidence, saveEvidence, summaryOf } from './evidence';
import { refusalToKeep } from './keeping-limit';

export async function capture(
  runtime: Runtime,
  caller: Caller,
  target: unknown,
): Promise<ActionResult> {
  const excess = refusalToKeep(runtime, caller);
  if (excess) return rejected(excess);
  return actOnLeader(
    runtime,
    caller,
    target,
    { action: 'capture', reason: null },
    async ({ monitor, pod, action }) => {
      const evidence = await gatherEvidence(monitor.connection.api, pod);
      if (!evidence.goroutines) return refused('error', evidence.problems[0] ?? '');
      saveEvidence(runtime.store, monitor.name, action, pod.name, evidence);
      return { outcome: 'succeeded', detail: `${summaryOf(evidence)}.`, following: null };
    },
  );
}
