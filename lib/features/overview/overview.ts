import { z } from 'zod';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { AppState } from '@/lib/features/apps/app-states';
import { countStates } from '@/lib/features/apps/state-of-app';
import {
  ORDERS,
  toAutomationItem,
  type AutomationWithHealth,
} from '@/lib/features/automations/automation-list';
import type { AutomationItem } from '@/lib/features/automations/schema';
import { buildActivityStrip, type Strip } from '@/lib/features/automations/strip';
import { SORTS } from '@/lib/features/choices';
import { appsIn, filterClusters, objectsIn } from '@/lib/features/clusters';
import {
  groupFindings,
  isTip,
  needsAttention,
  buildProblems,
  type Problem,
} from '@/lib/features/findings/problems';
import { blindSpotsIn, findingsIn } from '@/lib/features/findings/report';
import { readFiltered } from '@/lib/features/fleet-filter';
import {
  buildWordFilter,
  filterQuery,
  toListPage,
  pageNumberQuery,
  type ListPage,
} from '@/lib/features/query';
import { addHealthAndSortKey } from '@/lib/features/sorting';
import { clusterHealth } from '@/lib/features/status/status';
import type { BlindSpot } from '@/lib/model/finding';
import { LEVELS, type Health } from '@/lib/model/health';
import { policiesOf } from '@/lib/model/links';
import { keyOf } from '@/lib/model/objects';
import type { RichFinding } from '@/lib/model/rich-finding';
import { traitsOf } from '@/lib/rules/registry';
import { DAY } from '@/lib/text/time';
import { count } from '@/lib/text/words';
import { buildOverviewVerdict, type Headline } from './headline';

const PROBLEMS_SHOWN = 20;

export type AutomationRow = AutomationItem & { strip: Strip };

export type ClusterCard = { name: string; slug: string; health: Health };

export type Overview = {
  /** The choices for the cluster filter. Empty when there is only one cluster. */
  clusters: ClusterCard[];
  verdict: Headline;
  isReading: boolean;
  totals: { clusters: string[]; automations: number; apps: number };
  states: Record<AppState, number>;
  /** The number of releases in the last 24 hours. */
  releases: number;
  /** `problems` has the warnings and critical findings. `notes` has the informational findings. */
  problems: { items: Problem[]; total: number };
  notes: { items: Problem[]; total: number };
  /** The findings that someone has muted, or accepted with an annotation in Git. */
  muted: { items: Problem[]; total: number };
  /** Whether the Advice and Receivers pages have tips. Those pages group and count the tips in their own ways. */
  tips: { hasAdvice: boolean; hasPolledSources: boolean };
  blindSpots: BlindSpot[];
  automations: ListPage<AutomationRow>;
};

const overviewQuery = z.object({
  cluster: z.string().optional().catch(undefined),
  q: filterQuery,
  health: z.enum(LEVELS).nullable().catch(null),
  sort: z.enum(SORTS).catch('health'),
  page: pageNumberQuery,
});

function listSearchedValues({ cluster, object }: AutomationWithHealth): string[] {
  const apps = policiesOf(cluster.snapshot, object).map(({ name }) => name);
  return [keyOf(object), cluster.name, ...apps];
}

function buildClusterCard(viewer: Viewer, cluster: ClusterView): ClusterCard {
  const { name, slug } = cluster;
  const faults = findingsIn([cluster]).filter(needsAttention);
  const connection = clusterHealth(cluster);
  const [worst] = faults;
  if (!worst || connection.level === 'critical')
    return {
      name,
      slug,
      health: connection.level === 'healthy' ? { ...connection, label: 'No problems' } : connection,
    };
  const level = worst.severity === 'critical' ? 'critical' : 'warning';
  return {
    name,
    slug,
    health: { level, label: count(groupFindings(viewer, faults).size, 'problem') },
  };
}

export const overviewPage = readFiltered({
  name: 'overview',
  input: overviewQuery,
  run: buildOverview,
});

function buildOverview(baseViewer: Viewer, query: z.infer<typeof overviewQuery>): Overview {
  const { q: text, health, sort, page } = query;
  const choices = baseViewer.clusters;
  const viewer = {
    ...baseViewer,
    clusters: filterClusters(baseViewer, query.cluster ? [query.cluster] : []),
  };
  const { clusters } = viewer;

  const everyFinding = findingsIn(clusters);
  const blindSpots = blindSpotsIn(clusters);
  const muted = everyFinding.filter((finding) => finding.muted ?? finding.accepted);
  const unmuted = everyFinding.filter((finding) => !finding.muted && !finding.accepted);
  const tips = unmuted.filter(isTip);
  const automations = objectsIn(clusters, 'ImageUpdateAutomation').map(addHealthAndSortKey);
  const apps = appsIn(clusters);
  const states = countStates(apps);
  const hasWords = buildWordFilter(text);
  const listed = automations
    .filter(
      (automation) =>
        (!health || automation.health.level === health) &&
        (!text || hasWords(listSearchedValues(automation))),
    )
    .sort(ORDERS[sort]);

  const grouped = (findings: RichFinding[]): Overview['problems'] => {
    const groups = groupFindings(viewer, findings);
    return {
      items: buildProblems(viewer, [...groups].slice(0, PROBLEMS_SHOWN)),
      total: groups.size,
    };
  };
  const toRow = (automation: AutomationWithHealth): AutomationRow => {
    const now = automation.cluster.now();
    return {
      ...toAutomationItem(automation),
      strip: buildActivityStrip(viewer.history, automation.cluster.name, automation.object, now),
    };
  };
  return {
    verdict: buildOverviewVerdict(
      viewer,
      { findings: everyFinding, blindSpots },
      // An input provider delivers tags without an automation, so it counts as an automation here.
      [
        ...automations,
        ...objectsIn(clusters, 'ResourceSetInputProvider').map(addHealthAndSortKey),
      ].map((automation) => automation.health),
      states,
    ),
    states,
    releases: viewer.rollups.countReleases({ from: viewer.now() - DAY, to: Infinity }),
    clusters:
      choices.length > 1 ? choices.map((cluster) => buildClusterCard(baseViewer, cluster)) : [],
    isReading: clusters.every(({ isReady }) => !isReady) && clusters.length > 0,
    totals: {
      clusters: clusters.map(({ name }) => name),
      automations: automations.length,
      apps: apps.length,
    },
    problems: grouped(unmuted.filter(needsAttention)),
    notes: grouped(unmuted.filter((finding) => finding.severity === 'info' && !isTip(finding))),
    muted: grouped(muted),
    tips: {
      hasAdvice: tips.some((tip) => traitsOf(tip).page === 'advice'),
      hasPolledSources: tips.some(({ cause }) => cause === 'source-uncovered'),
    },
    blindSpots,
    automations: toListPage(listed, page, toRow),
  };
}
