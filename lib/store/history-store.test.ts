import fc from 'fast-check';
import { expect, it } from 'vitest';
import { IN_MEMORY } from './database';
import { createEntry, type TimelineEntry } from './entry';
import { gapOwner } from './history-store';
import { Store } from './store';

const KEY = { cluster: 'lab', kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'web' };
const CONTROLLER = { ...KEY, kind: 'Deployment' };
const OWNERS = [KEY, gapOwner('lab', null), gapOwner('lab', 'apps'), CONTROLLER];

it('gives the timeline that filtering and sorting every entry would', () => {
  const time = fc.nat(20);
  const written = fc.record({
    owner: fc.constantFrom(...OWNERS, { ...KEY, name: 'other' }),
    at: time,
    length: fc.option(fc.nat(8)),
  });
  const queries = fc.record({
    from: time,
    span: time,
    sharedFrom: fc.oneof(time, fc.constant(Infinity)),
    limit: fc.integer({ min: 1, max: 12 }),
    offset: fc.nat(3),
  });
  fc.assert(
    fc.property(fc.array(written, { size: 'medium' }), queries, (writes, { span, ...query }) => {
      const store = new Store(IN_MEMORY);
      const { from, sharedFrom, limit, offset } = query;
      const expected: TimelineEntry[] = [];
      for (const [index, { owner, at, length }] of writes.entries()) {
        const until = length === null ? null : at + length;
        const entry = { ...createEntry('run', index, at, ''), until };
        store.history.put(owner, entry);
        const since = owner === KEY ? from : Math.max(from, sharedFrom);
        if (OWNERS.includes(owner) && (until ?? 1e9) >= since && at <= from + span)
          expected.unshift(entry);
      }
      expect(
        store.history.timeline(KEY, { ...query, to: from + span, controllers: [CONTROLLER] }),
      ).toEqual({
        items: expected.sort((a, b) => b.at - a.at).slice(offset, offset + limit),
        total: expected.length,
      });
      store.close();
    }),
    { seed: 1, numRuns: 150 },
  );
});

it('counts the entries since a given time, including push conflicts that began earlier', () => {
  const { history } = new Store(IN_MEMORY);
  const race = (at: number) => createEntry('failure', at, at, '', { cause: 'git-push-race' });
  for (const at of [5, 15]) {
    for (const entry of [createEntry('tag', at, at, ''), createEntry('push', at, at, ''), race(at)])
      history.put(KEY, entry);
  }
  history.put(KEY, { ...race(8), until: 12, count: 3 });
  history.put(KEY, createEntry('failure', 16, 16, ''));
  expect(history.tallies('lab', 10)).toEqual([{ ...KEY, tags: 1, pushes: 1, races: 4 }]);
});
