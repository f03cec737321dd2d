import { describe, expect, it } from 'vitest';
import { tagUnstableCases } from '@/tests/cases/policy-wiring';
import { runInMemory } from '@/tests/support/cases';
import { chain, policyOf } from '@/tests/support/chain';
import { Watched } from '@/tests/support/watched';

runInMemory(tagUnstableCases);

/** For each step, waits for the given time and then selects and pushes the given tag. */
function after(steps: [wait: string, tag: string][]) {
  const lab = new Watched('2.8', (b) => chain(b, { tag: '1.0.0' }));
  for (const [index, [wait, tag]] of steps.entries()) {
    lab.pass(wait);
    lab.put(
      ...chain(lab.build, {
        tag,
        tags: [],
        selected: '0',
        automation: { status: { lastPushCommit: String(index).repeat(40) } },
      }),
    );
  }
  return lab;
}
const every = (waits: string[]) =>
  waits.map((wait, index): [string, string] => [wait, `1.${index + 1}.0`]);

describe('over time', () => {
  const inTurn = (...tags: string[]) => after(tags.map((tag) => ['1m', tag]));

  it('sees a tag flap', () => {
    expect(inTurn('1.1.0', '1.0.0', '1.1.0', '1.0.0').chainFindings).toEqual([
      'warning tag-unstable/flapping web',
    ]);
  });

  it('opens an incident for a tag that was purged, and is quiet once it is pushed again', () => {
    expect(inTurn('1.1.0', '1.0.0').incidents).toEqual(['active 1']);
    expect(inTurn('1.1.0', '1.0.0', '1.1.0').chainFindings).toEqual([]);
  });

  it.each([
    [[590, 490, 590, 490, 590], ['warning tag-unstable/tag-list-varies web']],
    [[590, 591, 590, 591, 590], []],
    [[590, 600, 490, 500, 510], []],
  ])('for scans that find %j tags, reports %j', (counts, expected) => {
    const lab = new Watched('2.8', (b) => chain(b));
    for (const tagCount of counts) {
      lab.pass('1m');
      const lastScanResult = { scanTime: lab.build.ago('0'), tagCount, latestTags: ['1.1.0'] };
      lab.put(lab.build.repository('web', { status: { lastScanResult } }));
    }
    expect(lab.chainFindings).toEqual(expected);
  });

  it('puts a downgrade on the timeline next to the restart', () => {
    const lab = after([['1m', '1.1.0']]);
    lab.pass('1m');
    lab.put(...lab.build.controller('image-reflector-controller', { elected: '0' }));
    lab.pass('10s');
    lab.put(policyOf(lab.build, { tag: '1.0.0', selected: '0' }));
    expect(lab.chainFindings).toEqual(['warning tag-unstable/downgrade web']);
    const controllers = [
      {
        cluster: 'lab',
        kind: 'Deployment',
        namespace: 'flux-system',
        name: 'image-reflector-controller',
      },
    ];
    const key = { cluster: 'lab', kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'web' };
    const { items } = lab.store.history.timeline(key, {
      from: 0,
      to: Infinity,
      sharedFrom: 0,
      limit: 2,
      offset: 0,
      controllers,
    });
    expect(items.map(({ summary }) => summary)).toEqual([
      'web selected 1.0.0 (was 1.1.0)',
      'image-reflector-controller restarted',
    ]);
  });

  it('sees each push followed by a build', () => {
    expect(after(every(['9m', '3m', '3m', '4m', '3m', '3m', '3m'])).chainFindings).toEqual([
      'info tag-unstable/build-loop web',
    ]);
  });

  it('sees a tag built from the commit that wrote the last one', () => {
    expect(
      after([
        ['1m', '1.1.0'],
        ['3m', '1.2.0+0000000'],
      ]).chainFindings,
    ).toEqual(['warning tag-unstable/build-loop web']);
  });

  it('is quiet for frequent builds at irregular times', () => {
    expect([
      ...after(every(['9m', '3m', '12m', '4m', '1m', '20m', '3m'])).everShownOnChain,
    ]).toEqual([]);
  });
});
