import type { FileFacts } from '@/lib/analysis/markers/file-facts';
import type { Subject } from '@/lib/model/finding';
import type { FreezeRecord } from '@/lib/model/holds';
import { idOf } from '@/lib/model/objects';
import type { Organisation } from '@/lib/model/organisation';
import type { Snapshot } from '@/lib/model/snapshot';
import type { WorkloadPods } from '@/lib/model/workloads';
import type { Markers } from './markers/marker';
import type { Memory, ObjectMemory } from './memory';
import type { Metrics } from './series/series';

/** All that is known of one cluster. */
export type Context = {
  snapshot: Snapshot;
  /** Null for a single snapshot, as in `tagtrail check`. */
  memory: Memory | null;
  /** Absent under `--no-metrics`, as `markers` is under `--no-markers`. */
  metrics?: Metrics;
  markers?: Markers;
  /** The pods of the rollouts that are not going well. A dump has its pods in the snapshot instead. */
  pods?: WorkloadPods;
  /** The stored freezes. Absent where there is no database, as in `tagtrail check`. */
  freezes?: readonly FreezeRecord[];
  /** From the config file. */
  organisation?: Organisation;
  /** Only for manifests from Git, which have no status. */
  files?: FileFacts;
  /** The other clusters, which may write to the same repository. */
  peers?: readonly Snapshot[];
};

export function memoryOf({ memory }: Context, subject: Subject): ObjectMemory | null {
  return memory?.objects.get(idOf(subject)) ?? null;
}
