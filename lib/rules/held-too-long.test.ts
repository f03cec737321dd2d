import { expect, it } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { plain } from '@/lib/text/spans';
import { DAY, formatTime } from '@/lib/text/time';
import { heldTooLongCases, pinned, suspended } from '@/tests/cases/held-too-long';
import { NOW, parseAll, reportOn, runInMemory } from '@/tests/support/cases';
import { chain, type Parts } from '@/tests/support/chain';
import { annotated } from '@/tests/support/fleet';
import { builderFor, distinct, type Build, type Manifest } from '@/tests/support/manifests';
import { evaluate } from './evaluate';
import { heldTooLong } from './held-too-long';

const held = (b: Build, parts: Parts, change = (manifest: Manifest) => manifest) =>
  reportOn(chain(b, parts).map(change)).findings.filter(({ code }) => code === 'held-too-long');
const b = builderFor('2.8', () => NOW);

runInMemory(heldTooLongCases);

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
