import { scheduleOf, findStall } from '@/lib/analysis/stalls/queues';
import { permissionToReadLog } from '@/lib/auth/permissions';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import { kubectl } from '@/lib/model/commands';
import type { Controller } from '@/lib/model/controller-objects';
import { controllerOf, isLegacyAutomation } from '@/lib/model/controllers';
import { branchesOf } from '@/lib/model/links';
import type { Automation } from '@/lib/model/objects';
import { leaderOf } from '@/lib/model/pods';
import type { KubeApi } from '@/lib/sources/kube/api';
import { readLog, type PodLog } from '@/lib/sources/logs/read-log';
import { HOUR } from '@/lib/text/time';
import type { Scope } from './scope';
import { ViewError } from './view-error';

export type AutomationFacts = {
  nextRunAt: number | null;
  pushBranch: string | null;
  controller: Pick<Controller, 'name' | 'version'> | null;
};

export type AutomationLog = PodLog & {
  pod: string | null;
  command: string | null;
  isStalled: boolean;
  /** Whether the log shows when each run starts. Only Flux 2.2 and older log this, at the debug level. */
  showsStarts: boolean;
};

const NO_LOG: AutomationLog = {
  lines: [],
  problem: "Tagtrail cannot find the controller's pod, so it cannot read the controller's log.",
  pod: null,
  command: null,
  isStalled: false,
  showsStarts: false,
};

/** Details of the caller's automations that come from a controller or Git source in another namespace. */
export class AutomationView {
  readonly #evaluated: EvaluatedCluster;
  readonly #scope: Scope;
  readonly #api: KubeApi;

  constructor(evaluated: EvaluatedCluster, scope: Scope, api: KubeApi) {
    this.#evaluated = evaluated;
    this.#scope = scope;
    this.#api = api;
  }

  factsOf(automation: Automation): AutomationFacts {
    const { snapshot } = this.#evaluated;
    const controller = controllerOf(snapshot, automation);
    return {
      nextRunAt: scheduleOf(this.#evaluated, automation)?.dueAt ?? null,
      pushBranch: branchesOf(snapshot, automation).push,
      controller: controller && { name: controller.name, version: controller.version },
    };
  }

  /**
   * Fetches the controller's log from the cluster and returns the lines about this automation. The caller
   * needs permission to read that log.
   */
  async readLog(automation: Automation | null): Promise<AutomationLog> {
    const { snapshot } = this.#evaluated;
    const { caller, cluster } = this.#scope;
    const controller = automation && controllerOf(snapshot, automation);
    const pod = controller && leaderOf(snapshot, controller)?.pod;
    if (!automation || !pod) return NO_LOG;
    const refusal = caller.explainDenial(cluster, permissionToReadLog(pod));
    if (refusal) throw new ViewError(403, 'forbidden', refusal);

    // Read by time, not by line count: a hung automation's last line can be far back in the log.
    const since =
      (automation.lastRunAt ?? snapshot.now) - Math.max(HOUR, 3 * (automation.interval ?? 0));
    const query = { since: Math.max(since, 0), previous: !pod.running && pod.restarts > 0 };
    const log = await readLog(this.#api, pod, query, automation);
    return {
      ...log,
      showsStarts:
        isLegacyAutomation(snapshot, automation) &&
        log.lines.some(({ level }) => level === 'debug'),
      pod: pod.name,
      command: kubectl(snapshot, pod.namespace, 'logs', pod.name, '-c', pod.container),
      isStalled: findStall(this.#evaluated, automation) !== null,
    };
  }
}
