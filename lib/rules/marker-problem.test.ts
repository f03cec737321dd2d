import { describe, expect, it } from 'vitest';
import { plain } from '@/lib/text/spans';
import { markerProblemCases } from '@/tests/cases/marker-problem';
import { runInMemory } from '@/tests/support/cases';
import { chain, LATER, manifestText, PUSH, type Parts } from '@/tests/support/chain';
import { markersOf, type Files } from '@/tests/support/files';
import { Watched } from '@/tests/support/watched';

runInMemory(markerProblemCases);

describe('an incomplete or outdated Git artifact is a blind spot, not a missing marker', () => {
  const UNMARKED = { 'apps/web.yaml': manifestText('1.1.0', '') };
  const evaluator = async (parts: Parts, files: Files = UNMARKED) => {
    const lab = new Watched('2.8', (b) => chain(b, parts));
    lab.markers = await markersOf(files, PUSH);
    lab.pass('1s');
    return [
      ...lab.chainFindings,
      ...lab.current.blindSpots
        .filter(({ source }) => source === 'markers')
        .map(({ message }) => plain(message)),
    ];
  };
  const ON_STAGING = { spec: { git: { checkout: { ref: { branch: 'staging' } } } } };

  it('reports a missing marker when the artifact is complete', async () => {
    expect(await evaluator({})).toEqual(['warning marker-problem/missing web']);
  });

  it.each<[string, Parts, Files?]>([
    ['has ignore rules', { git: { spec: { ignore: '/apps/web' } } }],
    ['has ignore rules', { git: { spec: { sparseCheckout: ['apps'] } } }],
    ['has ignore rules', {}, { ...UNMARKED, '.sourceignore': 'web' }],
    ['the automation works on branch staging', { automation: ON_STAGING }],
    ['out of date', { git: { spec: { suspend: true } } }],
  ])('%s', async (words, parts, files) => {
    expect(await evaluator(parts, files)).toEqual([expect.stringContaining(words)]);
  });

  it('reports no missing marker for a new policy while the artifact that came with it is being read', async () => {
    expect(await evaluator({ git: { at: LATER } })).toEqual([]);
  });

  it('is no blind spot once every marker has been found', async () => {
    expect(
      await evaluator({ git: { spec: { ignore: '/docs' } } }, { 'apps/web.yaml': manifestText() }),
    ).toEqual([]);
  });
});
