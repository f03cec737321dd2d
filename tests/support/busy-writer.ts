// A program that keeps writing to a store, as users and the recorder do, until it is killed or a write fails.
// After each round of writes is saved, it prints that round's audit id and share token.
import { writeSync } from 'node:fs';
import { createEntry } from '@/lib/store/entry';
import type { SharedReport } from '@/lib/store/shared-report';
import { Store } from '@/lib/store/store';
import { incidentWith } from './incidents';

const KEY = { cluster: 'lab', kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'web' };
const store = new Store(process.argv[2]!);

function round() {
  const at = Date.now();
  const id = store.audit.begin({ ...KEY, at, actor: 'ann', action: 'note', reason: null });
  const text = `note ${id} `.repeat(400);
  const incident = incidentWith([], {
    id: String(id),
    openedAt: at,
    log: [{ at, type: 'note', actor: 'ann', text }],
  });
  store.durably(() => store.incidents.put(incident));
  const mute = { cluster: 'lab', finding: String(id), until: at, reason: '', actor: 'ann' };
  store.durably(() => store.incidents.mute(mute));
  const report: Partial<SharedReport> = {
    title: String(id),
    summary: text,
    takenAt: new Date(at).toISOString(),
    takenBy: 'ann',
    cluster: 'lab',
    namespaces: [],
    livePath: '/',
  };
  const token = store.shares.add(report as SharedReport, KEY, at, false);
  store.transaction(() => {
    for (let run = 0; run < 20; run += 1)
      store.history.put(KEY, createEntry('run', `${id}:${run}`, at, 'Ran'));
    store.history.saveTrack(KEY, { last: store.history.newest(KEY, 'run', 1)[0]!.key });
  });
  store.audit.update(id, { outcome: 'succeeded', detail: '', following: null }, at);
  if (store.deferred.error) throw new Error(store.deferred.error);
  writeSync(1, `saved ${id} ${token}\n`);
}

for (;;) round();
