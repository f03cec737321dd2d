// Finds the paths by which an automation's commits reach the cluster.
import { appliersAt, findNearestAppliers, appliersUnder } from '@/lib/model/delivery';
import { gitSourceOf } from '@/lib/model/links';
import type { Automation, Kustomization } from '@/lib/model/objects';
import { deliveryBy, type Consumer, type Delivery } from './consumer';
import { appliersOfMarker, markersWritten } from './marker-lookup';
import type { TraceInput } from './trace-input';

const MAX_CANDIDATES = 8;

/** `isGuess` is true if the deliveries are only candidates, and it is unknown which of them deploys the tag. */
export type DeliveryPaths = { deliveries: (Delivery | Consumer)[]; isGuess: boolean };

function findCandidateAppliers(
  { context: { snapshot } }: TraceInput,
  automation: Automation,
): Kustomization[] {
  const location = gitSourceOf(snapshot, automation)?.location;
  if (!location) return [];
  const [at, under] = [appliersAt, appliersUnder].map((find) =>
    find(snapshot, location, automation.folder),
  );
  const amount = (at?.length ?? 0) + (under?.length ?? 0);
  if (amount === 0) return findNearestAppliers(snapshot, location, automation.folder);
  return amount > MAX_CANDIDATES ? [] : [at ?? [], under ?? []].flat();
}

/** Uses the workloads' Flux labels if they have any. Otherwise finds the Kustomizations by file path. */
export function findDeliveryPaths(input: TraceInput, automation: Automation | null): DeliveryPaths {
  const { context, policy, consumers } = input;
  const isLabelled = consumers.some(({ workload }) => workload.owner ?? workload.release);
  if (!automation || isLabelled) return { deliveries: consumers, isGuess: false };
  const marked = markersWritten(context, automation, policy).flatMap((marker) =>
    appliersOfMarker(context, automation, marker),
  );
  const found = [...new Set(marked.length > 0 ? marked : findCandidateAppliers(input, automation))];
  // Workloads without Flux labels still count, since an operator may have created them. But if the files are
  // applied to a remote cluster, local workloads with the same image are unrelated.
  if (consumers.length > 0 && !found.some(({ isRemote }) => isRemote))
    return { deliveries: consumers, isGuess: false };
  return {
    deliveries: found.map((kustomization) => deliveryBy(context.snapshot, kustomization)),
    isGuess: marked.length === 0 && found.length > 1,
  };
}
