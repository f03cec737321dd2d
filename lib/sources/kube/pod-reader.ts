import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { appsOnImage } from '@/lib/analysis/trace/consumers';
import { indexBy } from '@/lib/model/index-by';
import { WORKLOAD_TABLES } from '@/lib/model/kinds';
import { idOf } from '@/lib/model/objects';
import { manifestOf } from '@/lib/model/parse';
import { parseAppPod } from '@/lib/model/parse/app-pod';
import type { Snapshot } from '@/lib/model/snapshot';
import { TrackedMap } from '@/lib/model/tracking/tracked-map';
import { isAtRest, type AppPod, type Workload, type WorkloadPods } from '@/lib/model/workloads';
import { MINUTE, SECOND } from '@/lib/text/time';
import type { KubeApi } from './api';

// Lists the pods of the rollouts that are not going well. Watching every pod would cost far more.

/** Most rollouts end within this, and need no look at their pods. */
const FIRST_LOOK = 6 * SECOND;
const BETWEEN_LOOKS = { first: 6 * SECOND, longest: MINUTE };
const AT_ONCE = 4;
/** A one-shot command lists no more than this many workloads' pods. */
const MOST_AT_ONCE = 200;

const unsettled = indexBy(WORKLOAD_TABLES, ({ rollout }) =>
  isAtRest(rollout) || rollout.state === 'held' || rollout.state === 'unknown' ? [] : ['unsettled'],
);

/** Those that an app's tag may be rolling out to. An Argo Rollout that borrows a pod template has no image of its own. */
function wantedIn(snapshot: Snapshot): Workload[] {
  return unsettled(snapshot, 'unsettled').filter(
    ({ images, selector = {}, templateFrom }) =>
      Object.keys(selector).length > 0 &&
      (templateFrom !== undefined ||
        images.some(({ name }) => appsOnImage(snapshot, name).length > 0)),
  );
}

export class PodReader {
  readonly current = new TrackedMap<string, AppPod[] | null>();
  private readonly looks = new Map<string, { dueAt: number; wait: number; generation?: number }>();
  private readonly stopping = new AbortController();
  private busy = 0;

  constructor(private readonly api: Pick<KubeApi, 'list'>) {}

  /** Starts the lists that are due. The longer a rollout lasts, the less often its pods are listed. */
  tick(snapshot: Snapshot): void {
    const wanted = new Map(wantedIn(snapshot).map((each) => [idOf(each), each]));
    for (const id of this.looks.keys())
      if (!wanted.has(id) && this.looks.delete(id)) this.current.delete(id);
    for (const [id, workload] of wanted) {
      const { generation } = workload;
      const known = this.looks.get(id);
      const look =
        known && known.generation === generation
          ? known
          : { dueAt: snapshot.now + FIRST_LOOK, wait: BETWEEN_LOOKS.first, generation };
      this.looks.set(id, look);
      if (snapshot.now < look.dueAt || this.busy >= AT_ONCE) continue;
      look.dueAt = snapshot.now + look.wait;
      look.wait = Math.min(1.25 * look.wait, BETWEEN_LOOKS.longest);
      this.busy += 1;
      void this.list(workload).then((pods) => {
        this.busy -= 1;
        if (this.looks.has(id) && !isDeepStrictEqual(pods, this.current.get(id)))
          this.current.set(id, pods);
      });
    }
  }

  async readOnce(snapshot: Snapshot): Promise<WorkloadPods> {
    await pLimit(AT_ONCE).map(wantedIn(snapshot), async (workload, index) => {
      this.current.set(idOf(workload), index < MOST_AT_ONCE ? await this.list(workload) : null);
    });
    return this.current;
  }

  stop(): void {
    this.stopping.abort();
  }

  /** One page is enough, since a rollout's pods fail alike. */
  private async list({ namespace, selector = {} }: Workload): Promise<AppPod[] | null> {
    const labelSelector = Object.entries(selector)
      .map(([key, value]) => `${key}=${value}`)
      .join(',');
    const query = { resource: { apiVersion: 'v1', plural: 'pods' }, namespace, labelSelector };
    const page = await this.api.list(query, null, this.stopping.signal).catch(() => null);
    return page && page.items.flatMap((item) => parseAppPod(manifestOf(item)) ?? []);
  }
}
