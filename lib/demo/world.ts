// The simulation's object store and clock.
import type { Ref } from '@/lib/model/identity';
import { KINDS, type Kind } from '@/lib/model/kinds';
import { fields, isFields, type Fields } from '@/lib/model/parse/fields';
import { formatTime, SECOND } from '@/lib/text/time';

export type ObjectRevision = {
  kind: Kind;
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: Fields;
  version: number;
};

export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const merged = { ...fields(target) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) Reflect.deleteProperty(merged, key);
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}

export class World {
  version = 0;
  /** False while the past week is being simulated. */
  isLive = false;
  private readonly objects = new Map<Kind, Map<string, Fields>>();
  private readonly listeners = new Set<(revision: ObjectRevision) => void>();
  private readonly scheduled: { at: number; task: () => void }[] = [];
  private seed = 20_260_101;

  constructor(public now: number) {}

  /** Returns a random number between 0 and 1. The seed is fixed, so that the demo is the same each time. */
  random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }

  hex(length: number): string {
    return Array.from({ length }, () => Math.floor(this.random() * 16).toString(16)).join('');
  }

  stamp(at = this.now): string {
    return formatTime(Math.floor(at / SECOND) * SECOND);
  }

  at(at: number, task: () => void): void {
    this.scheduled.splice(this.scheduled.findLastIndex((planned) => planned.at <= at) + 1, 0, {
      at,
      task,
    });
  }

  after(delay: number, task: () => void): void {
    this.at(this.now + delay, task);
  }

  advanceTo(time: number): void {
    for (let [next] = this.scheduled; next && next.at <= time; [next] = this.scheduled) {
      this.scheduled.shift();
      this.now = Math.max(this.now, next.at);
      next.task();
    }
    this.now = Math.max(this.now, time);
  }

  subscribe(listener: (revision: ObjectRevision) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  all(kind: Kind): Fields[] {
    return [...this.table(kind).values()];
  }

  get(kind: Kind, { namespace, name }: Ref): Fields | null {
    return this.table(kind).get(`${namespace}/${name}`) ?? null;
  }

  /** Creates the object, or merges a patch into it. */
  put(kind: Kind, ref: Ref, patch: Fields): Fields {
    const before = this.get(kind, ref);
    const { group, versions } = KINDS[kind];
    const base = before ?? {
      apiVersion: group ? `${group}/${versions[0]}` : versions[0],
      kind,
      metadata: {
        namespace: ref.namespace,
        name: ref.name,
        uid: this.hex(16),
        creationTimestamp: this.stamp(),
      },
    };
    const generation = Number(fields(base.metadata).generation ?? 0) + (patch.spec ? 1 : 0);
    const metadata = {
      ...fields(patch.metadata),
      generation,
      resourceVersion: String((this.version += 1)),
    };
    const object = fields(mergePatch(base, { ...patch, metadata }));
    this.table(kind).set(`${ref.namespace}/${ref.name}`, object);
    this.publish({ kind, type: before ? 'MODIFIED' : 'ADDED', object, version: this.version });
    return object;
  }

  delete(kind: Kind, ref: Ref): void {
    const object = this.get(kind, ref);
    this.table(kind).delete(`${ref.namespace}/${ref.name}`);
    if (object) this.publish({ kind, type: 'DELETED', object, version: (this.version += 1) });
  }

  private publish(revision: ObjectRevision): void {
    for (const listener of this.listeners) listener(revision);
  }

  private table(kind: Kind): Map<string, Fields> {
    const table = this.objects.get(kind) ?? new Map<string, Fields>();
    this.objects.set(kind, table);
    return table;
  }
}
