import { findDenial } from '@/lib/auth/caller';
import { permissionsToDump } from '@/lib/auth/permissions';
import type { Ref } from '@/lib/model/identity';
import type { Capture, CaptureContent, CaptureStore } from '@/lib/store/capture-store';
import type { Store } from '@/lib/store/store';
import type { Scope, ScopeOf } from './scope';
import { notFound, ViewError } from './view-error';

// A dump or a log can mention any namespace, so opening one needs the same rights as reading it from the pod.

export type CaptureView = {
  /** Throws `ViewError` for one that the caller may not open. */
  open(id: number): Capture & CaptureContent & { gzippedDump(): Buffer | null };
} & Pick<CaptureStore, 'newestOf' | 'between'>;

export function explainCaptureDenial({ caller, cluster }: Scope, pod: Ref): string | null {
  return findDenial(caller, cluster, permissionsToDump(pod));
}

export function createCaptureView({ captures }: Store, scopeOf: ScopeOf): CaptureView {
  const refusalOf = ({ cluster, namespace, pod }: Capture): string | null =>
    explainCaptureDenial(scopeOf(cluster), { namespace, name: pod });
  const isOpen = (capture: Capture): boolean =>
    scopeOf(capture.cluster).sees(capture) && !refusalOf(capture);
  return {
    open(id) {
      const capture = captures.get(id);
      if (!capture || !scopeOf(capture.cluster).sees(capture))
        throw notFound('There is no such capture. It may have been pruned.');
      const refusal = refusalOf(capture);
      if (refusal) throw new ViewError(403, 'forbidden', refusal);
      return { ...capture, gzippedDump: () => captures.dumpOf(id) };
    },
    newestOf: (key, limit) => captures.newestOf(key, limit).filter(isOpen),
    between: (key, from, to) => captures.between(key, from, to).filter(isOpen),
  };
}
