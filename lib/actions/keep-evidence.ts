// Whoever is paged may delete the pod at once, so a hang's evidence is saved as soon as it is found.
import { leaderOf } from '@/lib/flux/pods';
import { queuesOf } from '@/lib/rules/stalls/queues';
import type { Monitor } from '@/lib/runtime/monitor';
import type { Runtime } from '@/lib/runtime/runtime';
import { gatherEvidence, summaryOf } from './evidence';
import { idOf } from '@/lib/flux/model';

export class EvidenceKeeper {
  private readonly tried = new WeakSet<object>();

  constructor(private readonly runtime: Runtime) {}

  /** Never rejects. Under `--no-metrics` pods are left alone. */
  async tick(monitor: Monitor): Promise<void> {
    const { store, log } = this.runtime;
    const { current, connection, incidents, name: cluster } = monitor;
    try {
      for (const { controller, stalled } of connection.metrics ? queuesOf(current) : []) {
        const incident =
          controller &&
          stalled.length > 0 &&
          incidents.recent.findLast(({ cause }) => cause === `stopped ${idOf(controller)}`);
        const pod = controller && leaderOf(current.snapshot, controller)?.pod;
        if (!incident || !pod?.running || this.tried.has(incident)) continue;
        this.tried.add(incident);
        const key = { cluster, namespace: controller.namespace, name: controller.name };
        if (store.captures.between(key, incident.openedAt, Infinity).length > 0) continue;
        const { dump, ...content } = await gatherEvidence(connection.api, pod);
        if (!dump && content.log.length === 0) continue;
        store.captures.add(
          {
            ...key,
            at: connection.api.now(),
            pod: pod.name,
            actor: 'Tagtrail',
            occasion: 'incident',
            summary: summaryOf(content),
          },
          content,
          dump,
        );
        this.runtime.announce();
      }
    } catch (error) {
      log.error({ err: error, cluster }, 'Could not save the evidence of a hang');
    }
  }
}
