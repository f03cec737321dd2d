import { findDenial } from '@/lib/auth/caller';
import { permissionsToDump } from '@/lib/auth/permissions';
import type { Ref } from '@/lib/model/identity';
import type { Capture, CaptureContent, CaptureStore } from '@/lib/store/capture-store';
import type { Store } from '@/lib/store/store';
import type { Scope, ScopeOf } from './scope';
import { notFound, ViewError } from './view-error';

export function explainCaptureDenial({ caller, cluster }: Scope, pod: Ref): string | null {
  return findDenial(caller, cluster, permissionsToDump(pod));
}

/**
 * Saved goroutine dumps and logs. They can mention any namespace, so opening a capture needs the same
 * permissions as reading it from the pod.
 */
export class CaptureView {
  readonly #captures: CaptureStore;
  readonly #scopeOf: ScopeOf;

  constructor({ captures }: Store, scopeOf: ScopeOf) {
    this.#captures = captures;
    this.#scopeOf = scopeOf;
  }

  /** Throws `ViewError` if the capture does not exist or the caller may not open it. */
  open(id: number): Capture & CaptureContent & { gzippedDump(): Buffer | null } {
    const capture = this.#captures.get(id);
    if (!capture || !this.#scopeOf(capture.cluster).sees(capture))
      throw notFound(
        'There is no such capture. It may have been deleted because it was older than the retention period.',
      );
    const refusal = this.#explainDenial(capture);
    if (refusal) throw new ViewError(403, 'forbidden', refusal);
    return { ...capture, gzippedDump: () => this.#captures.dumpOf(id) };
  }

  newestOf(...query: Parameters<CaptureStore['newestOf']>): Capture[] {
    return this.#captures.newestOf(...query).filter((capture) => this.#mayOpen(capture));
  }

  between(...query: Parameters<CaptureStore['between']>): Capture[] {
    return this.#captures.between(...query).filter((capture) => this.#mayOpen(capture));
  }

  #explainDenial({ cluster, namespace, pod }: Capture): string | null {
    return explainCaptureDenial(this.#scopeOf(cluster), { namespace, name: pod });
  }

  #mayOpen(capture: Capture): boolean {
    return this.#scopeOf(capture.cluster).sees(capture) && !this.#explainDenial(capture);
  }
}
