import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import pino from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { trustedCaller } from '@/lib/auth/caller';
import { createViewer } from '@/lib/auth/scope/viewer';
import { listAudit } from '@/lib/features/audit/audit';
import { listIncidents } from '@/lib/features/incidents/incidents';
import type { Finding } from '@/lib/model/finding';
import { Runtime } from '@/lib/server/runtime';
import { openDatabase } from '@/lib/store/database';
import { MIGRATIONS } from '@/lib/store/migrations';
import { Store } from '@/lib/store/store';
import { ask, seeingOnly, settingsWith, type Asker } from '@/tests/support/demo';
import { scratch } from '@/tests/support/scratch';
// After a format 1 database is migrated, an admin must see all of its data, and a tenant must see no more
// than before.

const OWN = { cluster: 'lab', kind: 'ImagePolicy', namespace: 'apps', name: 'web' };

const findingWith = (parts: Partial<Finding>): Finding => ({
  id: 'f',
  code: 'update-not-deployed',
  cause: null,
  severity: 'warning',
  object: OWN,
  title: 'Not deployed',
  summary: 'It is stuck.',
  since: null,
  evidence: [],
  fix: { text: 'Fix it.' },
  causedBy: null,
  ...parts,
});

/** Writes rows as format 1 did, then opens the file as an admin and as the tenant of `apps`. */
function migrated(fill: (database: Database) => void) {
  const file = join(scratch(), 'tagtrail.db');
  const old = openDatabase(file, MIGRATIONS.slice(0, 1));
  const track = JSON.stringify({
    spec: {
      sourceRef: { namespace: 'shared', name: 'fleet' },
      git: { push: { branch: 'other/updates' } },
    },
  });
  old
    .prepare(
      `INSERT INTO objects VALUES (1, 'lab', 'ImageUpdateAutomation', 'apps', 'web', 0, ?), (2, 'lab', 'ImagePolicy', 'other', 'api', 0, NULL)`,
    )
    .run(track);
  fill(old);
  old.close();

  const store = new Store(file);
  onTestFinished(() => store.close());
  const admin = {
    runtime: new Runtime(settingsWith(), store, [], pino({ enabled: false })),
    caller: trustedCaller(() => 'admin'),
  };
  return { admin, tenant: seeingOnly(admin, (namespace) => namespace === 'apps') };
}

function withIncident(finding: Finding, cause = 'any', fill?: (old: Database) => void) {
  const incident = {
    id: 'i',
    cluster: 'lab',
    cause,
    startedAt: 1,
    openedAt: 1,
    resolvedAt: 2,
    acknowledged: null,
    told: null,
    members: [{ finding, isPresent: false, sight: [], apps: [] }],
    log: [],
  };
  return migrated((old) => {
    fill?.(old);
    old
      .prepare(`INSERT INTO incidents VALUES ('i', 'lab', 1, 2, 0, '["apps"]', ?)`)
      .run(JSON.stringify(incident));
  });
}

function seen(parts: Partial<Finding>, fill?: (old: Database) => void) {
  const finding = findingWith(parts);
  const { admin, tenant } = withIncident(finding, 'any', fill);
  const [forAdmin, forTenant] = [admin, tenant].map(
    (each) => ask(each, listIncidents).items[0]!.findings[0]!,
  );
  expect(forAdmin).toMatchObject(finding);
  return forTenant!;
}

it.each([
  ['other/api: stalled, like apps/web.', '(hidden): stalled, like apps/web.'],
  [
    'Deployments: Deployment shop/web, mall/web and other/web.',
    'Deployments: Deployment (hidden), (hidden) and (hidden).',
  ],
  ['waiting for: [Deployment/payments/api status]', 'waiting for: [Deployment/(hidden) status]'],
  ["dependency 'infra/db' is not ready", "dependency '(hidden)' is not ready"],
  ['RoleBinding/kube-system/system:a dry-run failed', 'RoleBinding/(hidden) dry-run failed'],
])("hides other people's objects in %j", (summary, expected) => {
  expect(seen({ summary }).summary).toBe(expected);
});

it.each([
  'Deployment/apps/web is not ready',
  'Image other/api:1.2.3, other/api@sha256:0a or grafana/grafana',
  'registry.example.com/other/api',
  './other/api/web.yaml and Clusters/prod/web.yaml:11',
  'GitRepository shared/fleet, on branch other/updates',
])('leaves %j alone', (summary) => {
  expect(seen({ summary }).summary).toBe(summary);
});

it('says only that the cause lies elsewhere, when the tag is held there', () => {
  const finding = seen({
    holder: { kind: 'Kustomization', namespace: 'other', name: 'api' },
    summary: 'It is failing: no such file.',
    evidence: [
      { label: 'Compare', value: 'https://example.com/a...b' },
      { label: 'Tag', value: '1.1.0' },
    ],
    fix: { text: 'Add the file.', command: 'flux reconcile kustomization api -n other' },
  });
  expect(finding).toEqual(
    findingWith({
      summary: 'Not deployed for apps/web. The cause lies in a namespace that you may not see.',
      evidence: [{ label: 'Tag', value: '1.1.0' }],
      fix: { text: 'Ask whoever runs Flux on this cluster.' },
    }),
  );
});

it('leaves out evidence and commands that are of other namespaces or clusters', () => {
  const rival = { ...OWN, cluster: 'staging', namespace: 'other' };
  const finding = seen({
    code: 'competing-writers',
    cause: 'same-files',
    summary:
      'Automation apps/web writes the same lines as apps/web on staging. When they differ, it flaps.',
    evidence: [
      { label: 'Paths', value: './secret', from: [rival] },
      { label: 'Tags scanned (1 of 1)', value: '7.0.0' },
    ],
    fix: { text: 'Restart it.', command: 'kubectl -n flux-system delete pod x' },
  });
  expect(finding.summary).toContain('as an automation that you may not see. When');
  expect([finding.evidence, finding.fix]).toEqual([[], { text: 'Restart it.' }]);
});

it.each([
  [['apps'], 1],
  [['other'], 0],
  [['apps', 'other'], 0],
  [[], 0],
])(
  "with repositories of a policy's name in %j, shows a tenant %i lines of its tags",
  (namespaces, lines) => {
    const evidence = [{ label: 'Tags scanned (1 of 1)', value: '7.0.0' }];
    const finding = seen({ evidence }, (old) => {
      const insert = `INSERT INTO objects VALUES (NULL, 'lab', 'ImageRepository', ?, 'web', 0, NULL)`;
      for (const namespace of namespaces) old.prepare(insert).run(namespace);
    });
    expect(finding.evidence).toMatchObject(evidence.slice(0, lines));
  },
);

it("shows a Git URL only to whoever sees the automation's source, if it has always had that one", () => {
  const evidence = [{ label: 'Git repository', value: 'ssh://git@git.example.com/config.git' }];
  const parts = { evidence, object: { ...OWN, kind: 'ImageUpdateAutomation' } };
  const ownSource = `UPDATE objects SET track = '{"spec":{"sourceRef":{"name":"fleet"}}}' WHERE id = 1;`;
  const edit = `INSERT INTO entries VALUES (1, 5, 5, 'e', 'spec-change', 5, 1, 'Changed', '{"changes":["sourceRef.namespace: shared → unset"]}')`;
  expect(seen(parts).evidence).toEqual([]);
  expect(seen(parts, (old) => old.exec(ownSource)).evidence).toMatchObject(evidence);
  expect(seen(parts, (old) => old.exec(ownSource + edit)).evidence).toEqual([]);
});

it('finds the controller of an incident in its cause', () => {
  const { admin } = withIncident(findingWith({}), 'stopped Deployment/flux-system/helm-controller');
  expect(admin.runtime.store.incidents.get('i')!.controller).toEqual({
    namespace: 'flux-system',
    name: 'helm-controller',
    isStopped: true,
  });
});

it("keeps a person's reason as typed, and hides the objects in Tagtrail's own", () => {
  const { admin, tenant } = migrated((old) => {
    const insert = old.prepare(
      `INSERT INTO audit VALUES (NULL, 1, 'ada', ?, 'lab', 'Kustomization', 'apps', 'web', 'For other/api', 'succeeded', 'Done.', 1, NULL, NULL)`,
    );
    for (const action of ['reconcile', 'suspend']) insert.run(action);
  });
  const reasonsFor = (asker: Asker) => ask(asker, listAudit).items.map(({ reason }) => reason);
  expect(reasonsFor(admin)).toEqual(['For other/api', 'For other/api']);
  expect(reasonsFor(tenant)).toEqual(['For other/api', 'For (hidden)']);
});

it("hides another namespace's object on a timeline, and keeps how each deploy ended", () => {
  const { tenant } = migrated((old) => {
    const insert = old.prepare(
      'INSERT INTO entries VALUES (1, :at, :at, :at, :type, :at, 1, :summary, :detail)',
    );
    const detail = JSON.stringify({ policy: 'web', tag: '1.1.0' });
    insert.run({
      at: 1,
      type: 'action',
      summary: 'ada asked to reconcile policy other/api',
      detail: '{}',
    });
    insert.run({ at: 2, type: 'deploy', summary: 'web 1.1.0 is running after 2m', detail });
    insert.run({ at: 3, type: 'deploy', summary: 'web 1.1.0 was overtaken by 1.2.0', detail });
  });
  const range = { from: 0, to: 9, sharedFrom: 0, limit: 9, offset: 0 };
  const { items } = createViewer(tenant.runtime, tenant.caller).history.timeline(
    { ...OWN, kind: 'ImageUpdateAutomation' },
    range,
  );
  expect(items.map(({ summary, detail }) => detail.outcome ?? summary)).toEqual([
    'overtaken by 1.2.0',
    'running after 2m',
    'ada asked to reconcile policy (hidden)',
  ]);
});
