// Who may open a link, and the list of them.
import type { Frozen } from '@/lib/share/frozen';
import type { Share } from '@/lib/store/share-store';
import { formatTime } from '@/lib/text/time';
import type { Viewer } from './viewer';

const SHARES_SHOWN = 100;

export type ShareRow = Pick<Share, 'id' | 'title' | 'actor' | 'livePath' | 'isPublic'> & {
  at: string;
  expiresAt: string;
};

export function seesAllOf({ caller }: Viewer, { cluster, namespaces }: Share): boolean {
  return [null, ...namespaces].every((namespace) => caller.sees(cluster, namespace));
}

export function sharesOf(viewer: Viewer): ShareRow[] {
  const { store } = viewer.runtime;
  return store.shares
    .newestFirst(viewer.runtime.now())
    .filter((share) => seesAllOf(viewer, share))
    .slice(0, SHARES_SHOWN)
    .map(({ id, title, actor, livePath, isPublic, at, expiresAt }) => ({
      id,
      title,
      actor,
      livePath,
      isPublic,
      at: formatTime(at),
      expiresAt: formatTime(expiresAt),
    }));
}

/** Null for every kind of refusal, so that an answer does not tell which tokens exist. */
export function openShare(viewer: Viewer, token: string): { share: Share; frozen: Frozen } | null {
  const { store, settings } = viewer.runtime;
  const found = store.shares.open(token, viewer.runtime.now());
  return found && ((settings.publicLinks && found.share.isPublic) || seesAllOf(viewer, found.share))
    ? found
    : null;
}
