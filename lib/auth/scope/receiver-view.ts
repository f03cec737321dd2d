import { pollingSources } from '@/lib/analysis/advice/sources';
import { lastDeliveryTo } from '@/lib/analysis/receivers/deliveries';
import {
  findWebhookCoverage,
  inspectAllReceivers,
  type ReceiverCoverage,
} from '@/lib/analysis/receivers/inspect';
import type { Inspection } from '@/lib/analysis/receivers/inspection';
import { buildReceiverPath, type PathStep } from '@/lib/analysis/receivers/receiver-path';
import { healthOfReceiver } from '@/lib/engine/health/receiver-health';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import type { Health } from '@/lib/model/health';
import type { FluxObject, GitRepository, ImageRepository, Receiver } from '@/lib/model/objects';
import { plain } from '@/lib/text/spans';
import type { Scope } from './scope';

export type ReceiverState = {
  receiver: Receiver;
  health: Health;
  lastDeliveryAt: number | null;
  steps: PathStep[];
  /** The targets that a webhook has reached. */
  arrivals: { target: FluxObject; at: number }[];
};

export type ReceiverView = {
  all(): ReceiverState[];
  /** The sources that poll, and whether a webhook reaches each. */
  coverage(): {
    source: ImageRepository | GitRepository;
    coverage: ReceiverCoverage & { lastDeliveryAt: number | null };
  }[];
};

export function createReceiverView(evaluated: EvaluatedCluster, scope: Scope): ReceiverView {
  const stateOf = (inspection: Inspection): ReceiverState => ({
    receiver: inspection.receiver,
    health: healthOfReceiver(evaluated, inspection),
    lastDeliveryAt: inspection.lastDeliveryAt,
    steps: buildReceiverPath(inspection).map((step) => ({
      ...step,
      detail: plain(scope.text(step.detail)),
    })),
    arrivals: inspection.reached.filter(scope.sees).flatMap((target) => {
      const at = lastDeliveryTo(evaluated, target);
      return at === null ? [] : [{ target, at }];
    }),
  });
  return {
    all: () =>
      inspectAllReceivers(evaluated)
        .filter(({ receiver }) => scope.sees(receiver))
        .map(stateOf),
    coverage: () =>
      pollingSources(evaluated.snapshot)
        .filter(scope.sees)
        .map((source) => {
          const { receiver, ...coverage } = findWebhookCoverage(evaluated, source);
          return {
            source,
            coverage: {
              ...coverage,
              lastDeliveryAt: lastDeliveryTo(evaluated, source),
              receiver: receiver && scope.sees(receiver) ? receiver : null,
            },
          };
        }),
  };
}
