// Turns what a page shows its caller into a snapshot.
import { z } from 'zod';
import { controllerOf } from '@/lib/flux/controllers';
import { gitSourceOf } from '@/lib/flux/links';
import type { ClusterObject } from '@/lib/flux/model';
import { shortName } from '@/lib/goroutines/groups';
import type { Finding, Subject } from '@/lib/rules/finding';
import { deploymentOf, objectOf } from '@/lib/rules/impact';
import { utc, type Frozen, type FrozenCapture } from '@/lib/share/frozen';
import { redactDeep } from '@/lib/text/redact';
import { formatAge, formatDuration, formatTime, SECOND } from '@/lib/text/time';
import { count, listOf } from '@/lib/text/words';
import { automationView } from './automation';
import { captureView, type CapturePage, type CaptureRow } from './captures';
import type { Chart } from './charts';
import { incidentView } from './incident';
import { locateIncident, visibleMembers } from './incidents';
import { pathOf } from './paths';
import { specOf } from './specs';
import type { Timeline } from './timeline';
import { clusterNamed, parseQuery, type Query, type Viewer } from './viewer';

const MOST_FINDINGS = 100;
const MOST_SPECS = 10;
const MOST_STACKS = 15;
const MOST_CAPTURES = 3;

const address = { cluster: z.string(), namespace: z.string(), name: z.string() };
const subjectQuery = z.discriminatedUnion('subject', [
  z.object({ subject: z.literal('incident'), id: z.string() }),
  z.object({ subject: z.literal('automation'), ...address }),
]);
export type ShareSubject = z.infer<typeof subjectQuery>;

type Draft = Pick<
  Frozen,
  'title' | 'summary' | 'health' | 'cluster' | 'livePath' | 'facts' | 'findings'
> & {
  /** What the audit log names. */
  about: Subject;
  /** Beyond those of its findings. */
  namespaces: (string | null)[];
  timeline: Timeline;
  charts: Chart[];
  activity?: Frozen['activity'];
  captures?: CaptureRow[];
};

function draftIncident(viewer: Viewer, id: string, query: Query): Draft {
  const page = incidentView(viewer, id, query);
  const members = visibleMembers(viewer, locateIncident(viewer, id));
  const findings = members.map(({ finding }) => finding);
  const { startedAt, resolvedAt, apps } = page;
  const end = resolvedAt ? Date.parse(resolvedAt) : viewer.runtime.now();
  return {
    ...page,
    about: findings[0]?.object ?? { kind: 'Cluster', namespace: null, name: page.cluster },
    livePath: page.href,
    findings,
    namespaces: members.flatMap((member) => member.apps.map((app) => app.split('/')[0] ?? '')),
    facts: [
      ['Cluster', page.cluster],
      ['Began', utc(startedAt)],
      ['Resolved', resolvedAt ? utc(resolvedAt) : 'Not yet'],
      ['Duration', formatAge(end - Date.parse(startedAt))],
      [
        'Apps held up',
        apps.total > 10
          ? `${apps.total}, such as ${listOf(apps.names.slice(0, 3))}`
          : listOf(apps.names, 10) || 'None',
      ],
    ],
    activity: page.activity.map(({ at, actor, text, detail }) => ({
      at,
      text: `${actor ?? 'Tagtrail'} ${text}`,
      detail,
    })),
  };
}

function draftAutomation(
  viewer: Viewer,
  given: { cluster: string; namespace: string; name: string },
  query: Query,
): Draft {
  const { cluster, namespace, name, detail, timeline, charts } = automationView(
    viewer,
    given,
    query,
  );
  const about = { kind: 'ImageUpdateAutomation', namespace, name };
  const common = {
    about,
    cluster,
    title: `Automation ${namespace}/${name}`,
    livePath: pathOf(clusterNamed(viewer, cluster).slug, about),
    namespaces: [namespace],
    timeline,
    charts,
  };
  if (typeof detail === 'string') {
    return {
      ...common,
      summary: `It was ${detail === 'deleted' ? 'deleted' : 'out of sight'}; this is its history.`,
      health: { level: 'unknown', label: 'Unknown' },
      facts: [['Cluster', cluster]],
      findings: [],
    };
  }
  const findings = detail.problems.flatMap(({ members }) => members.map(({ finding }) => finding));
  const { health, lastRunAt, lastPushAt, lastPushCommit, intervalSeconds, apps } = detail;
  return {
    ...common,
    summary:
      findings[0]?.summary ??
      `It serves ${count(apps, 'app')}, and nothing was found wrong with it.`,
    health,
    findings,
    facts: [
      ['Cluster', cluster],
      ['Last run', lastRunAt ? utc(lastRunAt) : 'Never'],
      ['Last push', lastPushAt ? `${lastPushCommit?.slice(0, 7)}, ${utc(lastPushAt)}` : 'Never'],
      [
        'Interval',
        intervalSeconds === null ? 'Unreadable' : formatDuration(intervalSeconds * SECOND),
      ],
    ],
  };
}

/** The objects that it is about, with their Git sources and controllers. */
function objectsIn(
  { runtime, caller }: Viewer,
  { cluster, about, findings }: Draft,
): ClusterObject[] {
  const snapshot = runtime.clusters.find(({ name }) => name === cluster)?.current.snapshot;
  if (!snapshot) return [];
  const subjects = [about, ...findings.slice(0, MOST_SPECS).map(({ object }) => object)];
  const objects = subjects.flatMap((subject) => {
    if (subject.kind === 'Deployment') return [deploymentOf(snapshot, subject)];
    const object = objectOf(snapshot, { object: subject });
    return object
      ? [
          object,
          object.kind === 'ImageUpdateAutomation' ? gitSourceOf(snapshot, object) : null,
          controllerOf(snapshot, object),
        ]
      : [];
  });
  return [...new Set(objects)]
    .filter((object) => object !== null)
    .filter(({ namespace }) => caller.sees(cluster, namespace));
}

function freezeCapture({ at, pod, summary, groups, log }: CapturePage): FrozenCapture {
  const telling = groups.toSorted(
    (a, b) => Number(b.signature !== null) - Number(a.signature !== null),
  );
  return {
    at,
    title: `${pod}: ${summary}`,
    stacks: telling.slice(0, MOST_STACKS).map((group) => ({
      count: group.count,
      state: group.waitMinutes ? `${group.state}, ${group.waitMinutes} minutes` : group.state,
      functions: group.stack.map((frame) => shortName(frame.function)),
    })),
    log: log.map((line) =>
      [
        line.at && formatTime(line.at),
        line.level,
        line.object && `${line.object.namespace}/${line.object.name}`,
        line.message,
        line.error,
        line.details,
      ]
        .filter(Boolean)
        .join(' '),
    ),
  };
}

/** `query` names the subject and the range on screen. `logs=false` leaves dumps and logs out. */
export function freeze(viewer: Viewer, query: Query): { frozen: Frozen; about: Subject } {
  const { runtime, caller } = viewer;
  const subject = parseQuery(subjectQuery, query);
  const draft =
    subject.subject === 'incident'
      ? draftIncident(viewer, subject.id, query)
      : draftAutomation(viewer, subject, query);
  const { title, summary, health, cluster, livePath, facts, timeline, charts, about } = draft;
  const objects = objectsIn(viewer, draft);
  const findings: Finding[] = draft.findings.slice(0, MOST_FINDINGS);
  const saved = query.logs === 'false' ? [] : (draft.captures ?? []).slice(0, MOST_CAPTURES);
  const captures = saved.map(({ id }) => captureView(viewer, String(id)));
  const logged = captures.flatMap(({ log }) => log.map(({ object }) => object?.namespace ?? null));
  const namespaces = [
    ...draft.namespaces,
    ...logged,
    ...[...draft.findings.map(({ object }) => object), ...objects].map(
      ({ namespace }) => namespace,
    ),
  ];
  const frozen: Frozen = {
    version: 1,
    title,
    summary,
    health,
    cluster,
    livePath,
    facts,
    findings,
    takenAt: formatTime(runtime.now()),
    takenBy: caller.nameOn(cluster),
    isDemo: runtime.settings.isDemo,
    namespaces: [...new Set(namespaces)].filter((namespace) => namespace !== null).sort(),
    omittedFindings: draft.findings.length - findings.length,
    timeline: {
      from: timeline.from,
      to: timeline.to,
      entries: timeline.items.map(
        ({ at, until, type, summary: text, count: times, message, changes }) => ({
          at,
          until,
          type,
          summary: text,
          count: times,
          lines: [message ?? [], changes ?? []].flat(),
        }),
      ),
    },
    charts: charts.map(({ title: name, unit, limit, lines }) => ({
      title: name,
      unit,
      limit,
      lines: lines.map(({ label, points }) => ({
        label,
        points: points.map(({ at, value }) => [at, value]),
      })),
    })),
    activity: draft.activity ?? [],
    captures: captures.map(freezeCapture),
    specs: objects.slice(0, MOST_SPECS).flatMap(specOf),
  };
  // All of it was redacted as it came in, but this copy leaves the building.
  return { frozen: redactDeep(frozen) as Frozen, about };
}
