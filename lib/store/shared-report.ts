// The format of the snapshot behind a share link. Later versions of Tagtrail must be able to open it, so any
// change other than adding an optional field needs a migration.
import type { Finding } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import type { RichFinding } from '@/lib/model/rich-finding';
import type { Text } from '@/lib/text/spans';

export type SharedEntry<Prose = string> = {
  at: string;
  until: string | null;
  type: string;
  summary: Prose;
  count: number;
  lines: Prose[];
};

export type SharedChart = {
  title: string;
  unit: 'count' | 'bytes' | 'cores' | 'share' | 'seconds';
  limit: number | null;
  /** A point with a null value is drawn as a gap in the line. */
  lines: { label: string; points: [at: number, value: number | null][] }[];
};

export type SharedCapture = {
  at: string;
  title: string;
  /** The pod that the capture came from. A reader sees the capture only if they may take a dump of that pod. */
  pod?: { namespace: string; name: string };
  stacks: { count: number; state: string; functions: string[] }[];
  log: string[];
};

export type SharedReport<Prose = string, Found = Finding> = {
  version: 1;
  title: string;
  summary: Prose;
  health: { level: string; label: string };
  takenAt: string;
  takenBy: string;
  cluster: string;
  isDemo: boolean;
  namespaces: string[];
  livePath: string;
  facts: [label: string, value: string][];
  /** Present only in a snapshot of an app. */
  trace?: { name: string; state: string; at: string | null; detail: Prose }[];
  findings: Found[];
  omittedFindings: number;
  /** The ids of the findings that had already ended when the snapshot was taken. */
  pastFindings?: string[];
  /** The entries are sorted newest first. The charts use the same time range. */
  timeline: { from: number; to: number; entries: SharedEntry<Prose>[] };
  charts: SharedChart[];
  activity: { at: string; text: Prose; detail: Prose }[];
  captures: SharedCapture[];
  specs: { title: string; yaml: string }[];
};

/**
 * Text is stored as spans that record which object they came from, so that parts can be hidden from a reader
 * who has fewer permissions than the author.
 */
export type StoredReport = SharedReport<Text | string, RichFinding> & {
  /**
   * A copy limited to the namespaces of the shared object, for readers who may see only those. Omitted if it
   * would equal the full snapshot.
   */
  narrow?: StoredReport;
};

/**
 * Applies `change` to every text in a snapshot that can mention an object outside the snapshot's
 * `namespaces`.
 */
export function mapReport<From, To, Found, NewFound>(
  report: SharedReport<From, Found>,
  change: (text: From) => To,
  changeFinding: (finding: Found) => NewFound | null,
): SharedReport<To, NewFound> {
  const { summary, trace, findings, timeline, activity, ...rest } = report;
  const entries = timeline.entries.map((entry) => ({
    ...entry,
    summary: change(entry.summary),
    lines: entry.lines.map((line) => change(line)),
  }));
  return {
    ...rest,
    summary: change(summary),
    ...(trace && { trace: trace.map((stage) => ({ ...stage, detail: change(stage.detail) })) }),
    findings: findings.flatMap((finding) => changeFinding(finding) ?? []),
    timeline: { ...timeline, entries },
    activity: activity.map(({ at, text, detail }) => ({
      at,
      text: change(text),
      detail: change(detail),
    })),
  };
}

/** Snapshots show times in UTC, because the reader's time zone is unknown when they are rendered. */
export function formatUtcTime(at: string | number): string {
  return `${new Date(at).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

export function stageTime({ state, at }: NonNullable<SharedReport['trace']>[number]): string {
  return at ? `${state === 'done' ? '' : 'since '}${formatUtcTime(at)}` : '';
}

export function describeEntryExtent({ at, until, count }: SharedEntry): string {
  if (until === null) return 'still going';
  return count > 1
    ? `${count} times, until ${formatUtcTime(until)}`
    : until === at
      ? ''
      : `until ${formatUtcTime(until)}`;
}

export function formatStacks({ stacks }: SharedCapture): string {
  return stacks
    .map(({ count, state, functions }) => [`${count} × [${state}]`, ...functions].join('\n    '))
    .join('\n\n');
}

/** Describes the state that a finding had when the snapshot was taken. */
export function describeFindingState(
  { pastFindings = [] }: SharedReport,
  { id, severity, muted, accepted }: Finding,
): { isPast: boolean; label: string; note: string | null } {
  const isPast = pastFindings.includes(id);
  const note = muted
    ? `Muted by ${muted.by} until ${formatUtcTime(muted.until)}: “${muted.reason}”`
    : accepted
      ? `Accepted in Git: “${accepted.reason ?? 'no reason given'}”`
      : null;
  return { isPast, label: isPast ? `was ${severity}` : severity, note };
}

/** Groups findings that have the same code and cause. The first finding in each group represents the group. */
export function groupSimilarFindings({
  findings,
  pastFindings = [],
}: SharedReport): [Finding, ...Finding[]][] {
  return [
    ...groupBy(
      findings,
      ({ id, code, cause }) => `${code} ${cause} ${pastFindings.includes(id)}`,
    ).values(),
  ].flatMap(([first, ...rest]) => (first ? [[first, ...rest]] : []));
}
