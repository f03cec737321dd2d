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
  /** The objects that a webhook has triggered, each with the time of its last webhook. */
  arrivals: { target: FluxObject; at: number }[];
};

type SourceCoverage = {
  source: ImageRepository | GitRepository;
  coverage: ReceiverCoverage & { lastDeliveryAt: number | null };
};

/** The webhook Receivers of one cluster, limited to what the caller may see. */
export class ReceiverView {
  readonly #evaluated: EvaluatedCluster;
  readonly #scope: Scope;

  constructor(evaluated: EvaluatedCluster, scope: Scope) {
    this.#evaluated = evaluated;
    this.#scope = scope;
  }

  all(): ReceiverState[] {
    return inspectAllReceivers(this.#evaluated)
      .filter(({ receiver }) => this.#scope.sees(receiver))
      .map((inspection) => this.#stateOf(inspection));
  }

  /** Lists the sources that Flux polls for changes, and whether a webhook also triggers each source. */
  coverage(): SourceCoverage[] {
    return pollingSources(this.#evaluated.snapshot)
      .filter(this.#scope.sees)
      .map((source) => {
        const { receiver, ...coverage } = findWebhookCoverage(this.#evaluated, source);
        return {
          source,
          coverage: {
            ...coverage,
            lastDeliveryAt: lastDeliveryTo(this.#evaluated, source),
            receiver: receiver && this.#scope.sees(receiver) ? receiver : null,
          },
        };
      });
  }

  #stateOf(inspection: Inspection): ReceiverState {
    return {
      receiver: inspection.receiver,
      health: healthOfReceiver(this.#evaluated, inspection),
      lastDeliveryAt: inspection.lastDeliveryAt,
      steps: buildReceiverPath(inspection).map((step) => ({
        ...step,
        detail: plain(this.#scope.text(step.detail)),
      })),
      arrivals: inspection.reached.filter(this.#scope.sees).flatMap((target) => {
        const at = lastDeliveryTo(this.#evaluated, target);
        return at === null ? [] : [{ target, at }];
      }),
    };
  }
}
