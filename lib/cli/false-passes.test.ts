// Runs `check` and `trace` on dumps, to make sure that they never exit 0 without having checked anything.
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Report } from '@/lib/model/finding';
import { formatTime } from '@/lib/text/time';
import { formatYaml } from '@/lib/text/yaml';
import { breakRule } from '@/tests/support/broken-rule';
import { NOW } from '@/tests/support/cases';
import { runCommand } from '@/tests/support/command';
import { shop } from '@/tests/support/fleet';
import { builderFor, distinct, type Manifest } from '@/tests/support/manifests';
import { scratch } from '@/tests/support/scratch';

const b = builderFor('2.8', () => NOW);
const SHOP = distinct(shop(b));
const AT = ['--at', formatTime(NOW)];

function run(command: string, manifests: Manifest[], ...args: string[]) {
  const folder = scratch({ 'dump.yaml': manifests.map(formatYaml).join('---\n') });
  return runCommand([command, '-f', join(folder, 'dump.yaml'), ...args]);
}
const check = (manifests: Manifest[], ...args: string[]) => run('check', manifests, ...args);
const only = (...kinds: string[]) => SHOP.filter(({ kind }) => kinds.includes(kind));

describe('a filter', () => {
  it.each([
    [['--owner', 'payments']],
    [['--environment', 'prod,staging']],
    [['--owner', 'payments', '--environment', 'staging']],
    [['-n', 'apps']],
  ])('passes with %j when what it selects is healthy', async (args) => {
    expect(await check(SHOP, ...AT, ...args)).toMatchObject({ code: 0, stderr: '' });
  });

  it.each([
    [
      ['--environment', 'prdo'],
      'There is no environment "prdo". Did you mean "prod"? Known environments:',
    ],
    [
      ['--owner', 'paymnets'],
      'There is no owner "paymnets". Did you mean "payments"? Known owners: payments.',
    ],
    [['--owner', 'Payments', '-o', 'json'], 'Did you mean "payments"?'],
    [['--environment', 'prod', '--environment', 'stagign'], 'Did you mean "staging"?'],
    [['--owner', 'payments,zzz'], 'There is no owner "zzz". Known owners: payments.'],
    [['-n', 'apps', '-n', 'aps'], 'There is no namespace "aps". Did you mean "apps"?'],
    [
      ['--checkout', 'apps/confg=.'],
      'There is no GitRepository "apps/confg". Did you mean "apps/config"?',
    ],
  ])('exits 2 with %j', async (args, message) => {
    expect(await check(SHOP, ...AT, ...args)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  it('exits 2 when its names are known but select nothing together', async () => {
    const config = 'environments: [{ name: qa, namespaces: [qa] }, { name: prod }]';
    const file = join(scratch({ 'config.yaml': config }), 'config.yaml');
    const filter = ['--config', file, '--owner', 'payments', '--environment', 'qa'];
    expect(await check(SHOP, ...AT, ...filter)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(
        'no app or image automation of owner "payments" in environment "qa"',
      ),
    });
  });

  it('selects the apps that trace shows, and is checked there too', async () => {
    const trace = (...args: string[]) => run('trace', SHOP, ...AT, '-o', 'json', ...args);
    const { stdout } = await trace('--image', 'cart', '--environment', 'staging');
    expect(JSON.parse(stdout).items).toMatchObject([{ policy: 'cart-staging' }]);
    expect(await trace('--image', 'cart', '--environment', 'staging,prdo')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Did you mean "prod"?'),
    });
    expect((await trace('apps/cart-prdo')).stderr).toContain('Did you mean "apps/cart-prod"?');
  });
});

describe.each(['text', 'json'])('with -o %s', (format) => {
  const manifestsFromGit = SHOP.filter(({ kind }) => kind.startsWith('Image')).map((each) => ({
    ...each,
    status: undefined,
    metadata: { ...each.metadata, creationTimestamp: undefined },
  }));

  it.each([
    ['policies alone', only('ImagePolicy'), AT, 'contains no ImageUpdateAutomation'],
    [
      'policies and repositories',
      only('ImagePolicy', 'ImageRepository'),
      AT,
      'contains no ImageUpdateAutomation',
    ],
    ['manifests from Git', manifestsFromGit, AT, 'the object has no status'],
    ['a hung automation alone', [b.automation('web', { ran: '3d' })], [], 'Pass --at'],
  ])('exits 2 on a dump of %s', async (_, manifests, args, message) => {
    const { code, stdout, stderr } = await check(manifests, '-o', format, ...args);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stdout).toContain(format === 'json' ? '"checkFailed": true' : 'could not be completed');
  });

  it('exits 2 when a rule throws', async () => {
    breakRule('automation-stalled', 'ImageUpdateAutomation');
    expect(await check(SHOP, ...AT, '-o', format)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('The automation-stalled check failed on'),
    });
  });
});

it('passes a dump that lacks only optional inputs, and lists them as blind spots', async () => {
  const { code, stdout } = await check(
    only('ImageUpdateAutomation', 'ImagePolicy', 'ImageRepository'),
    ...AT,
    '-o',
    'json',
  );
  const { blindSpots } = JSON.parse(stdout) as Report;
  expect([code, blindSpots.filter(({ checkFailed }) => checkFailed)]).toEqual([0, []]);
  expect(blindSpots.map(({ source }) => source)).toContain('metrics');
});

it('exits 1 for a fault that a partial dump proves', async () => {
  const failure = { reason: 'InvalidPolicy', message: 'bad', stalled: true };
  expect((await check([b.policy('web', { failure })], ...AT)).code).toBe(1);
});
