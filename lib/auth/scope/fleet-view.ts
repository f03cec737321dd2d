// Owners, environments, versions and holds, as one caller may know them.
import { deployedBy, deployedOf, type Deployed } from '@/lib/analysis/fleet/deployed';
import {
  environmentsIn,
  environmentsWrittenBy,
  findWantedHolds,
  freezesOn,
  writersWithFreezes,
  ANYWHERE,
} from '@/lib/analysis/fleet/freezes';
import {
  heldTagOf,
  pinnedSince,
  suspendedSince,
  tagsBehindPin,
  type HeldTag,
} from '@/lib/analysis/fleet/holds';
import { placementsOf, placementsOfApp } from '@/lib/analysis/fleet/placements';
import { appsThrough, writersOfApp } from '@/lib/analysis/fleet/writers';
import type { Judgement } from '@/lib/engine/judgement';
import type { FindingHead } from '@/lib/model/finding';
import type { FreezeRecord, Holds } from '@/lib/model/holds';
import {
  isApp,
  type App,
  type Automation,
  type FluxObject,
  type InputProvider,
} from '@/lib/model/objects';
import type { Placement } from '@/lib/model/organisation';
import { inRun } from '@/lib/model/tracking/reads';
import { listPlacements, placementsConcerned } from '@/lib/rules/impact';
import type { Scope } from './scope';

export type FleetView = {
  /** Of an app, or of the apps that pass through another object. */
  placementsOf(object: FluxObject): Placement[];
  placementsConcerned(finding: FindingHead): Placement[];
  /** Every placement that a filter can match, with repeats. */
  listPlacements(): Iterable<Placement>;
  /** The config file names every tenant's environments, so a tenant gets none of them. */
  configuredEnvironments: string[];
  deployedBy(app: App): Deployed[];
  /** `image` is canonical. */
  deployedOf(image: string): Deployed[];
  heldTagOf(app: App): HeldTag | null;
  tagsBehindPin(app: App): string[];
  writersOf(app: App): (Automation | InputProvider)[];
  environmentsWrittenBy(writer: FluxObject): string[];
  isFrozen(app: App): boolean;
  freezeRecords(): FreezeRecord[];
  writersWithFreezes(): FluxObject[];
  wantedHolds(object: FluxObject): Holds;
  pinnedSince(app: App): number | null;
  suspendedSince(object: FluxObject): number | null;
};

export function fleetViewOf(judgement: Judgement, scope: Scope): FleetView {
  const { snapshot } = judgement;
  const visible = <Each extends { from: string[] }>(items: Each[]): Each[] =>
    scope.isWhole
      ? items
      : items.filter(({ from }) => from.every((namespace) => scope.sees({ namespace })));
  const ofApp = (app: App): Placement[] => visible(placementsOfApp(judgement, app));
  return {
    placementsOf: (object) =>
      isApp(object)
        ? ofApp(object)
        : visible(placementsOf(judgement, object, appsThrough(judgement, object))),
    placementsConcerned: (finding) => visible(placementsConcerned(judgement, finding)),
    *listPlacements() {
      for (const placement of listPlacements(judgement, judgement.findings))
        yield* visible([placement]);
    },
    configuredEnvironments: scope.isWhole
      ? (judgement.organisation?.environments ?? []).map(({ name }) => name)
      : [],
    deployedBy: (app) => visible(deployedBy(judgement, app)),
    deployedOf: (image) => visible(deployedOf(judgement, image)),
    heldTagOf(app) {
      const held = inRun(() => heldTagOf(judgement, app));
      return held && scope.sees(held.object) && scope.sees(app.repository) ? held : null;
    },
    tagsBehindPin: (app) => (scope.sees(app.repository) ? tagsBehindPin(judgement, app) : []),
    writersOf: (app) => writersOfApp(judgement, app),
    environmentsWrittenBy: (writer) =>
      scope.isWhole
        ? environmentsWrittenBy(judgement, writer)
        : environmentsIn(appsThrough(judgement, writer).flatMap(ofApp)),
    isFrozen: (app) =>
      writersOfApp(judgement, app).some((each) => freezesOn(snapshot, each).length > 0),
    freezeRecords: () =>
      (judgement.freezes ?? []).filter((record) =>
        scope.sees({ namespace: record.scope.namespace }),
      ),
    writersWithFreezes: () => writersWithFreezes(snapshot, ANYWHERE).filter(scope.sees),
    wantedHolds: (object) => findWantedHolds(judgement, object),
    pinnedSince: (app) => pinnedSince(judgement, app),
    suspendedSince: (object) => suspendedSince(judgement, object),
  };
}
