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

export function plainReport(report: SharedReport<Text | string, RichFinding>): SharedReport {
  return mapReport(report, plain, plainFinding);
}

/** Filters a report for the person who opens the link, who may have fewer permissions than its author. */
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

/** Decides who may open a shared link, and how much of its content they see. */
export class ShareView {
  readonly #services: Services;
  readonly #scopeOf: ScopeOf;

  constructor(services: Services, scopeOf: ScopeOf) {
    this.#services = services;
    this.#scopeOf = scopeOf;
  }

  /**
   * Lists the links whose namespaces the caller may all see, newest first. `isWanted` filters the links by
   * the object that they are about.
   */
  page(paging: Paging, isWanted?: (subject: ObjectKey) => boolean): Paged<Share> {
    const { shares } = this.#services.store;
    const places = shares.places().filter((place) => this.#scopeOf(place.cluster).sees(place));
    const subjects = isWanted && shares.subjects().filter(isWanted);
    return shares.page({ ...paging, places, subjects }, this.#services.now());
  }

  /** Returns null unless the caller may see every namespace that the link covers. */
  get(id: number): Share | null {
    const share = this.#services.store.shares.get(id, this.#services.now());
    return share && this.#seesAllOf(share) ? share : null;
  }

  /** Returns false for a public link, and for a revoked, expired or unknown link, which is a 404 for everyone. */
  needsSignIn(token: string): boolean {
    const { store, settings } = this.#services;
    const share = store.shares.find(token, this.#services.now());
    return share !== null && !(settings.publicLinks && share.isPublic);
  }

  /** Returns null whatever the reason for a refusal, so that the response does not reveal which tokens exist. */
  open(token: string): { report: SharedReport; expiresAt: number } | null {
    const { store, settings } = this.#services;
    const found = store.shares.open(token, this.#services.now());
    // If another cluster has taken the name of the link's cluster, nobody can list or revoke the link any
    // more, so it must not open.
    if (!found || isSetAside(found.share.cluster)) return null;
    const {
      share: { id, isPublic, expiresAt, cluster, namespaces },
      report: { narrow, ...whole },
    } = found;
    if (settings.publicLinks && isPublic) return { report: plainReport(whole), expiresAt };
    const scope = this.#scopeOf(cluster);
    const complete = [whole, narrow].find((copy) => copy && this.#seesAllOf(copy));
    if (complete) return { report: visibleReport(complete, scope), expiresAt };
    const visible = namespaces.filter((namespace) =>
      this.#seesAllOf({ cluster, namespaces: [namespace] }),
    );
    const report = mergeParts(
      store.shares
        .parts(id, visible)
        .map(([namespace, part]) => ({ namespace, report: visibleReport(part, scope) })),
    );
    return report && { report, expiresAt };
  }

  #seesAllOf({ cluster, namespaces }: Pick<Share, 'cluster' | 'namespaces'>): boolean {
    return [null, ...namespaces].every((namespace) => this.#scopeOf(cluster).sees({ namespace }));
  }
}
