// Writes conditions as Flux's controllers do.
import type { Ref } from '@/lib/model/identity';
import { REQUEST_ANNOTATION, type Kind } from '@/lib/model/kinds';
import { fields, list, type Fields } from '@/lib/model/parse/fields';
import { buildCondition } from './flux-builders';
import type { World } from './world';

export type Result = { ok: boolean; reason: string; message: string; status?: Fields };

/** One reconcile of one object, from the moment the controller picks it up. */
export class Reconcile {
  readonly object: Fields;
  private readonly generation: unknown;
  private readonly request: unknown;

  constructor(
    private readonly world: World,
    private readonly kind: Kind,
    private readonly ref: Ref,
  ) {
    this.object = world.get(kind, ref) ?? {};
    const { generation, annotations } = fields(this.object.metadata);
    this.generation = generation;
    this.request = fields(annotations)[REQUEST_ANNOTATION] ?? null;
  }

  get status(): Fields {
    return fields(this.object.status);
  }

  get isSuspended(): boolean {
    return fields(this.object.spec).suspend === true;
  }

  get wasRequested(): boolean {
    const { lastHandledReconcileAt = null } = this.status;
    return (
      this.request !== lastHandledReconcileAt || this.generation !== this.ready?.observedGeneration
    );
  }

  markInProgress(status: Fields = {}): void {
    const progressing = this.condition(
      'Reconciling',
      'True',
      'Progressing',
      'reconciliation in progress',
    );
    this.write({ ...status, conditions: [progressing, ...(this.ready ? [this.ready] : [])] });
  }

  skip(): void {
    this.write({ observedGeneration: this.generation });
  }

  finish({ ok, reason, message, status }: Result): void {
    const ready = this.condition('Ready', ok ? 'True' : 'False', reason, message);
    const retrying = this.condition(
      'Reconciling',
      'True',
      'ProgressingWithRetry',
      'reconciliation in progress',
    );
    const lastTransitionTime =
      this.ready?.message === message ? this.ready.lastTransitionTime : ready.lastTransitionTime;
    this.write({
      ...status,
      ...(ok && { observedGeneration: this.generation }),
      lastHandledReconcileAt: this.request,
      conditions: [...(ok ? [] : [retrying]), { ...ready, lastTransitionTime }],
    });
  }

  private get ready(): Fields | undefined {
    return list(this.status.conditions)
      .map(fields)
      .find(({ type }) => type === 'Ready');
  }

  private condition(type: string, status: string, reason: string, message: string): Fields {
    const written = buildCondition(type, status, reason, message, this.world.stamp());
    return { ...written, observedGeneration: this.generation };
  }

  private write(status: Fields): void {
    this.world.put(this.kind, this.ref, { status });
  }
}

export function succeeded(message: string, status?: Fields): Result {
  return { ok: true, reason: 'Succeeded', message, status };
}

/** Returns the delay in milliseconds before a retry, following Flux's default exponential backoff. */
export function retryDelay(failures: number): number {
  return Math.min(750 * 2 ** (failures - 1), 900_000);
}
