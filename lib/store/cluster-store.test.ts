// Released database formats did not store a cluster's identity. Their data must be shown in full for the
// cluster that it came from, and never for another cluster.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createViewer } from '@/lib/auth/scope/viewer';
import { listAudit } from '@/lib/features/audit/audit';
import { listIncidents } from '@/lib/features/incidents/incidents';
import { findingId } from '@/lib/model/finding-id';
import { Runtime } from '@/lib/server/runtime';
import { ask, settingsWith, storedIncidentIds } from '@/tests/support/demo';
import { CLUSTER, openStored, readingsOf, STORED, type Expected } from '@/tests/support/stored';
import type { ConnectedCluster } from './cluster-store';
import { IN_MEMORY } from './database';
import { gapOwner } from './history-store';
import { tablesWithCluster } from './move-cluster';
import { Store } from './store';

const ALWAYS = { from: 0, to: Number.MAX_SAFE_INTEGER };

function candidate(
  root: string | null,
  uids: string[],
  more: Partial<ConnectedCluster> = {},
): ConnectedCluster {
  const identity = { namespace: 'apps', name: 'web', createdAt: null };
  return {
    name: CLUSTER,
    server: 'https://127.0.0.1:6443',
    authority: '',
    peers: [],
    root: root === null ? null : { ...identity, uid: root },
    objects: uids.map((uid) => ({ ...identity, kind: 'ImagePolicy', uid })),
    ...more,
  };
}

describe.each(readdirSync(STORED))('%s', (format) => {
  function open() {
    const folder = join(STORED, format);
    const { now, links }: Expected = JSON.parse(
      readFileSync(join(folder, 'expected.json'), 'utf8'),
    );
    const asker = openStored(folder, now);
    const { store } = asker.runtime;
    const database = new Sqlite(store.file, { readonly: true });
    onTestFinished(() => void database.close());
    const rowsUnder = (cluster: string) =>
      tablesWithCluster(database).flatMap((table) =>
        database.prepare(`SELECT 1 FROM ${table} WHERE cluster = ?`).all(cluster),
      ).length;
    const uid: string = JSON.parse(store.history.tracks(CLUSTER)[0]!.track).uid;
    // A monitor would restart at each `claim`, so this server has no monitors and reads only the store.
    const reader = {
      ...asker,
      runtime: new Runtime(settingsWith(), store, [], pino({ enabled: false })),
    };
    reader.runtime.now = () => now;
    return { asker, reader, store, uid, now, links, rowsUnder };
  }

  it('is hidden from a different cluster with the same name, and is shown in full when its own cluster returns', () => {
    const { asker, reader, store, uid, links, rowsUnder } = open();
    const [before, rows] = [readingsOf(asker), rowsUnder(CLUSTER)];
    const [incident] = storedIncidentIds(store);
    const viewer = () => createViewer(reader.runtime, reader.caller);

    store.clusters.claim(candidate('other', ['unrelated']));
    expect(rowsUnder(CLUSTER)).toBe(0);
    expect([ask(reader, listAudit).total, ask(reader, listIncidents).total]).toEqual([0, 0]);
    expect([viewer().incidents.get(incident!), viewer().audit.get(1)]).toEqual([null, null]);
    expect(viewer().rollups.countReleases(ALWAYS)).toBe(0);
    expect(links.map(({ token }) => viewer().shares.open(token))).toEqual(links.map(() => null));
    expect(() => viewer().captures.open(1)).toThrow('no such capture');

    store.clusters.claim(candidate('own', [uid]));
    expect(rowsUnder(CLUSTER)).toBe(rows);
    expect(readingsOf(asker)).toEqual(before);
    expect(viewer().rollups.countReleases(ALWAYS)).toBeGreaterThan(0);
  });

  it('is not given to an empty cluster of that name', () => {
    const { store, rowsUnder } = open();
    store.clusters.claim(candidate(null, []));
    expect(rowsUnder(CLUSTER)).toBe(0);
  });

  it('keeps its mutes, findings and links when the cluster is renamed, and renamed back', () => {
    const { asker, reader, store, uid, now, links, rowsUnder } = open();
    const [before, rows] = [readingsOf(asker), rowsUnder(CLUSTER)];
    store.clusters.claim(candidate('own', [uid], { name: 'prod' }));
    expect([rowsUnder(CLUSTER), rowsUnder('prod')]).toEqual([0, rows]);

    const findings = ask(reader, listIncidents).items.flatMap((each) => each.findings);
    const stall = findings.find(({ code }) => code === 'automation-stalled')!;
    expect(stall).toMatchObject({
      id: findingId('prod', stall.code, stall.object),
      object: { cluster: 'prod' },
    });
    const mutes = store.incidents.mutes('prod', now).map(({ finding }) => finding);
    expect(mutes).toEqual(before.mutes.map(({ finding }) => expect.not.stringMatching(finding)));
    for (const { token } of links)
      expect(store.shares.open(token, now)!.report.livePath).not.toContain(`/${CLUSTER}/`);

    store.clusters.claim(candidate('own', []));
    expect(readingsOf(asker)).toEqual(before);
  });
});

it('joins two histories of one cluster, with a gap for the time between them', () => {
  const store = new Store(IN_MEMORY);
  const watch = (name: string, uid: string, from: number, to: number) => {
    store.clusters.claim(candidate(null, [uid], { name }));
    const key = { cluster: name, kind: 'ImagePolicy', namespace: 'apps', name: uid };
    store.history.saveTrack(key, { uid });
    for (const at of [from, to]) store.history.markWatched(name, null, at);
    const entry = {
      key: uid,
      type: 'gap' as const,
      at: from + 1,
      until: from + 2,
      count: 1,
      summary: '',
      detail: {},
    };
    store.history.put(gapOwner(name, null), entry);
  };
  watch('old', 'a', 100, 200);
  watch('new', 'b', 300, 400);
  store.clusters.claim(candidate('root', ['a', 'b'], { name: 'new' }));
  expect(store.history.tracks('new').map(({ name }) => name)).toEqual(['a', 'b']);
  expect(store.history.watched('new', null)).toEqual({ from: 100, to: 400 });
  const gaps = store.history.spans(gapOwner('new', null), ALWAYS);
  expect(gaps.map(({ at, until }) => `${at}-${until}`).sort()).toEqual([
    '101-102',
    '200-300',
    '301-302',
  ]);
});
