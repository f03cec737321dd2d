import { join } from 'node:path';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { trustedCaller } from '@/lib/auth/caller';
import { queueIncidentMessages } from '@/lib/engine/alerts/announcer';
import { incidentPage } from '@/lib/features/incidents/incident';
import { listIncidents } from '@/lib/features/incidents/incidents';
import { Runtime } from '@/lib/server/runtime';
import { openDatabase } from '@/lib/store/database';
import { MIGRATIONS } from '@/lib/store/migrations';
import { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import { ask, seeingOnly, settingsWith, type Asker } from '@/tests/support/demo';
import { scratch } from '@/tests/support/scratch';

const NOTIFIED = { isOpen: true, severity: 'critical', at: 1, covered: ['otter', 'zebra'] };

const memberIn = (namespace: string) => ({
  finding: {
    id: namespace,
    code: 'scan-failing',
    cause: 'registry-auth',
    severity: 'critical',
    object: { cluster: 'lab', kind: 'ImageRepository', namespace, name: 'web' },
    title: 'Scan is failing',
    summary: 'It fails.',
    since: null,
    evidence: [],
    fix: { text: 'Fix it.' },
    causedBy: null,
  },
  isPresent: true,
  sight: ['markers'],
  apps: [],
});

const logged = (minute: number, type: string, actor: string | null = null, more = {}) => ({
  at: minute * MINUTE,
  type,
  actor,
  text: '',
  ...more,
});

/**
 * Stores an incident that affects the namespaces `otter` and `zebra` in an earlier format, and then opens the
 * database.
 */
function migrate(format: number, fields: { resolvedAt?: number; [field: string]: unknown }) {
  const file = join(scratch(), 'tagtrail.db');
  const old = openDatabase(file, MIGRATIONS.slice(0, format));
  const incident = {
    ...{ id: 'i', cluster: 'lab', cause: 'any', startedAt: 1, openedAt: MINUTE, resolvedAt: null },
    ...{ acknowledged: null, told: null, log: [logged(1, 'opened')] },
    members: [memberIn('otter'), memberIn('zebra')],
    ...fields,
  };
  old
    .prepare(`INSERT INTO incidents VALUES ('i', 'lab', ?, ?, 0, '["otter","zebra"]', ?)`)
    .run(MINUTE, incident.resolvedAt, JSON.stringify(incident));
  old
    .prepare(
      `INSERT INTO audit (at, actor, action, cluster, kind, namespace, name, outcome, detail, updated_at)
       VALUES (?, 'ann', 'acknowledge', 'lab', 'ImageRepository', 'otter', 'web', 'succeeded', '', 0)`,
    )
    .run(2 * MINUTE);
  old.close();
  const store = new Store(file);
  onTestFinished(() => store.close());
  const runtime = new Runtime(settingsWith(), store, [], pino({ enabled: false }));
  const admin = { runtime, caller: trustedCaller(() => 'admin') };
  return { store, admin, tenant: (name: string) => seeingOnly(admin, (each) => each === name) };
}

const activityFor = (asker: Asker) =>
  ask(asker, incidentPage, { id: 'i' }).activity.map(({ at, actor, text }) =>
    [Date.parse(at) / MINUTE, actor ?? 'Tagtrail', text].join(' '),
  );

it.each([1, 2])(
  'keeps the inputs that each finding of format %i needs before it can clear',
  (format) => {
    const { members } = migrate(format, {}).store.incidents.get('i')!;
    expect(members.map(({ requiredInputs }) => requiredInputs)).toEqual([['markers'], ['markers']]);
  },
);

it.each([1, 2])('keeps the openings, ends and closings of format %i', (format) => {
  const log = [
    logged(1, 'opened'),
    logged(10, 'resolved'),
    logged(20, 'reopened'),
    logged(30, 'resolved', 'bob'),
  ];
  const { admin, tenant } = migrate(format, { resolvedAt: 30 * MINUTE, log });
  expect(activityFor(admin)).toEqual([
    '1 Tagtrail opened the incident',
    '10 Tagtrail resolved the incident',
    '20 Tagtrail reopened the incident, because the fault came back',
    '30 bob closed the incident',
  ]);
  expect(ask(tenant('zebra'), listIncidents, { state: 'resolved' }).items).toMatchObject([
    { outcome: 'closed', resolvedAt: '1970-01-01T00:30:00Z' },
  ]);
});

it.each([1, 2])('shows no acknowledgement or note of format %i to another tenant', (format) => {
  const { admin, tenant } = migrate(format, {
    acknowledged: { by: 'ann', at: 2 * MINUTE },
    log: [
      logged(1, 'opened'),
      logged(2, 'acknowledged', 'ann'),
      logged(3, 'note', 'bob', { text: 'For admins', namespaces: ['otter', 'zebra'] }),
    ],
  });
  const acknowledgedBy = (asker: Asker) =>
    ask(asker, listIncidents, { state: 'open' }).items[0]!.acknowledged?.by;
  expect([admin, tenant('otter'), tenant('zebra')].map(acknowledgedBy)).toEqual([
    'ann',
    'ann',
    undefined,
  ]);
  expect([admin, tenant('otter'), tenant('zebra')].map((each) => activityFor(each).length)).toEqual(
    [3, 2, 1],
  );
});

it.each([
  [1, {}, { '': NOTIFIED }],
  [2, { toldOthers: { team: NOTIFIED, quiet: null } }, { '': NOTIFIED, team: NOTIFIED }],
])('does not announce an incident of format %i again', (format, others, expected) => {
  const { store } = migrate(format, { told: NOTIFIED, ...others });
  const incident = store.incidents.get('i')!;
  expect([incident.notified, JSON.stringify(incident).includes('told')]).toEqual([expected, false]);
  queueIncidentMessages(store, [incident], 'http://127.0.0.1', 60 * MINUTE, true);
  expect(store.outbox.next()).toBeFalsy();
});

it("finds an incident of format 2 by its apps' owner", () => {
  const shares = [{ owner: 'payments', environment: 'prod', from: ['otter', 'shop'], apps: [] }];
  const { admin, tenant } = migrate(2, {
    members: [{ ...memberIn('otter'), shares }, memberIn('zebra')],
  });
  const query = {
    fleetFilter: { owner: ['payments'], environment: ['prod'] },
    limit: 9,
    offset: 0,
  };
  const { incidents } = admin.runtime.store;
  const totalFor = ({ caller }: Asker) =>
    incidents.page({
      ...query,
      places: incidents.places().filter((each) => caller.sees('lab', each.namespace)),
    }).total;
  // The owner label came from a namespace that the tenant of `otter` may not see.
  expect([totalFor(admin), totalFor(tenant('otter'))]).toEqual([1, 0]);
});
