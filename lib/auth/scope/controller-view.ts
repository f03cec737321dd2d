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

/** No method checks access to its controller, which must come from the caller's own snapshot. */
export type ControllerView = {
  healthOf(controller: Controller): ControllerHealth;
  busyWorkersOf(controller: Controller): number;
  memoryTrendOf(controller: Controller): MemoryTrend | null;
  /** How notification-controller has answered webhooks. Null without its metrics. */
  webhookResponsesOf(controller: Controller): WebhookResponses[] | null;
  /** The Deployment that is down or missing, and so holds an object up. */
  findBlockingOutage(object: FluxObject): Subject | null;
};

export function createControllerView(evaluated: EvaluatedCluster, { sees }: Scope): ControllerView {
  return {
    healthOf: (controller) => healthOfController(evaluated, controller),
    busyWorkersOf: (controller) => busyWorkersOf(evaluated, controller),
    memoryTrendOf: (controller) => findMemoryTrend(evaluated, controller),
    webhookResponsesOf: (controller) =>
      leaderMetricsOf(evaluated, controller) && countWebhookResponses(evaluated, controller),
    findBlockingOutage(object) {
      const subject = findOutageAffecting(evaluated, object)?.subject;
      return subject && sees(subject) ? subject : null;
    },
  };
}
