import { z } from 'zod';
import { policiesOf } from '@/lib/flux/links';
import { keyOf } from '@/lib/flux/model';
import type { BlindSpot, Finding } from '@/lib/rules/finding';
import { appRowOf, appsBehindIn, type AppRow } from './app-list';
import { ORDERS, rate, toAutomationItem, type AutomationItem, type Rated } from './automation-list';
import { LEVELS, SORTS } from './levels';
import { groupFindings, isTip, problemsOf, type Problem } from './problems';
import { reportView } from './report';
import { stripOf, stripStart, type Strip } from './strip';
import { entriesOf } from './timeline';
import { verdictOf, type Verdict } from './verdict';
import {
  listPageOf,
  pageNumberQuery,
  parseQuery,
  visibleClusters,
  visibleObjects,
  type ListPage,
  type Query,
  type Viewer,
} from './viewer';

const PROBLEMS_SHOWN = 20;
const APPS_SHOWN = 8;
const STRIP_ENTRIES = 2000;

export type AutomationRow = AutomationItem & { strip: Strip };

export type Overview = {
  verdict: Verdict;
  isReading: boolean;
  totals: { clusters: string[]; automations: number; apps: number };
  /** Warnings and worse, then what is only worth knowing. */
  problems: { items: Problem[]; total: number };
  notes: { items: Problem[]; total: number };
  muted: { items: Problem[]; total: number };
  /** How many settings could be better, and how many sources have no webhook. */
  tips: { advised: number; polling: number };
  blindSpots: BlindSpot[];
  automations: ListPage<AutomationRow>;
  behind: { items: AppRow[]; total: number };
};

const overviewQuery = z.object({
  q: z.string().catch(''),
  health: z.enum(LEVELS).nullable().catch(null),
  sort: z.enum(SORTS).catch('health'),
  page: pageNumberQuery,
});

function matchesText({ monitor, object }: Rated, text: string): boolean {
  const apps = policiesOf(monitor.current.snapshot, object).map(({ name }) => name);
  return [keyOf(object), monitor.name, ...apps].some((word) => word.toLowerCase().includes(text));
}

export function overviewView(viewer: Viewer, query: Query): Overview {
  const { q, health, sort, page } = parseQuery(overviewQuery, query);
  const text = q.trim().toLowerCase();
  const clusters = visibleClusters(viewer);
  const whole = reportView(viewer);
  const muted = whole.findings.filter((finding) => finding.muted);
  const report = { ...whole, findings: whole.findings.filter((finding) => !finding.muted) };
  const tips = report.findings.filter(isTip);
  const automations = visibleObjects(viewer, 'ImageUpdateAutomation').map(rate);
  const apps = visibleObjects(viewer, 'ImagePolicy').length;
  const listed = automations
    .filter(
      (rated) => (!health || rated.health.level === health) && (!text || matchesText(rated, text)),
    )
    .sort(ORDERS[sort]);

  const behind = appsBehindIn(viewer);
  const grouped = (findings: Finding[]): Overview['problems'] => {
    const groups = groupFindings(viewer, findings);
    return { items: problemsOf(viewer, [...groups].slice(0, PROBLEMS_SHOWN)), total: groups.size };
  };
  const toRow = (rated: Rated): AutomationRow => {
    const now = rated.monitor.connection.api.now();
    const range = { from: stripStart(now), to: now, limit: STRIP_ENTRIES, offset: 0 };
    return {
      ...toAutomationItem(rated),
      strip: stripOf(entriesOf(viewer, rated.monitor, rated.object, range).items, now),
    };
  };
  return {
    verdict: verdictOf(
      viewer,
      whole,
      automations.map((rated) => rated.health),
      apps,
    ),
    isReading: clusters.some(({ isReady }) => !isReady),
    totals: { clusters: clusters.map(({ name }) => name), automations: automations.length, apps },
    problems: grouped(report.findings.filter(({ severity }) => severity !== 'info')),
    notes: grouped(
      report.findings.filter((finding) => finding.severity === 'info' && !isTip(finding)),
    ),
    muted: grouped(muted),
    tips: {
      advised: tips.filter(({ code }) => code !== 'receiver-setup').length,
      polling: tips.filter(({ cause }) => cause === 'source-uncovered').length,
    },
    blindSpots: report.blindSpots,
    automations: listPageOf(listed, page, toRow),
    behind: {
      items: behind.slice(0, APPS_SHOWN).map((rated) => appRowOf(viewer, rated)),
      total: behind.length,
    },
  };
}
