import { expect, it } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { plain } from '@/lib/text/spans';
import { DAY, formatTime } from '@/lib/text/time';
import { NOW, parseAll, reportOn } from '@/tests/support/cases';
import { chain, stoppedAt, type Parts } from '@/tests/support/chain';
import { annotated } from '@/tests/support/fleet';
import { builderFor, distinct, type Build, type Manifest } from '@/tests/support/manifests';
import { evaluate } from './evaluate';
import { heldTooLong } from './held-too-long';

const suspended = (selected: string) =>
  stoppedAt('committed', { selected, automation: { spec: { suspend: true } } });
const unmerged = (selected: string) =>
  stoppedAt('fetched', {
    selected,
    automation: { spec: { git: { push: { branch: 'updates' } } } },
  });
const pinned = (selected: string, tags: string[]) => ({
  tag: '1.0.0',
  selected,
  tags,
  policy: { spec: { policy: { semver: { range: '1.0.0' } } } },
});

const held = (b: Build, parts: Parts, change = (manifest: Manifest) => manifest) =>
  reportOn(chain(b, parts).map(change)).findings.filter(({ code }) => code === 'held-too-long');
const b = builderFor('2.8', () => NOW);

it.each([
  ['suspension', suspended('8d')],
  ['unmerged', unmerged('8d')],
  ['pin', pinned('8d', ['1.1.0', '1.0.0'])],
])('warns of a %s that has kept a tag back for a week', (cause, parts) => {
  expect(held(b, parts)).toMatchObject([
    {
      cause,
      severity: 'warning',
      summary: expect.stringContaining(
        'Tag 1.1.0 of apps/web has been waiting to be deployed for 8d',
      ),
    },
  ]);
});

it.each([
  ['a suspension of six days', suspended('6d')],
  ['a branch that has been unmerged for six days', unmerged('6d')],
  ['a pin that blocks no newer release', pinned('30d', ['1.1.0-rc.1', '1.0.0'])],
  ['a suspension that blocks no tag', { selected: '30d', automation: { spec: { suspend: true } } }],
])('is quiet for %s', (_, parts) => {
  expect(held(b, parts)).toEqual([]);
});

it('is quiet for a suspension that has an end', () => {
  const timed = (manifest: Manifest) =>
    annotated(manifest, { 'tagtrail.dev/suspended-until': formatTime(NOW + DAY) });
  expect(held(b, suspended('8d'), timed)).toEqual([]);
});

it.each([
  ['held-too-long', true],
  ['suspended, held-too-long/suspension', true],
  ['held-too-long/pin', false],
  ['held', false],
])('under the annotation "%s" is accepted: %s', (accept, isAccepted) => {
  const accepting = (manifest: Manifest) =>
    annotated(manifest, { 'tagtrail.dev/accept': accept, 'tagtrail.dev/accept-reason': 'Retired' });
  expect(held(b, suspended('8d'), accepting).map(({ accepted }) => accepted)).toEqual([
    isAccepted ? { reason: 'Retired' } : undefined,
  ]);
});

it('does not advise releasing a tag that is known to have failed', () => {
  const snapshot = buildDumpSnapshot(
    parseAll(distinct(chain(b, pinned('8d', ['1.1.0', '1.0.0'])))),
    NOW,
  );
  const objects = new Map([['ImagePolicy/apps/web', { failedTags: [{ tag: '1.1.0' }] }]]);
  const memory = { objects, controllers: new Map(), unavailableSince: new Map() };
  const [finding] = evaluate({ snapshot, memory } as never, [heldTooLong]).findings;
  expect(plain(finding!.fix.text)).toContain('keep the hold until a fixed release exists');
});
