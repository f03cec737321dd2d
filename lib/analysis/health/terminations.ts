// Works out why a controller's container last terminated.
import type { Pod, Termination } from '@/lib/model/controller-objects';
import type { PodEvent } from '@/lib/model/objects';
import { all, type Snapshot } from '@/lib/model/snapshot';
import { MINUTE } from '@/lib/text/time';

export type TerminationCause = 'oom-killed' | 'liveness' | 'evicted' | 'crash';
export type TerminationDiagnosis = {
  cause: TerminationCause;
  /** True when the cause was inferred only from the exit code. */
  isGuess: boolean;
  probe: PodEvent | null;
};

export const TERMINATION_PHRASES = {
  'oom-killed': 'ran out of memory',
  liveness: 'failed its liveness probe',
  evicted: 'was evicted',
  crash: 'crashed',
} as const satisfies Record<TerminationCause, string>;

/** The exit codes of a container that the kubelet stopped: a clean exit, SIGKILL and SIGTERM. */
const STOP_EXIT_CODES = [0, 137, 143];
/** Kubernetes rate-limits Events, so the newest one may be from several restarts ago. */
const EVENT_LAG = 10 * MINUTE;

export function diagnoseTermination(
  snapshot: Snapshot,
  pod: Pod,
  { reason, exitCode, at }: Termination,
): TerminationDiagnosis {
  if (reason === 'OOMKilled') return { cause: 'oom-killed', isGuess: false, probe: null };
  const probe = all(snapshot, 'PodEvent').find(
    ({ about, firstAt, lastAt }) =>
      about.namespace === pod.namespace &&
      about.name === pod.name &&
      lastAt >= (at ?? 0) - EVENT_LAG &&
      firstAt <= (at ?? Infinity) + MINUTE,
  );
  if (probe) return { cause: 'liveness', isGuess: false, probe };
  const wasStopped = exitCode !== null && STOP_EXIT_CODES.includes(exitCode);
  return { cause: wasStopped ? 'liveness' : 'crash', isGuess: wasStopped, probe: null };
}
