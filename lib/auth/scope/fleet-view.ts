// Owners, environments, versions and holds, as one caller may know them.
import {
  findDeployedByApp,
  findDeployedByImage,
  type DeployedWorkload,
} from '@/lib/analysis/fleet/deployed';
import {
  environmentsIn,
  environmentsWrittenBy,
  findWantedHolds,
  activeFreezesOn,
  writersWithFreezes,
  ANY_NAMESPACE,
} from '@/lib/analysis/fleet/freezes';
import {
  findHeldTag,
  pinnedSince,
  suspendedSince,
  findTagsNewerThanPin,
  type HeldTag,
} from '@/lib/analysis/fleet/holds';
import { placementsOf, placementsOfApp } from '@/lib/analysis/fleet/placements';
import { findAppsServedBy, findAppWriters } from '@/lib/analysis/fleet/writers';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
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
import { listPlacements, findPlacementsAffectedBy } from '@/lib/rules/impact';
import type { Scope } from './scope';

export type FleetView = {
  /** Of an app, or of the apps that pass through another object. */
  placementsOf(object: FluxObject): Placement[];
  placementsConcerned(finding: FindingHead): Placement[];
  /** Every placement that a filter can match, with repeats. */
  listPlacements(): Iterable<Placement>;
  /** The config file names every tenant's environments, so a tenant gets none of them. */
  configuredEnvironments: string[];
  deployedBy(app: App): DeployedWorkload[];
  /** `image` is canonical. */
  deployedOf(image: string): DeployedWorkload[];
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

export function createFleetView(evaluated: EvaluatedCluster, scope: Scope): FleetView {
  const { snapshot } = evaluated;
  const visible = <Each extends { from: string[] }>(items: Each[]): Each[] =>
    scope.seesWholeCluster
      ? items
      : items.filter(({ from }) => from.every((namespace) => scope.sees({ namespace })));
  const ofApp = (app: App): Placement[] => visible(placementsOfApp(evaluated, app));
  return {
    placementsOf: (object) =>
      isApp(object)
        ? ofApp(object)
        : visible(placementsOf(evaluated, object, findAppsServedBy(evaluated, object))),
    placementsConcerned: (finding) => visible(findPlacementsAffectedBy(evaluated, finding)),
    *listPlacements() {
      for (const placement of listPlacements(evaluated, evaluated.findings))
        yield* visible([placement]);
    },
    configuredEnvironments: scope.seesWholeCluster
      ? (evaluated.organisation?.environments ?? []).map(({ name }) => name)
      : [],
    deployedBy: (app) => visible(findDeployedByApp(evaluated, app)),
    deployedOf: (image) => visible(findDeployedByImage(evaluated, image)),
    heldTagOf(app) {
      const held = inRun(() => findHeldTag(evaluated, app));
      return held && scope.sees(held.object) && scope.sees(app.repository) ? held : null;
    },
    tagsBehindPin: (app) =>
      scope.sees(app.repository) ? findTagsNewerThanPin(evaluated, app) : [],
    writersOf: (app) => findAppWriters(evaluated, app),
    environmentsWrittenBy: (writer) =>
      scope.seesWholeCluster
        ? environmentsWrittenBy(evaluated, writer)
        : environmentsIn(findAppsServedBy(evaluated, writer).flatMap(ofApp)),
    isFrozen: (app) =>
      findAppWriters(evaluated, app).some((each) => activeFreezesOn(snapshot, each).length > 0),
    freezeRecords: () =>
      (evaluated.freezes ?? []).filter((record) =>
        scope.sees({ namespace: record.scope.namespace }),
      ),
    writersWithFreezes: () => writersWithFreezes(snapshot, ANY_NAMESPACE).filter(scope.sees),
    wantedHolds: (object) => findWantedHolds(evaluated, object),
    pinnedSince: (app) => pinnedSince(evaluated, app),
    suspendedSince: (object) => suspendedSince(evaluated, object),
  };
}
