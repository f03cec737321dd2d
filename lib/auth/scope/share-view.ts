import type { ObjectKey } from '@/lib/model/finding';
import { plainFinding, type RichFinding } from '@/lib/model/rich-finding';
import { isSetAside } from '@/lib/store/places';
import type { Share } from '@/lib/store/share-store';
import { mapReport, type SharedReport } from '@/lib/store/shared-report';
import type { Paged, Paging } from '@/lib/store/statements';
import { plain, type Text } from '@/lib/text/spans';
import { explainCaptureDenial } from './capture-view';
import { mergeParts } from './merge-parts';
import type { Scope, ScopeOf } from './scope';
import type { Services } from './services';

// Who may open a link, and how much of it.

export type ShareView = {
  /** The links that the caller sees all of, newest first. `isWanted` filters them by the object that they are about. */
  page(paging: Paging, isWanted?: (subject: ObjectKey) => boolean): Paged<Share>;
  /** Null unless the caller sees all of the link. */
  get(id: number): Share | null;
  /** Null for every kind of refusal, so that an answer does not tell which tokens exist. */
  open(token: string): { report: SharedReport; expiresAt: number } | null;
  /** False for a public link, and for one that is revoked, expired or unknown, which answers 404 to everyone. */
  needsSignIn(token: string): boolean;
};

export function plainReport(report: SharedReport<Text | string, RichFinding>): SharedReport {
  return mapReport(report, plain, plainFinding);
}

/** Filters a report for whoever opens the link, who may have fewer rights than its author. */
function visibleReport(
  report: SharedReport<Text | string, RichFinding>,
  scope: Scope,
): SharedReport {
  const captures = report.captures.filter(
    ({ pod = { namespace: '', name: '' } }) => !explainCaptureDenial(scope, pod),
  );
  return plainReport(
    mapReport(
      { ...report, captures },
      (text) => scope.text(text),
      (finding) => scope.finding(finding),
    ),
  );
}

export function createShareView(services: Services, scopeOf: ScopeOf): ShareView {
  const { store, settings } = services;
  const seesAllOf = ({ cluster, namespaces }: Pick<Share, 'cluster' | 'namespaces'>): boolean =>
    [null, ...namespaces].every((namespace) => scopeOf(cluster).sees({ namespace }));
  return {
    page(paging, isWanted) {
      const places = store.shares.places().filter((place) => scopeOf(place.cluster).sees(place));
      const subjects = isWanted && store.shares.subjects().filter(isWanted);
      return store.shares.page({ ...paging, places, subjects }, services.now());
    },
    get(id) {
      const share = store.shares.get(id, services.now());
      return share && seesAllOf(share) ? share : null;
    },
    needsSignIn(token) {
      const share = store.shares.find(token, services.now());
      return share !== null && !(settings.publicLinks && share.isPublic);
    },
    open(token) {
      const found = store.shares.open(token, services.now());
      // Such a link cannot be listed or revoked, so it must not open.
      if (!found || isSetAside(found.share.cluster)) return null;
      const {
        share: { id, isPublic, expiresAt, cluster, namespaces },
        report: { narrow, ...whole },
      } = found;
      if (settings.publicLinks && isPublic) return { report: plainReport(whole), expiresAt };
      const scope = scopeOf(cluster);
      const complete = [whole, narrow].find((copy) => copy && seesAllOf(copy));
      if (complete) return { report: visibleReport(complete, scope), expiresAt };
      const visible = namespaces.filter((namespace) =>
        seesAllOf({ cluster, namespaces: [namespace] }),
      );
      const report = mergeParts(
        store.shares
          .parts(id, visible)
          .map(([namespace, part]) => ({ namespace, report: visibleReport(part, scope) })),
      );
      return report && { report, expiresAt };
    },
  };
}
