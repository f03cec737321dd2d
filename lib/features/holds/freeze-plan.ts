// Previews which automations a freeze would suspend, for the confirmation dialog.
import { sumBy } from 'es-toolkit';
import { permissionToPatch } from '@/lib/auth/permissions';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { describeGitUndo } from '@/lib/features/actions/controls';
import { READ_ONLY_MESSAGE } from '@/lib/features/actions/eligibility';
import type { InCluster } from '@/lib/features/clusters';
import { read } from '@/lib/features/operation';
import { pathOf } from '@/lib/features/paths';
import { fluxCommand } from '@/lib/model/commands';
import { keyOf, type App } from '@/lib/model/objects';
import { environmentInput } from './freeze';
import { appsInEnvironment, findWriters, isClusterUnreadable } from './freeze-scopes';

export type FreezeStep = {
  name: string;
  cluster: string;
  href: string;
  command: string;
  /** How many of the automation's apps are in the environment that is being frozen. */
  apps: number;
  /** The other environments that the automation updates. Suspending it stops their updates too. */
  alsoServes: string[];
  undoWarning: string | null;
  /** True if a person has already suspended the automation. It then stays suspended after the freeze ends. */
  isSuspended: boolean;
  /** The reason why the caller cannot freeze this automation, or null if they can. */
  refusal: string | null;
};

export type FreezePlan = {
  environment: string;
  steps: FreezeStep[];
  /** How many of the environment's apps have no automation that Tagtrail can see. */
  appsWithoutAutomation: number;
  unreadableClusters: string[];
};

function planStep(
  viewer: Viewer,
  { cluster, object }: InCluster,
  environment: string,
  apps: Set<App>,
): FreezeStep {
  return {
    name: keyOf(object),
    cluster: cluster.name,
    href: pathOf(cluster.slug, object),
    command: fluxCommand(cluster.snapshot, 'suspend', object),
    apps: cluster.appsDependingOn(object).filter((app) => apps.has(app)).length,
    alsoServes: cluster.fleet.environmentsWrittenBy(object).filter((each) => each !== environment),
    undoWarning: describeGitUndo(cluster.snapshot, object, 'suspend'),
    isSuspended: object.suspension !== null,
    refusal: viewer.server.readOnly
      ? READ_ONLY_MESSAGE
      : cluster.explainMissingPermission(permissionToPatch(object)),
  };
}

export const freezePlan = read({
  name: 'freezePlan',
  input: environmentInput,
  run(viewer, { environment }): FreezePlan {
    const plans = viewer.clusters.map((cluster) => {
      const apps = new Set(appsInEnvironment(cluster, environment));
      return {
        steps: findWriters(cluster, environment).map((object) =>
          planStep(viewer, { cluster, object }, environment, apps),
        ),
        appsWithoutAutomation: [...apps].filter((app) => cluster.fleet.writersOf(app).length === 0)
          .length,
      };
    });
    return {
      environment,
      steps: plans.flatMap(({ steps }) => steps).sort((a, b) => a.name.localeCompare(b.name)),
      appsWithoutAutomation: sumBy(plans, ({ appsWithoutAutomation }) => appsWithoutAutomation),
      unreadableClusters: viewer.clusters.filter(isClusterUnreadable).map(({ name }) => name),
    };
  },
});
