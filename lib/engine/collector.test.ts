import { expect, it, vi } from 'vitest';
import { MEDIUM_TIER } from '@/lib/analysis/series/series';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { MINUTE } from '@/lib/text/time';
import { NOW, parseAll } from '@/tests/support/cases';
import { fillDisk } from '@/tests/support/disk';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { samplesOf, sourceOf } from '@/tests/support/signals';
import { Collector } from './collector';

const NAME = 'helm-controller';

/** Runs the collector for three hours, and returns the minutes at which it requested a week of metrics. */
async function backfillsWith(problems: string[]) {
  const objects = parseAll(
    running(
      builderFor('2.8', () => NOW),
      NAME,
    ),
  );
  const source = sourceOf(samplesOf({ controller: NAME, span: '4h' }, NOW + 180 * MINUTE));
  const minutes: number[] = [];
  const read: typeof source.read = async (snapshot, metrics, window) => {
    if (window.to - window.from >= MEDIUM_TIER.keptFor && window.step === MEDIUM_TIER.step)
      minutes.push((snapshot.now - NOW) / MINUTE);
    return { ...(await source.read(snapshot, metrics, window)), problems };
  };
  const collector = new Collector({ ...source, read }, new Store(IN_MEMORY), () => undefined);
  for (let minute = 0; minute <= 180; minute += 5) {
    collector.isStarting = true;
    collector.tick(buildDumpSnapshot(objects, NOW + minute * MINUTE));
    await expect.poll(() => collector.isStarting, { interval: 1 }).toBe(false);
  }
  return minutes;
}

it('reads the history once', async () => expect(await backfillsWith([])).toEqual([0]));

it('backs off while the metrics source keeps returning warnings', async () => {
  expect(await backfillsWith(['A store is down.'])).toEqual([0, 5, 15, 35, 75, 155]);
});

it('reports a failing metrics source or disk, and recovers automatically from each', async () => {
  const objects = parseAll(
    running(
      builderFor('2.8', () => NOW),
      NAME,
    ),
  );
  const source = sourceOf(samplesOf({ controller: NAME, span: '4h' }, NOW + 10 * MINUTE));
  const read = vi.fn(source.read);
  const store = new Store(IN_MEMORY);
  const collector = new Collector({ ...source, read }, store, () => undefined);
  const pollAt = async (minute: number) => {
    collector.isStarting = true;
    collector.tick(buildDumpSnapshot(objects, NOW + minute * MINUTE));
    await expect.poll(() => collector.isStarting, { interval: 1 }).toBe(false);
    return collector.current.problems;
  };
  read.mockResolvedValueOnce({ series: [], problems: ['Garbage.'], hasFailed: true });
  expect(await pollAt(0)).toEqual(['Garbage.']);
  const makeRoom = fillDisk(store);
  expect(await pollAt(1)).toEqual(['Cannot collect or save metrics: database or disk is full.']);
  makeRoom();
  expect(await pollAt(2)).toEqual([]);
  expect(collector.current.week).not.toEqual([]);
});
