import { plainFinding, type RichFinding } from '@/lib/model/rich-finding';
import type { Share } from '@/lib/store/share-store';
import { mapReport, type SharedReport } from '@/lib/store/shared-report';
import { plain, type Text } from '@/lib/text/spans';
import { refusalToOpen } from './capture-view';
import type { Scope, ScopeOf } from './scope';
import type { Services } from './services';

// Who may open a link, and how much of it.

export type ShareView = {
  /** The links that the caller sees all of, newest first. */
  list(): Share[];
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
    ({ pod = { namespace: '', name: '' } }) => !refusalToOpen(scope, pod),
  );
  return plainReport(
    mapReport(
      { ...report, captures },
      (text) => scope.text(text),
      (finding) => scope.finding(finding),
    ),
  );
}

export function shareViewOf(services: Services, scopeOf: ScopeOf): ShareView {
  const { store, settings } = services;
  const seesAllOf = ({ cluster, namespaces }: Pick<Share, 'cluster' | 'namespaces'>): boolean =>
    [null, ...namespaces].every((namespace) => scopeOf(cluster).sees({ namespace }));
  return {
    list: () => store.shares.newestFirst(services.now()).filter(seesAllOf),
    needsSignIn(token) {
      const share = store.shares.find(token, services.now());
      return share !== null && !(settings.publicLinks && share.isPublic);
    },
    open(token) {
      const found = store.shares.open(token, services.now());
      if (!found) return null;
      const {
        share: { isPublic, expiresAt, cluster },
        report: { narrow, ...whole },
      } = found;
      if (settings.publicLinks && isPublic) return { report: plainReport(whole), expiresAt };
      const report = [whole, narrow].find((copy) => copy && seesAllOf(copy));
      return report ? { report: visibleReport(report, scopeOf(cluster)), expiresAt } : null;
    },
  };
}
