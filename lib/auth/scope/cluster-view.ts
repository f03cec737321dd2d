import { appsThrough, carriesUpdates } from '@/lib/analysis/fleet/writers';
import { lacksAny } from '@/lib/auth/caller';
import type { Permission } from '@/lib/auth/permissions';
import { findingsOn, healthOf } from '@/lib/engine/health/object-health';
import type { Judgement } from '@/lib/engine/judgement';
import type { Monitor } from '@/lib/engine/monitor';
import { automationsNear, isOnChain } from '@/lib/model/chain';
import type { BlindSpot, FindingHead, Subject } from '@/lib/model/finding';
import type { Health } from '@/lib/model/health';
import { idOf, type App, type Automation, type FluxObject } from '@/lib/model/objects';
import { isInFocus, isNarrowed, NO_FOCUS, type Focus } from '@/lib/model/organisation';
import type { RichFinding } from '@/lib/model/rich-finding';
import { objectOf, type Snapshot } from '@/lib/model/snapshot';
import { unreachableBecause } from '@/lib/rules/blind-spots';
import { filterBlindSpots, findingsAmong } from '@/lib/rules/evaluate';
import { appsHeldUpBy } from '@/lib/rules/impact';
import { adviceViewOf, type AdviceView } from './advice-view';
import { appViewOf, type AppView } from './app-view';
import { automationViewOf, type AutomationView } from './automation-view';
import { controllerViewOf, type ControllerView } from './controller-view';
import { fleetViewOf, type FleetView } from './fleet-view';
import { receiverViewOf, type ReceiverView } from './receiver-view';
import type { Scope } from './scope';
import { visibleBlindSpots } from './visible-blind-spots';
import { visibleSnapshot } from './visible-snapshot';

/** How Tagtrail reaches a cluster. */
export type ConnectionFacts = { server: string; userName: string; metricsSource: string | null };

/**
 * One cluster as one caller may see it. Verdicts and links are worked out on the whole cluster,
 * since a part of it would give false ones, and are filtered here on their way out.
 */
export class ClusterView {
  readonly name: string;
  readonly slug: string;
  readonly isReady: boolean;
  /** Holds only the caller's namespaces. */
  readonly snapshot: Snapshot;
  readonly apps: AppView;
  readonly automations: AutomationView;
  readonly controllers: ControllerView;
  readonly receivers: ReceiverView;
  readonly advice: AdviceView;
  readonly fleet: FleetView;
  readonly #monitor: Monitor;
  readonly #judgement: Judgement;
  readonly #scope: Scope;
  readonly #peers: readonly Monitor[];
  readonly #focus: Focus;
  #findings: RichFinding[] | undefined;

  constructor(monitor: Monitor, scope: Scope, peers: readonly Monitor[], focus = NO_FOCUS) {
    const judgement = monitor.current;
    this.name = monitor.name;
    this.slug = monitor.slug;
    this.isReady = monitor.isReady;
    this.snapshot = visibleSnapshot(judgement.snapshot, scope);
    this.apps = appViewOf(judgement, scope);
    this.automations = automationViewOf(judgement, scope, monitor.connection.api);
    this.controllers = controllerViewOf(judgement, scope);
    this.receivers = receiverViewOf(judgement, scope);
    this.fleet = fleetViewOf(judgement, scope);
    this.advice = adviceViewOf(judgement, scope, (subject) => {
      const object = objectOf(this.snapshot, { object: subject });
      return object ? this.isInFocus(object) : !isNarrowed(focus);
    });
    this.#focus = focus;
    this.#monitor = monitor;
    this.#judgement = judgement;
    this.#scope = scope;
    this.#peers = peers;
  }

  /** On the API server's clock. */
  now(): number {
    return this.#monitor.connection.api.now();
  }

  /** For telling an absent object from a hidden one. Not needed for filtering, which this view has already done. */
  sees(namespace: string): boolean {
    return this.#scope.sees({ namespace });
  }

  /** Why the caller lacks one of these rights, or null. It may be a minute old, so it is only for buttons. */
  lacks(...permissions: Permission[]): string | null {
    return lacksAny(this.#scope.caller, this.name, permissions);
  }

  /** Why the caller's rights could not be checked, in which case they see none of the cluster. */
  get doubt(): string | null {
    return this.#scope.caller.doubtAbout(this.name);
  }

  /** Null unless the caller sees the whole cluster. */
  get connection(): ConnectionFacts | null {
    const {
      connection: { server, userName },
      collector,
    } = this.#monitor;
    return this.#scope.isWhole
      ? { server, userName, metricsSource: collector?.source.description ?? null }
      : null;
  }

  /** Null under `--no-metrics`. */
  get metrics(): { polledAt: number | null } | null {
    const { collector } = this.#monitor;
    return collector && { polledAt: collector.polledAt };
  }

  /** Set when nothing can be read from it. A tenant gets no reason, which could name the server. */
  get unreachable(): { reason: string | null } | null {
    const reason = unreachableBecause(this.#judgement.snapshot);
    return reason === null ? null : { reason: this.#scope.isWhole ? reason : null };
  }

  /** Why its history or incidents cannot be saved. */
  get saveError(): string | null {
    return this.#monitor.recorder.error ?? this.#monitor.incidents.error;
  }

  /** Why the last attempt to suspend or resume an object for a freeze failed. */
  holdFailureOf(object: FluxObject): string | null {
    return this.#monitor.holdFailures.get(idOf(object)) ?? null;
  }

  get notices(): string[] {
    return [...this.#monitor.notices.values()].filter(this.#scope.sees).map(({ text }) => text);
  }

  get blindSpots(): BlindSpot[] {
    const { blindSpots } = this.#judgement;
    // What the filter matches in hidden namespaces must not decide what a tenant sees.
    const wanted = filterBlindSpots(
      this.#judgement,
      blindSpots,
      this.#focus,
      this.fleet.listPlacements(),
    );
    return visibleBlindSpots(wanted, this.#scope);
  }

  /** Whether an object concerns the owners and environments that were asked for. */
  isInFocus(object: FluxObject): boolean {
    return !isNarrowed(this.#focus) || isInFocus(this.#focus, this.fleet.placementsOf(object));
  }

  /** Those in focus, in no order. */
  get findings(): RichFinding[] {
    const judgements = this.#peers.map((each) =>
      each === this.#monitor ? this.#judgement : each.current,
    );
    if (this.#findings) return this.#findings;
    const visible = this.#scope.findings(findingsAmong(this.#judgement, judgements));
    return (this.#findings = isNarrowed(this.#focus)
      ? visible.filter((each) => isInFocus(this.#focus, this.fleet.placementsConcerned(each)))
      : visible);
  }

  /** Leaves out advice, which does not affect an object's health. */
  findingsOn(subject: Subject): RichFinding[] {
    return this.#scope.findings(findingsOn(this.#judgement, subject));
  }

  healthOf(object: FluxObject): Health {
    return healthOf(this.#judgement, object);
  }

  // These use the unfiltered snapshot: two visible objects can be linked by a hidden one, like a shared GitRepository.

  isOnChain(object: FluxObject): boolean {
    // Searching the markers is too slow to do for every object of a list.
    return object.suspended
      ? carriesUpdates(this.#judgement, object)
      : isOnChain(this.#judgement.snapshot, object);
  }

  automationsNear(object: FluxObject): Automation[] {
    return automationsNear(this.#judgement.snapshot, object).filter(this.#scope.sees);
  }

  appsBehind(object: FluxObject): App[] {
    return appsThrough(this.#judgement, object).filter(this.#scope.sees);
  }

  appsHeldUpBy(finding: FindingHead): App[] {
    return appsHeldUpBy(this.#judgement, finding).filter(this.#scope.sees);
  }
}
