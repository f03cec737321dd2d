// Lists the namespaces that Tagtrail has data about. A tenant's access is checked for each of these
// namespaces.
import type { Context } from '@/lib/analysis/context';
import { ALL_FLUX_KINDS, WORKLOAD_TABLES } from '@/lib/model/kinds';
import { tableOf, type Objects } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import type { ClusterNamespace } from '@/lib/store/places';
import type { EngineStore } from './engine-store';

const TABLES = [...ALL_FLUX_KINDS, 'Deployment', ...WORKLOAD_TABLES] as const;

const namespacesIn = cached((table: ReturnType<typeof tableOf>) => {
  const managedByFlux = [...table.values()].filter(
    (object) => !('rollout' in object) || (object.owner ?? object.release ?? object.resourceSet),
  );
  return [...new Set(managedByFlux.map(({ namespace }) => namespace))];
});

export class Namespaces {
  private stored = {
    version: -1,
    places: [] as readonly ClusterNamespace[],
    names: [] as string[],
  };

  constructor(
    private readonly store: EngineStore,
    private readonly monitor: { name: string; current: Context },
  ) {}

  all(): Set<string> {
    const tables = TABLES.map((table) => tableOf(this.objects, table));
    return new Set([...this.past, ...tables.flatMap(namespacesIn)]);
  }

  private get objects(): Objects {
    return this.monitor.current.snapshot.objects;
  }

  /** The namespaces in stored history and incidents, whose objects may have been deleted since. */
  private get past(): string[] {
    const { history, incidents } = this.store;
    const [version, places] = [history.objectsVersion, incidents.places()];
    if (version !== this.stored.version || places !== this.stored.places) {
      const { name } = this.monitor;
      const names = new Set([
        ...history.namespacesOf(name),
        ...places.filter(({ cluster }) => cluster === name).map(({ namespace }) => namespace),
      ]);
      this.stored = { version, places, names: [...names].filter((each): each is string => !!each) };
    }
    return this.stored.names;
  }
}
