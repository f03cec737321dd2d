import { z } from 'zod';
import { describeScope } from '@/lib/analysis/outages';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { controllerCharts, type Chart } from '@/lib/features/charts/charts';
import type { InCluster } from '@/lib/features/clusters';
import { buildProblems, type Problem } from '@/lib/features/findings/problems';
import { read } from '@/lib/features/operation';
import { pathOf } from '@/lib/features/paths';
import { resolveTimeRange, rangeQuery } from '@/lib/features/timeline/time-range';
import type { Controller } from '@/lib/model/controller-objects';
import { findControllerForSubject } from '@/lib/model/controllers';
import { SEVERITIES, type BlindSpot } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import { LEVELS, type Health } from '@/lib/model/health';
import { CONTROLLER_NAMES } from '@/lib/model/kinds';
import { keyOf } from '@/lib/model/objects';
import { leaderOf } from '@/lib/model/pods';
import { all } from '@/lib/model/snapshot';
import { traitsOf } from '@/lib/rules/registry';
import type { TimeRange } from '@/lib/store/history-store';
import { formatDuration, formatOptionalTime } from '@/lib/text/time';
import { toCaptureRow, type CaptureRow } from './captures';
import { buildControllerControls, type ControllerControls } from './controller-controls';
import { buildPodRows, type PodRow } from './controller-pods';

const CAPTURES_SHOWN = 20;
const RESTARTS_SHOWN = 200;

export type ControllerCard = {
  cluster: string;
  slug: string;
  key: string;
  name: string;
  href: string;
  version: string | null;
  health: Health;
  /** Says what is wrong with the controller, or why its health is unknown. */
  note: string;
};

export type ControllerDetail = ControllerCard & {
  namespace: string;
  controls: ControllerControls;
  problems: Problem[];
  scope: string;
  workers: number;
  maxRetryDelay: string;
  leaderSince: string | null;
  metricsSource: string | null;
  pods: PodRow[];
  range: TimeRange;
  charts: Chart[];
  restarts: number[];
  captures: CaptureRow[];
};

export type ControllersPage = {
  controllers: ControllerCard[];
  selected: ControllerDetail | null;
  showCluster: boolean;
  blindSpots: BlindSpot[];
};

function toControllerCard({ cluster, object }: InCluster<Controller>): ControllerCard {
  const { name, version } = object;
  return {
    cluster: cluster.name,
    slug: cluster.slug,
    key: keyOf(object),
    name,
    href: pathOf(cluster.slug, object),
    version,
    ...cluster.controllers.healthOf(object),
  };
}

function buildControllerDetail(
  viewer: Viewer,
  located: InCluster<Controller>,
  { pod, ...query }: z.infer<typeof controllersQuery>,
): ControllerDetail {
  const { cluster, object: controller } = located;
  const { snapshot } = cluster;

  const { kind, namespace, name, flags } = controller;
  const key = { cluster: cluster.name, namespace, name };
  const range = resolveTimeRange(query, cluster.now());
  const entries = viewer.history.timeline(
    { ...key, kind },
    { ...range, sharedFrom: Infinity, limit: RESTARTS_SHOWN, offset: 0 },
  );
  const hangs = cluster.findings.filter(
    (finding) =>
      traitsOf(finding).remedy === 'restart' &&
      findControllerForSubject(snapshot, finding.object) === controller,
  );
  const findings = [...cluster.findingsOn(controller), ...hangs].toSorted(
    (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity),
  );
  const pods = buildPodRows(snapshot, controller);
  return {
    ...toControllerCard(located),
    namespace,
    controls: buildControllerControls(viewer, cluster, controller),
    problems: buildProblems(
      viewer,
      groupBy(findings, ({ code, cause }) => `${code} ${cause}`),
    ),
    scope: describeScope(controller),
    workers: flags.concurrent,
    maxRetryDelay: formatDuration(flags.maxRetryDelay),
    leaderSince: formatOptionalTime(leaderOf(snapshot, controller)?.since),
    metricsSource: cluster.connection?.metricsSource ?? null,
    pods,
    range,
    charts: controllerCharts(
      viewer,
      cluster,
      controller,
      range,
      pods.find((each) => each.name === pod)?.name,
    ),
    restarts: entries.items.filter(({ type }) => type === 'restart').map(({ at }) => at),
    captures: viewer.captures.newestOf(key, CAPTURES_SHOWN).map(toCaptureRow),
  };
}

const controllersQuery = rangeQuery.extend({
  cluster: z.string().optional().catch(undefined),
  controller: z.string().optional().catch(undefined),
  pod: z.string().optional().catch(undefined),
});

export const controllersPage = read({
  name: 'controllers',
  input: controllersQuery,
  run(viewer, wanted): ControllersPage {
    const { clusters } = viewer;
    const listed = clusters.flatMap((cluster) =>
      all(cluster.snapshot, 'Deployment')
        .sort(
          (a, b) =>
            CONTROLLER_NAMES.indexOf(a.controller) - CONTROLLER_NAMES.indexOf(b.controller) ||
            keyOf(a).localeCompare(keyOf(b)),
        )
        .map((object) => ({ cluster, object, card: toControllerCard({ cluster, object }) })),
    );
    const [worst] = listed.toSorted(
      (a, b) => LEVELS.indexOf(a.card.health.level) - LEVELS.indexOf(b.card.health.level),
    );
    const selected =
      listed.find(
        ({ card }) => card.key === wanted.controller && (wanted.cluster ?? card.slug) === card.slug,
      ) ?? worst;
    return {
      controllers: listed.map(({ card }) => card),
      selected: selected ? buildControllerDetail(viewer, selected, wanted) : null,
      showCluster: clusters.length > 1,
      blindSpots: clusters
        .flatMap(({ blindSpots }) => blindSpots)
        .filter(({ source }) =>
          ['cluster', 'metrics', 'Deployment', 'Pod', 'Lease'].includes(source),
        ),
    };
  },
});
