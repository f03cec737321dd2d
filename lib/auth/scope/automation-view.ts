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

// What a caller may know of their automations, whose controller and Git source can be in other namespaces.

export type AutomationFacts = {
  nextRunAt: number | null;
  pushBranch: string | null;
  controller: Pick<Controller, 'name' | 'version'> | null;
};

export type AutomationLog = PodLog & {
  pod: string | null;
  command: string | null;
  isStalled: boolean;
  /** Only controllers up to Flux 2.2 log the start of a run, and only at the debug level. */
  showsStarts: boolean;
};

export type AutomationView = {
  factsOf(automation: Automation): AutomationFacts;
  /** The automation's lines in the controller's log. Calls the cluster, and needs the right to read that log. */
  readLog(automation: Automation | null): Promise<AutomationLog>;
};

const NO_LOG: AutomationLog = {
  lines: [],
  problem: "The controller's pod is not in sight, so neither is its log.",
  pod: null,
  command: null,
  isStalled: false,
  showsStarts: false,
};

export function createAutomationView(
  evaluated: EvaluatedCluster,
  { caller, cluster }: Scope,
  api: KubeApi,
): AutomationView {
  const { snapshot } = evaluated;
  return {
    factsOf(automation) {
      const controller = controllerOf(snapshot, automation);
      return {
        nextRunAt: scheduleOf(evaluated, automation)?.dueAt ?? null,
        pushBranch: branchesOf(snapshot, automation).push,
        controller: controller && { name: controller.name, version: controller.version },
      };
    },

    async readLog(automation) {
      const controller = automation && controllerOf(snapshot, automation);
      const pod = controller && leaderOf(snapshot, controller)?.pod;
      if (!automation || !pod) return NO_LOG;
      const refusal = caller.explainDenial(cluster, permissionToReadLog(pod));
      if (refusal) throw new ViewError(403, 'forbidden', refusal);

      // Read by time, not by line count: a hung automation's last line can be far back in the log.
      const since =
        (automation.lastRunAt ?? snapshot.now) - Math.max(HOUR, 3 * (automation.interval ?? 0));
      const query = { since: Math.max(since, 0), previous: !pod.running && pod.restarts > 0 };
      const log = await readLog(api, pod, query, automation);
      return {
        ...log,
        showsStarts:
          isLegacyAutomation(snapshot, automation) &&
          log.lines.some(({ level }) => level === 'debug'),
        pod: pod.name,
        command: kubectl(snapshot, pod.namespace, 'logs', pod.name, '-c', pod.container),
        isStalled: findStall(evaluated, automation) !== null,
      };
    },
  };
}
