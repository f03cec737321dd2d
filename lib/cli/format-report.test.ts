// The text output of `check`, run on a dump with one problem, one suspension, tips and blind spots.
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { isTip } from '@/lib/features/findings/problems';
import type { Report } from '@/lib/model/finding';
import { formatTime } from '@/lib/text/time';
import { formatYaml } from '@/lib/text/yaml';
import { breakRule } from '@/tests/support/broken-rule';
import { NOW } from '@/tests/support/cases';
import { runCommand } from '@/tests/support/command';
import { annotated } from '@/tests/support/fleet';
import { builderFor, distinct, type Manifest } from '@/tests/support/manifests';
import { scratch } from '@/tests/support/scratch';

const b = builderFor('2.8', () => NOW);

/** Each automation gets its own Git repository, so that none of them is reported as competing with another. */
function automation(
  name: string,
  options: { interval?: string; ran?: string },
  spec = {},
): Manifest {
  return b.automation(name, {
    ...options,
    spec: { sourceRef: { kind: 'GitRepository', name }, ...spec },
  });
}

const HUNG = automation('hung', { ran: '1d' });
const WITH_TIPS = [
  ...['web', 'api', 'hung', 'paused'].map((name) => b.git(name)),
  b.repository('web'),
  b.policy('web'),
  automation('web', { interval: '5s', ran: '1s' }),
  automation('api', { interval: '5s', ran: '1s' }),
];
const EVERYTHING = [...WITH_TIPS, HUNG, automation('paused', {}, { suspend: true })];

async function check(manifests: Manifest[], ...flags: string[]) {
  const folder = scratch({ 'dump.yaml': distinct(manifests).map(formatYaml).join('---\n') });
  const args = ['check', '-f', join(folder, 'dump.yaml'), '--at', formatTime(NOW), ...flags];
  const json = (await runCommand([...args, '-o', 'json'])).stdout;
  const { findings, blindSpots } = JSON.parse(json) as Report;
  const tips = findings.filter(isTip);
  expect(tips.length).toBeGreaterThan(1);
  expect(blindSpots.length).toBeGreaterThan(1);
  return { ...(await runCommand(args)), json, findings, tips, blindSpots };
}

afterEach(() => vi.unstubAllEnvs());

it('prints problems first and in full, information briefly, and one line each for tips and blind spots', async () => {
  const { stdout, findings, tips, blindSpots } = await check(EVERYTHING);
  const stall = findings.find(({ code }) => code === 'automation-stalled')!;
  const suspension = findings.find(({ code }) => code === 'suspended')!;
  expect(stdout).toMatch(/^CRITICAL {2}automation-stalled/);
  expect(stdout).toContain(stall.fix.text);
  expect(stdout).toContain(suspension.summary);
  expect(stdout).not.toContain(suspension.fix.text);
  for (const { summary } of tips) expect(stdout).not.toContain(summary);
  for (const { message } of blindSpots) expect(stdout).not.toContain(message);
  expect(stdout.trimEnd().split('\n').slice(-3)).toEqual([
    `${tips.length} tips for improving the setup. Run again with --tips for details.`,
    `${blindSpots.length} blind spots (what could not be checked). Run again with --blind-spots for details.`,
    `Found 1 critical problem and 1 informational finding. Checked as of ${formatTime(NOW)}, as given by --at.`,
  ]);
});

it('prints three lines when there are only tips and blind spots', async () => {
  const { stdout, code } = await check(WITH_TIPS);
  expect([code, stdout.trimEnd().split('\n').length]).toEqual([0, 3]);
  expect(stdout).toContain('No problems found in what could be checked.');
});

it.each([
  [['--tips'], {}],
  [[], { TAGTRAIL_TIPS: 'true' }],
])('prints a repeated tip once with %j %j', async (flags, env) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const { stdout, tips } = await check(WITH_TIPS, ...flags);
  expect(stdout).toContain(tips[0]!.fix.text);
  expect(stdout).toContain('The same tip applies to apps/web.');
  expect(stdout).not.toContain('--tips');
  expect(stdout).toContain('--blind-spots');
});

it.each([
  [['--blind-spots'], {}, 0],
  [[], { TAGTRAIL_BLIND_SPOTS: 'true' }, 0],
  [['--fail-on-blind-spot'], {}, 2],
])('prints every blind spot with %j %j', async (flags, env, exitCode) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const { stdout, code, blindSpots } = await check(WITH_TIPS, ...flags);
  expect(code).toBe(exitCode);
  for (const { message } of blindSpots) expect(stdout).toContain(message);
  expect(stdout).not.toContain('--blind-spots');
  expect(stdout).toContain('--tips');
});

it('prints every tip and other info finding in full with --fail-on info', async () => {
  const { stdout, findings } = await check(EVERYTHING, '--fail-on', 'info');
  for (const { summary, fix } of findings) {
    expect(stdout).toContain(summary);
    expect(stdout).toContain(fix.text);
  }
  expect(stdout).not.toContain('--tips');
});

it('prints a blind spot that fails the check, and only counts the others', async () => {
  breakRule('automation-stalled', 'ImageUpdateAutomation');
  const { stdout, code, blindSpots } = await check(WITH_TIPS);
  expect(code).toBe(2);
  expect(blindSpots.map(({ message }) => stdout.includes(message))).toEqual(
    blindSpots.map(({ checkFailed }) => checkFailed === true),
  );
  expect(stdout).toContain('--blind-spots');
});

it('prints an accepted finding briefly', async () => {
  const accepted = annotated(HUNG, { 'tagtrail.dev/accept': 'automation-stalled' });
  const { stdout, code, findings } = await check([...WITH_TIPS, accepted]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^ACCEPTED {2}automation-stalled/);
  expect(stdout).not.toContain(findings[0]!.fix.text);
});

it('prints the same JSON with and without --tips and --blind-spots', async () => {
  const { json } = await check(EVERYTHING);
  const withoutPath = (text: string) => text.replace(/ -f \S+/g, '');
  expect(withoutPath((await check(EVERYTHING, '--tips', '--blind-spots')).json)).toBe(
    withoutPath(json),
  );
});

it('prints the note about a shared branch once for all the automations on it', async () => {
  const sharing = ['a', 'b', 'c'].map((name) =>
    b.automation(name, {
      spec: { sourceRef: { kind: 'GitRepository', name: 'web' }, update: { path: `./${name}` } },
    }),
  );
  const web = automation('web', { interval: '5s', ran: '1s' }, { update: { path: './web' } });
  const { stdout } = await check([...WITH_TIPS.toSpliced(-2, 1, web), ...sharing]);
  expect(stdout.match(/pushes to the same branch/g)).toHaveLength(1);
  expect(stdout).toContain('The same finding applies to apps/b, apps/c and apps/web.');
});
