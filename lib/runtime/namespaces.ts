// The namespaces that Tagtrail has anything to show of, which are those that a tenant is asked about.
import { ALL_FLUX_KINDS, tablesOf, WORKLOAD_KINDS } from '@/lib/flux/kinds';
import { keyOf } from '@/lib/flux/model';
import { cached, tableOf, type Objects } from '@/lib/flux/snapshot';
import type { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import type { Monitor } from './monitor';

const TABLES = [...ALL_FLUX_KINDS, ...WORKLOAD_KINDS].flatMap(tablesOf);

/** A table is replaced when it changes, so this follows what changed. */
const namespacesIn = cached((table: ReturnType<typeof tableOf>) => {
  const ofFlux = [...table.values()].filter(
    (object) => !('rollout' in object) || (object.owner ?? object.release),
  );
  return [...new Set(ofFlux.map(({ namespace }) => namespace))];
});

export class Namespaces {
  private stored = { at: 0, namespaces: [] as string[], keys: new Set<string>() };

  constructor(
    private readonly store: Store,
    private readonly monitor: Monitor,
  ) {}

  all(): Set<string> {
    const tables = TABLES.map((table) => tableOf(this.objects, table));
    return new Set([...this.past.namespaces, ...tables.flatMap(namespacesIn)]);
  }

  /** Whether `namespace/name` is, or was, one of the cluster's objects. */
  hasObject(key: string): boolean {
    return this.past.keys.has(key) || TABLES.some((table) => this.objects[table].has(key));
  }

  private get objects(): Objects {
    return this.monitor.current.snapshot.objects;
  }

  /** History and incidents outlive their objects. */
  private get past(): typeof this.stored {
    if (Date.now() - this.stored.at < MINUTE) return this.stored;
    const { name } = this.monitor;
    const objects = this.store.history.objectsOf(name);
    const ofIncidents = this.store.incidents
      .heads()
      .flatMap(({ cluster, namespaces }) => (cluster === name ? namespaces : []));
    const namespaces = new Set([...objects.map(({ namespace }) => namespace), ...ofIncidents]);
    this.stored = {
      at: Date.now(),
      namespaces: [...namespaces].filter((each): each is string => !!each),
      keys: new Set(objects.map(keyOf)),
    };
    return this.stored;
  }
}
