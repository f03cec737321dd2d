// Runs fix, pin and unpin on checkouts, with the real kubectl. A loopback server stands in for a Tagtrail server.
import { once } from 'node:events';
import { chmodSync, lstatSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runCommand } from '@/tests/support/command';
import { buildFolder, readFiles } from '@/tests/support/editing';
import { changedRepository, git, lintFolder, writeFiles, type Files } from '@/tests/support/lint';
import { app, automation, b, FLUX, marked, sync, yaml } from '@/tests/support/repository';
import { scratch } from '@/tests/support/scratch';

const AUTOMATION = automation({ update: { path: './' } });
const cluster = (name: string, ...more: string[]) =>
  [
    yaml(b.git('config', FLUX)),
    sync('flux-system', `./clusters/${name}`),
    AUTOMATION,
    ...more,
  ].join('---\n');
const [FLUX_FILE, WEB] = ['clusters/prod/flux.yaml', 'clusters/prod/web.yaml'];
const FLAT = { [FLUX_FILE]: cluster('prod', app('web')), [WEB]: marked('web') };
const TWO_CLUSTERS = {
  [FLUX_FILE]: cluster('prod', sync('apps', './apps/prod')),
  'clusters/staging/flux.yaml': cluster('staging', sync('apps', './apps/base')),
  'apps/base/kustomization.yaml': 'resources: [policy.yaml, web.yaml]\n',
  'apps/base/policy.yaml': app('web'),
  'apps/base/web.yaml': marked('web'),
  'apps/prod/kustomization.yaml': 'resources:\n- ../base\n',
};

const subject = (kind: string, name: string) => ({
  cluster: 'live',
  kind,
  namespace: 'flux-system',
  name,
});
const finding = (id: string, object: object, fix: object) => ({
  ...{ id, code: 'interval-too-short', cause: null, severity: 'warning', causedBy: null },
  ...{ object, summary: `Summary of ${id}.`, fix: { text: 'Advice.', ...fix } },
});
const slower = (id: string, name = 'web') =>
  finding(id, subject('ImageRepository', name), { patch: { spec: { interval: '42m' } } });

async function serve(...findings: object[]) {
  const server = createServer((_, response) =>
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ findings, blindSpots: [] })),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return ['--server', `http://127.0.0.1:${(server.address() as AddressInfo).port}`];
}

/** `changed` has the new text of each file that the command changed. */
async function run(folder: string, ...args: string[]) {
  const before = readFiles(folder);
  const { code, stdout, stderr } = await runCommand(args);
  const changed = Object.fromEntries(
    Object.entries(readFiles(folder)).filter(([file, text]) => before[file] !== text),
  );
  return { code, stdout, output: stdout + stderr, changed };
}
const checkout = (files: Files) => changedRepository(files, {});

describe('fix', () => {
  it('makes two fixes of which one hides the other, prints them for git apply, and keeps the rest', async () => {
    const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const flux = (path: string) =>
      cluster('prod', app('web')).replace(AUTOMATION, automation({ update: { path } }));
    const root = changedRepository(
      {
        [`config/${FLUX_FILE}`]: flux('./clusters/production'),
        [`config/${WEB}`]: windows(marked('web', "# {'$imagepolicy': 'flux-system:web'}")),
      },
      { [`config/${FLUX_FILE}`]: `# Not committed.\n${flux('./clusters/production')}` },
    );
    const folder = join(root, 'config');
    const dry = await run(root, 'fix', folder, '--dry-run');
    expect(dry, dry.output).toMatchObject({ code: 0, changed: {} });
    const diff = join(scratch(), 'fix.diff');
    writeFileSync(diff, dry.stdout);
    git(root, 'apply', diff);
    expect(readFiles(folder)).toEqual({
      [FLUX_FILE]: `# Not committed.\n${flux('./clusters/prod')}`,
      [WEB]: windows(marked('web')),
    });
  });

  it.runIf(process.env.ALL_CASES)(
    'fixes a tip by its id, keeps the mode of the file and a symlink to it, and can be run again',
    async () => {
      const text = FLAT[FLUX_FILE].replace('interval: 1h', 'interval: 1m');
      const folder = writeFiles(scratch(), { [WEB]: FLAT[WEB], 'common/flux.yaml': text });
      symlinkSync('../../common/flux.yaml', join(folder, FLUX_FILE));
      chmodSync(join(folder, 'common/flux.yaml'), 0o750);
      for (const args of [
        ['init', '-q'],
        ['add', '.'],
        ['commit', '-qm', 'Start'],
      ])
        git(folder, ...args);
      const { id } = (await lintFolder(folder)).findings.find(
        ({ code }) => code === 'interval-too-short',
      )!;
      const first = await run(folder, 'fix', folder, '--finding', id);
      expect(first.changed, first.output).toEqual({ 'common/flux.yaml': FLAT[FLUX_FILE] });
      expect(statSync(join(folder, 'common/flux.yaml')).mode & 0o777).toBe(0o750);
      expect(lstatSync(join(folder, FLUX_FILE)).isSymbolicLink()).toBe(true);
      expect(await run(folder, 'fix', folder, '--finding', id)).toMatchObject({
        code: 0,
        output: 'Nothing to fix.\n',
      });
      expect((await run(folder, 'fix', folder, '--finding', 'f00')).code).toBe(2);
    },
  );

  it('patches only the cluster that has the finding, and asks which that is if it cannot tell', async () => {
    const [folder, server] = [checkout(TWO_CLUSTERS), await serve(slower('a'))];
    const unclear = await run(folder, 'fix', folder, ...server, '--finding', 'a');
    expect(unclear.output).toContain(
      'is in clusters/prod and clusters/staging, and Tagtrail cannot tell',
    );
    expect([unclear.code, unclear.changed]).toEqual([1, {}]);

    const { changed, output } = await run(
      folder,
      'fix',
      folder,
      ...server,
      '--path',
      'clusters/prod',
    );
    expect(Object.keys(changed), output).toEqual(['apps/prod/kustomization.yaml']);
    expect(
      buildFolder(folder, 'apps/prod').find(({ kind }) => kind === 'ImageRepository').spec.interval,
    ).toBe('42m');
  });

  it.runIf(process.env.ALL_CASES)(
    "recognises a dump's cluster by the folder that it applies",
    async () => {
      const never = { ...FLUX, spec: { interval: '0s' } };
      const files = {
        ...TWO_CLUSTERS,
        'apps/base/policy.yaml': yaml(b.repository('web', never), b.policy('web', FLUX)),
      };
      const live = { namespace: 'flux-system' };
      const dump = yaml(
        b.repository('web', { ...live, spec: never.spec }),
        b.policy('web', live),
        b.kustomization('flux-system', { ...live, spec: { path: './clusters/prod' } }),
      );
      const [folder, dumps] = [checkout(files), writeFiles(scratch(), { 'dump.yaml': dump })];
      const { changed, output } = await run(
        folder,
        'fix',
        folder,
        '-f',
        dumps,
        '--finding',
        'zero-interval',
      );
      expect(Object.keys(changed), output).toEqual(['apps/prod/kustomization.yaml']);
    },
  );

  it("adds a controller's flag as a patch and a Receiver as a file, and only once", async () => {
    const container = {
      name: 'manager',
      image: 'ghcr.io/fluxcd/image-reflector-controller:v1.1.0',
      args: ['--concurrent=4'],
    };
    const metadata = { name: 'image-reflector-controller', namespace: 'flux-system' };
    const folder = checkout({
      'clusters/prod/flux-system/kustomization.yaml':
        'resources:\n- gotk-components.yaml\n- gotk-sync.yaml\n',
      'clusters/prod/flux-system/gotk-components.yaml': yaml({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: { template: { spec: { containers: [container] } } },
      }),
      'clusters/prod/flux-system/gotk-sync.yaml': FLAT[FLUX_FILE],
      [WEB]: FLAT[WEB],
    });
    const flag = (workers: number) =>
      finding('flag', subject('Deployment', metadata.name), {
        edits: [
          {
            object: { kind: 'Deployment', ...metadata },
            operations: [
              {
                op: 'add',
                path: '/spec/template/spec/containers/0/args/-',
                value: `--concurrent=${workers}`,
              },
            ],
          },
        ],
      });
    const receiver = finding('hook', subject('GitRepository', 'config'), {
      manifests: [
        {
          apiVersion: 'notification.toolkit.fluxcd.io/v1',
          kind: 'Receiver',
          metadata: { name: 'config', namespace: 'flux-system' },
          spec: {
            type: 'generic',
            secretRef: { name: 'token' },
            resources: [{ kind: 'GitRepository', name: 'config' }],
          },
        },
      ],
    });
    const first = await run(folder, 'fix', folder, ...(await serve(flag(8), receiver)));
    expect(Object.keys(first.changed).sort(), first.output).toEqual([
      'clusters/prod/flux-system/config-receiver.yaml',
      'clusters/prod/flux-system/kustomization.yaml',
    ]);
    git(folder, 'commit', '-qam', 'Add workers');

    const second = await run(folder, 'fix', folder, ...(await serve(flag(16), receiver)));
    expect(second.output).toContain('ALREADY FIXED');
    const objects = buildFolder(folder, 'clusters/prod/flux-system');
    expect(
      objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].args,
    ).toEqual(['--concurrent=4', '--concurrent=16']);
    expect(objects.filter(({ kind }) => kind === 'Receiver')).toHaveLength(1);
  });

  it('refuses each unsafe fix with its reason, and makes the safe one', async () => {
    const repository = (name: string, interval: string) =>
      yaml(b.repository(name, { ...FLUX, spec: { interval } }));
    const others = (interval: string) =>
      [
        repository('variable', '${SCAN}'),
        repository('edited', interval),
        repository('replaced', '5m'),
      ].join('---\n');
    const replacement = {
      source: { kind: 'GitRepository', fieldPath: 'spec.interval' },
      targets: [{ select: { name: 'replaced' }, fieldPaths: ['spec.interval'] }],
    };
    const folder = changedRepository(
      {
        ...FLAT,
        'clusters/prod/kustomization.yaml': yaml({
          resources: ['flux.yaml', 'web.yaml', 'others.yaml', 'secret.yaml'],
          replacements: [replacement],
        }),
        'clusters/prod/others.yaml': others('5m'),
        'clusters/prod/secret.yaml': `${repository('secret', '5m')}sops: {mac: abc}\n`,
      },
      { 'clusters/prod/others.yaml': others('7m') },
    );
    const outside = writeFiles(scratch(), { 'outside.yaml': 'image: web\n' });
    symlinkSync(join(outside, 'outside.yaml'), join(folder, 'link.yaml'));
    symlinkSync(outside, join(folder, 'linked'));
    const policy = subject('ImagePolicy', 'web');
    const onLine = (id: string, edit: object) =>
      finding(id, policy, {
        lines: [{ source: null, line: 1, contains: 'web', op: 'set-value', value: 'x', ...edit }],
      });
    const rename = (id: string, file: string, to: string) =>
      finding(id, policy, { lines: [{ source: null, op: 'rename-file', file, to }] });
    const unsafe: [ReturnType<typeof finding>, string][] = [
      [slower('variable', 'variable'), 'contains the variable ${SCAN}'],
      [slower('edited', 'edited'), 'has an uncommitted edit'],
      [slower('replaced', 'replaced'), 'something later in the build sets it'],
      [slower('secret', 'secret'), 'is encrypted with SOPS'],
      [slower('absent', 'absent'), 'No cluster in this checkout applies'],
      [finding('removal', policy, { edits: [{ object: policy }] }), 'never removes an object'],
      [
        finding('renamed', policy, { patch: { metadata: { name: 'other' } } }),
        'would remove ImagePolicy flux-system/web',
      ],
      [
        finding('worse', subject('ImageUpdateAutomation', 'images'), {
          patch: { spec: { update: { path: './none' } } },
        }),
        'would report a new problem',
      ],
      [onLine('link', { file: 'link.yaml' }), 'has no file link.yaml'],
      [onLine('absolute', { file: join(outside, 'outside.yaml') }), 'has no file'],
      [rename('above', WEB, '../web.yaml'), 'does not rename'],
      [rename('through', WEB, 'linked/web.yaml'), 'is not in a folder of the checkout'],
      [rename('list', WEB, 'clusters/kustomization.yaml'), 'does not rename'],
    ];
    const server = await serve(...unsafe.map(([each]) => each), slower('safe'));
    const { code, output, changed } = await run(
      folder,
      'fix',
      folder,
      ...server,
      '--finding',
      'interval-too-short',
    );
    for (const [{ id }, reason] of unsafe)
      expect.soft(output.split(`Summary of ${id}.\n`)[1]?.split('\n')[0]).toContain(reason);
    expect([code, Object.keys(changed)]).toEqual([1, [FLUX_FILE]]);
    expect(readFiles(outside)).toEqual({ 'outside.yaml': 'image: web\n' });
  });
});

describe('pin', () => {
  const DIGEST = `sha256:${'a'.repeat(64)}`;
  const marker = (field: string) => `# {"$imagepolicy": "flux-system:web${field}"}`;
  const values = (tag: string, digest: string) =>
    `image:\n  repository: registry.example.com/web ${marker(':name')}\n  tag: ${tag} ${marker(':tag')}\n  digest: ${digest} ${marker(':digest')}\n`;

  it('sets every form of marked line, and never leaves the digest of another tag', async () => {
    const [OLD, VALUES] = [`sha256:${'b'.repeat(64)}`, 'clusters/prod/values.yaml'];
    const folder = checkout({
      ...FLAT,
      [WEB]: marked('web').replace(':1.0.0', `:1.0.0@${OLD}`),
      [VALUES]: values('1.0.0', OLD),
      'clusters/prod/kustomization.yaml': yaml({
        resources: ['flux.yaml', 'web.yaml'],
        configMapGenerator: [{ name: 'values', files: ['values.yaml'] }],
      }),
    });
    const refused = await run(folder, 'pin', 'flux-system/web', '1.10', folder);
    expect(refused.output).toContain('values.yaml:4 holds a digest');
    expect([refused.code, refused.changed]).toEqual([2, {}]);

    const args = ['pin', 'flux-system/web', `1.10@${DIGEST}`, folder, '--reason', 'It crashes'];
    const { changed, output } = await run(folder, ...args);
    expect(changed[VALUES], output).toBe(values('"1.10"', DIGEST));
    expect(changed[WEB]).toBe(marked('web').replace(':1.0.0', `:1.10@${DIGEST}`));
    expect(changed[FLUX_FILE]).toContain('tagtrail.dev/pin-reason: It crashes');
    expect((await run(folder, ...args)).changed).toEqual({});
  });

  it.runIf(process.env.ALL_CASES)(
    "refuses to change another cluster's image through a shared marked line",
    async () => {
      const folder = checkout(TWO_CLUSTERS);
      const { code, output, changed } = await run(
        folder,
        'pin',
        'flux-system/web',
        '0.9.0',
        folder,
        '--path',
        'clusters/prod',
      );
      expect(output).toMatch(
        /would also change .*image of Deployment \S+ in cluster clusters\/staging/,
      );
      expect([code, changed]).toEqual([2, {}]);
    },
  );

  it('names an argument that is not valid', async () => {
    const { code, stderr } = await runCommand(['pin', 'flux-system/web', 'web:1.0.0']);
    expect([code, stderr]).toEqual([2, expect.stringContaining('The tag cannot be "web:1.0.0"')]);
  });
});
