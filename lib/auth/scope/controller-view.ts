import { findMemoryTrend, type MemoryTrend } from '@/lib/analysis/health/memory-trend';
import { leaderMetricsOf } from '@/lib/analysis/health/leader-metrics';
import { busyWorkersOf } from '@/lib/analysis/health/workers';
import { findOutageAffecting } from '@/lib/analysis/outages';
import { countWebhookResponses, type WebhookResponses } from '@/lib/analysis/receivers/deliveries';
import { healthOfController, type ControllerHealth } from '@/lib/engine/health/controller-health';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import type { Controller } from '@/lib/model/controller-objects';
import type { Subject } from '@/lib/model/finding';
import type { FluxObject } from '@/lib/model/objects';
import type { Scope } from './scope';

/**
 * The health and metrics of Flux's controllers. These methods do not check that the caller may see the
 * controller, so pass only controllers from the caller's own snapshot.
 */
export class ControllerView {
  readonly #evaluated: EvaluatedCluster;
  readonly #scope: Scope;

  constructor(evaluated: EvaluatedCluster, scope: Scope) {
    this.#evaluated = evaluated;
    this.#scope = scope;
  }

  healthOf(controller: Controller): ControllerHealth {
    return healthOfController(this.#evaluated, controller);
  }

  busyWorkersOf(controller: Controller): number {
    return busyWorkersOf(this.#evaluated, controller);
  }

  memoryTrendOf(controller: Controller): MemoryTrend | null {
    return findMemoryTrend(this.#evaluated, controller);
  }

  /** Counts notification-controller's responses to webhooks. Returns null if its metrics are unavailable. */
  webhookResponsesOf(controller: Controller): WebhookResponses[] | null {
    return (
      leaderMetricsOf(this.#evaluated, controller) &&
      countWebhookResponses(this.#evaluated, controller)
    );
  }

  /** Finds the controller Deployment that is down or missing, and so keeps an object from being reconciled. */
  findBlockingOutage(object: FluxObject): Subject | null {
    const subject = findOutageAffecting(this.#evaluated, object)?.subject;
    return subject && this.#scope.sees(subject) ? subject : null;
  }
}
