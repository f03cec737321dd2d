// Reads a stored-data fixture through the operations that users call, so that tests can check what it shows.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { ALL_METRICS } from '@/lib/analysis/series/catalogue';
import { TIERS } from '@/lib/analysis/series/series';
import { localCaller } from '@/lib/auth/caller';
import { plainReport } from '@/lib/auth/scope/share-view';
import { listAudit } from '@/lib/features/audit/audit';
import { capturePage } from '@/lib/features/controllers/captures';
import { incidentPage } from '@/lib/features/incidents/incident';
import { incidentsPage, listIncidents } from '@/lib/features/incidents/incidents';
import { sharedFile } from '@/lib/features/share/snapshot-files';
import { getTimeline } from '@/lib/features/timeline/timeline';
import { Runtime } from '@/lib/server/runtime';
import type { KubeApi } from '@/lib/sources/kube/api';
import { MIGRATIONS } from '@/lib/store/migrations';
import { Store } from '@/lib/store/store';
import { plain } from '@/lib/text/spans';
import { ask, seeingOnly, settingsWith, type Asker } from './demo';
import { scratch } from './scratch';

export const STORED = 'tests/fixtures/stored';
export const CURRENT = `format-${MIGRATIONS.length}`;
export const CLUSTER = 'demo';
export const AUTOMATION = { cluster: CLUSTER, namespace: 'payments', name: 'images' };
export const CONTROLLER = { namespace: 'flux-system', name: 'image-automation-controller' };

/** A share link, with the sentences that its snapshot showed as a page, as Markdown, and to a tenant. */
export type Link = { token: string; html: string[]; markdown: string[]; tenant: string[] };
export type Expected = { now: number; links: Link[]; readings: object };

/**
 * Opens a server on a copy of the fixture, with the clock set to when the fixture was made. It connects to no
 * cluster.
 */
export function openStored(folder: string, now: number): Asker {
  const copy = scratch({ 'tagtrail.db': gunzipSync(readFileSync(join(folder, 'tagtrail.db.gz'))) });
  const store = new Store(join(copy, 'tagtrail.db'));
  onTestFinished(() => store.close());
  const connection = {
    name: CLUSTER,
    context: null,
    server: '',
    userName: 'reader',
    namespaces: [],
    api: { now: () => now } as KubeApi,
    metrics: null,
    checkouts: null,
  };
  const runtime = new Runtime(settingsWith(), store, [connection], pino({ enabled: false }));
  return { runtime, caller: localCaller([connection]) };
}

export const tenantOf = (viewer: Asker) =>
  seeingOnly(viewer, (namespace) => namespace === AUTOMATION.namespace);

export function snapshotOf({ runtime }: Asker, token: string) {
  const { narrow, ...whole } = runtime.store.shares.open(token, runtime.now())!.report;
  return { ...plainReport(whole), narrow: narrow && plainReport(narrow) };
}

const digestOf = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/**
 * Returns what a user can read from the stored data. Existing fixtures contain this function's earlier
 * output, so you may add fields but must never change existing ones.
 */
export function readingsOf(viewer: Asker) {
  const { store } = viewer.runtime;
  const incidents = ask(viewer, listIncidents).items;
  const audit = ask(viewer, listAudit).items;
  const captureIds = store.captures
    .between({ ...CONTROLLER, cluster: CLUSTER }, 0, Infinity)
    .map(({ id }) => String(id));
  return {
    timeline: ask(viewer, getTimeline, { ...AUTOMATION, limit: '500' }),
    incidents: incidents.map((incident) => ({
      ...incident,
      activity: ask(viewer, incidentPage, { id: incident.id }).activity.map(({ at, detail }) => ({
        at,
        detail: plain(detail),
      })),
    })),
    mutes: store.incidents.mutes(CLUSTER, viewer.runtime.now()),
    audit,
    links: ask(viewer, incidentsPage).shares.items,
    captures: captureIds.map((id) => {
      const { at, pod, total, groups, log } = ask(viewer, capturePage, { id });
      const dump = digestOf(gunzipSync(store.captures.dumpOf(Number(id))!));
      const counts = groups.map(({ count, top }) => `${count} ${top}`);
      return { at, pod, total, counts, log: log.map(({ message }) => message), dump };
    }),
    series: [CONTROLLER, AUTOMATION]
      .flatMap((owner) =>
        TIERS.flatMap(({ step }) =>
          store.series
            .read(CLUSTER, owner, ALL_METRICS, { from: 0, to: Infinity, step })
            .map(({ metric, pod, queue, points }) => {
              const digest = digestOf(points.map(({ at, low, high }) => [at, low, high]).join());
              return `${metric} ${pod} ${queue} ${step} ${points.length} ${digest.slice(0, 12)}`;
            }),
        ),
      )
      .sort(),
    tracked: [...viewer.runtime.clusters[0]!.recorder.memory.objects.keys()].sort(),
    waitingMessage: store.outbox.next()?.text,
  };
}

/**
 * Renders a share link's page or file and keeps only letters and digits, so that comparisons ignore markup
 * and escaping.
 */
export async function rendered(viewer: Asker, token: string, format?: 'markdown') {
  const text = await ask(viewer, sharedFile, { token, format }).text();
  return lettersOf(format ? text : text.replace(/<[^>]*>|&#?\w+;/g, ''));
}

export const lettersOf = (text: string) => text.replace(/[^\p{L}\d]/gu, '');
