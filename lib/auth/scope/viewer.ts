import { trustedCaller, type Caller } from '@/lib/auth/caller';
import { SCRAPE_PERMISSION } from '@/lib/auth/permissions';
import { tooManyRequests } from '@/lib/auth/request-guard';
import { ALL_FLUX_KINDS } from '@/lib/model/kinds';
import { idOf, type FluxObject } from '@/lib/model/objects';
import {
  DEFAULT_ORGANISATION,
  isFiltering,
  NO_FILTER,
  type FleetFilter,
  type Organisation,
} from '@/lib/model/organisation';
import { all } from '@/lib/model/snapshot';
import { AuditView } from './audit-view';
import { runAudited, type PerformAction, type ActionResult, type PlannedWrite } from './audited';
import { CaptureView } from './capture-view';
import { ClusterView } from './cluster-view';
import { HistoryView } from './history-view';
import { IncidentView } from './incident-view';
import { RollupView } from './rollup-view';
import { Scope, storedScope, type ScopeOf } from './scope';
import { ServerView } from './server-view';
import type { Services } from './services';
import { ShareView } from './share-view';
import { ViewError } from './view-error';

/** All that an operation gets. Everything in it is already limited to what its caller may see. */
export type Viewer = {
  caller: Pick<Caller, 'signedInAs' | 'nameOn' | 'explainDenial' | 'shareDenial'>;
  /** A cluster on which the caller's rights could not be checked is listed, but empty. */
  clusters: readonly ClusterView[];
  fleetFilter: FleetFilter;
  organisation: Organisation;
  server: ServerView;
  rollups: RollupView;
  history: HistoryView;
  incidents: IncidentView;
  audit: AuditView;
  captures: CaptureView;
  shares: ShareView;
  /** The clock that ages are shown on. */
  now(): number;
  /** The only way to change anything. */
  audited(intent: PlannedWrite, act: PerformAction): Promise<ActionResult>;
  /** Rate-limits share links and captures, which are large and kept for weeks. Counts one, or returns the refusal. */
  checkStorageQuota(): string | null;
  /** Runs a step every two seconds, each time on the newest state, until it returns false. */
  repeat(key: string, step: (viewer: Viewer) => Promise<boolean>): void;
  /** Runs a read on the newest state, and reruns it if it needed permissions that had not been checked yet. */
  readWithPermissions<Answer>(read: (viewer: Viewer) => Answer | Promise<Answer>): Promise<Answer>;
  /** The same caller, whose lists hold only what concerns these owners and environments. */
  filteredBy(fleetFilter: FleetFilter): Viewer;
  /** The same caller, as a tenant of only these namespaces who has no other right. */
  confinedTo(cluster: string, namespaces: readonly string[]): Viewer;
  /**
   * A viewer that sees everything, for a caller who may scrape `/metrics`. Alerts need every finding, and
   * Prometheus has no right to list the objects.
   */
  asScraper(): Viewer;
};

function confineCaller(caller: Caller, cluster: string, namespaces: readonly string[]): Caller {
  return {
    ...caller,
    seesAllOf: () => false,
    sees: (each, namespace) =>
      each === cluster &&
      (namespace === null || namespaces.includes(namespace)) &&
      caller.sees(each, namespace),
    explainDenial: () => 'A snapshot carries no rights.',
  };
}

export function createViewer(services: Services, caller: Caller, fleetFilter = NO_FILTER): Viewer {
  const { clusters, store } = services;
  const scopes = new Map<string, Scope>();
  const scopeOf: ScopeOf = (cluster) => {
    const scope = scopes.get(cluster) ?? storedScope(services, caller, cluster);
    scopes.set(cluster, scope);
    return scope;
  };
  const views = clusters
    .filter(({ name }) => caller.sees(name, null) || caller.accessCheckErrorOn(name))
    .map(
      (monitor) =>
        new ClusterView(monitor, new Scope(services, caller, monitor.name), clusters, fleetFilter),
    );
  const viewer: Viewer = {
    caller,
    clusters: views,
    fleetFilter,
    rollups: new RollupView(store, scopeOf, fleetFilter),
    organisation: clusters[0]?.connection.organisation ?? DEFAULT_ORGANISATION,
    filteredBy: (other) =>
      isFiltering(fleetFilter) || isFiltering(other)
        ? createViewer(services, caller, other)
        : viewer,
    server: new ServerView(services, caller),
    history: new HistoryView(store, scopeOf),
    incidents: new IncidentView(services, scopeOf, fleetFilter),
    audit: new AuditView(store, scopeOf, () =>
      isFiltering(fleetFilter)
        ? views.flatMap((view) =>
            ALL_FLUX_KINDS.flatMap((kind): FluxObject[] => all(view.snapshot, kind))
              .filter((each) => view.matchesFilter(each))
              .map((each) => `${view.name}/${idOf(each)}`),
          )
        : undefined,
    ),
    captures: new CaptureView(store, scopeOf),
    shares: new ShareView(services, scopeOf),
    now: () => services.now(),
    audited: (intent, act) => runAudited(services, caller, intent, act),
    checkStorageQuota() {
      const wait = services.largeRecords.take(caller.signedInAs ?? '');
      return wait > 0
        ? tooManyRequests('That is too many links and captures.', wait).message
        : null;
    },
    repeat: (key, step) => services.repeat(key, () => step(createViewer(services, caller))),
    async readWithPermissions(read) {
      for (;;) {
        try {
          const answer = await read(createViewer(services, caller));
          if (!(await caller.checkPendingPermissions())) return answer;
        } catch (error) {
          if (!(await caller.checkPendingPermissions())) throw error;
        }
      }
    },
    confinedTo: (cluster, namespaces) =>
      createViewer(services, confineCaller(caller, cluster, namespaces)),
    asScraper() {
      const refusal =
        services.access.hasSignIn &&
        caller.explainDenial(clusters[0]?.name ?? '', SCRAPE_PERMISSION);
      if (refusal) throw new ViewError(403, 'forbidden', refusal);
      return createViewer(services, trustedCaller(caller.nameOn));
    },
  };
  return viewer;
}
