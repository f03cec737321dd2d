import { matchesHolds } from '@/lib/analysis/fleet/freezes';
import type { Writer } from '@/lib/auth/scope/writer';
import type { InCluster } from '@/lib/features/clusters';
import type { Holds } from '@/lib/model/holds';
import type { FluxObject } from '@/lib/model/objects';
import { buildHoldPatch } from './hold-patch';

export type HoldChange = { before: FluxObject; holds: Holds; generation: number };

function markEndedExceptions(holds: Holds, before: Holds, now: number): Holds {
  const hadException = (id: string): boolean =>
    before.freezes.some((hold) => hold.id === id && hold.exception);
  const freezes = holds.freezes.map((hold) =>
    !hold.exception && hadException(hold.id) ? { ...hold, rejoinedAt: now } : hold,
  );
  return { ...holds, freezes };
}

/**
 * Patches an object so that it has the holds (a suspension and freezes) that it should have now. `amend` can
 * change those holds first. The patch is based on a fresh read from the API server, so it never overwrites a
 * hold that someone else has just added.
 */
export async function changeHolds(
  writer: Writer,
  { cluster, object }: InCluster,
  now: number,
  amend: (wanted: Holds, current: FluxObject) => Holds = (wanted) => wanted,
): Promise<HoldChange> {
  let holds: Holds = object;
  const { before, generation } = await writer.update(object, (current) => {
    holds = markEndedExceptions(amend(cluster.fleet.wantedHolds(current), current), current, now);
    return matchesHolds(current, holds)
      ? null
      : buildHoldPatch(cluster.snapshot, current, holds, now);
  });
  return { before, holds, generation };
}
