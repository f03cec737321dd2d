import { trustedCaller, type Caller } from '@/lib/auth/caller';
import { TO_SCRAPE } from '@/lib/auth/permissions';
import { tooMany } from '@/lib/auth/request-guard';
import { ALL_FLUX_KINDS } from '@/lib/model/kinds';
import { idOf, type FluxObject } from '@/lib/model/objects';
import {
  DEFAULT_ORGANISATION,
  isNarrowed,
  NO_FOCUS,
  type Focus,
  type Organisation,
} from '@/lib/model/organisation';
import { all } from '@/lib/model/snapshot';
import { auditViewOf, type AuditView } from './audit-view';
import { audited, type Act, type ActionResult, type Intent } from './audited';
import { captureViewOf, type CaptureView } from './capture-view';
import { ClusterView } from './cluster-view';
import { historyViewOf, type HistoryView } from './history-view';
import { incidentViewOf, type IncidentView } from './incident-view';
import { rollupViewOf, type RollupView } from './rollup-view';
import { Scope, storedScope, type ScopeOf } from './scope';
import { serverViewOf, type ServerView } from './server-view';
import type { Services } from './services';
import { shareViewOf, type ShareView } from './share-view';
import { ViewError } from './view-error';

/** All that an operation gets. Everything in it is already limited to what its caller may see. */
export type Viewer = {
  caller: Pick<Caller, 'signedInAs' | 'nameOn' | 'lacks' | 'cannotShare'>;
  /** A cluster on which the caller's rights could not be checked is listed, but empty. */
  clusters: readonly ClusterView[];
  focus: Focus;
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
  audited(intent: Intent, act: Act): Promise<ActionResult>;
  /** Rate-limits share links and captures, which are large and kept for weeks. Counts one, or returns the refusal. */
  refusalToKeep(): string | null;
  /** Runs a step every two seconds, each time on the newest state, until it returns false. */
  repeat(key: string, step: (viewer: Viewer) => Promise<boolean>): void;
  /** Runs a read on the newest state, and reruns it if it needed permissions that had not been checked yet. */
  settled<Answer>(read: (viewer: Viewer) => Answer | Promise<Answer>): Promise<Answer>;
  /** The same caller, whose lists hold only what concerns these owners and environments. */
  focusedOn(focus: Focus): Viewer;
  /** The same caller, as a tenant of only these namespaces who has no other right. */
  confinedTo(cluster: string, namespaces: readonly string[]): Viewer;
  /**
   * A viewer that sees everything, for a caller who may scrape `/metrics`. Alerts need every finding, and
   * Prometheus has no right to list the objects.
   */
  asScraper(): Viewer;
};

function confined(caller: Caller, cluster: string, namespaces: readonly string[]): Caller {
  return {
    ...caller,
    seesAllOf: () => false,
    sees: (each, namespace) =>
      each === cluster &&
      (namespace === null || namespaces.includes(namespace)) &&
      caller.sees(each, namespace),
    lacks: () => 'A snapshot carries no rights.',
  };
}

export function viewerOf(services: Services, caller: Caller, focus = NO_FOCUS): Viewer {
  const { clusters, store } = services;
  const scopes = new Map<string, Scope>();
  const scopeOf: ScopeOf = (cluster) => {
    const scope = scopes.get(cluster) ?? storedScope(services, caller, cluster);
    scopes.set(cluster, scope);
    return scope;
  };
  const views = clusters
    .filter(({ name }) => caller.sees(name, null) || caller.doubtAbout(name))
    .map(
      (monitor) =>
        new ClusterView(monitor, new Scope(services, caller, monitor.name), clusters, focus),
    );
  const viewer: Viewer = {
    caller,
    clusters: views,
    focus,
    rollups: rollupViewOf(store, scopeOf, focus),
    organisation: clusters[0]?.connection.organisation ?? DEFAULT_ORGANISATION,
    focusedOn: (other) =>
      isNarrowed(focus) || isNarrowed(other) ? viewerOf(services, caller, other) : viewer,
    server: serverViewOf(services, caller),
    history: historyViewOf(store, scopeOf),
    incidents: incidentViewOf(services, scopeOf, focus),
    audit: auditViewOf(store, scopeOf, () =>
      isNarrowed(focus)
        ? views.flatMap((view) =>
            ALL_FLUX_KINDS.flatMap((kind): FluxObject[] => all(view.snapshot, kind))
              .filter((each) => view.isInFocus(each))
              .map((each) => `${view.name}/${idOf(each)}`),
          )
        : undefined,
    ),
    captures: captureViewOf(store, scopeOf),
    shares: shareViewOf(services, scopeOf),
    now: () => services.now(),
    audited: (intent, act) => audited(services, caller, intent, act),
    refusalToKeep() {
      const wait = services.largeRecords.take(caller.signedInAs ?? '');
      return wait > 0 ? tooMany('That is too many links and captures.', wait).message : null;
    },
    repeat: (key, step) => services.repeat(key, () => step(viewerOf(services, caller))),
    async settled(read) {
      for (;;) {
        try {
          const answer = await read(viewerOf(services, caller));
          if (!(await caller.settle())) return answer;
        } catch (error) {
          if (!(await caller.settle())) throw error;
        }
      }
    },
    confinedTo: (cluster, namespaces) => viewerOf(services, confined(caller, cluster, namespaces)),
    asScraper() {
      const refusal = services.access.hasSignIn && caller.lacks(clusters[0]?.name ?? '', TO_SCRAPE);
      if (refusal) throw new ViewError(403, 'forbidden', refusal);
      return viewerOf(services, trustedCaller(caller.nameOn));
    },
  };
  return viewer;
}
