import { expect, it } from 'vitest';
import { IN_MEMORY } from '@/lib/store/database';
import { createEntry, type EntryDetail, type EntryType } from '@/lib/store/entry';
import { gapOwner } from '@/lib/store/history-store';
import { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import { buildActivityStrip } from './strip';

const WEB = { kind: 'ImageUpdateAutomation', namespace: 'apps', name: 'web' } as const;
const NOW = 10 * DAY - MINUTE;
/** Returns the start time of one of the strip's last eight cells. */
const cell = (index: number) => 10 * DAY - ((8 - index) * HOUR) / 2;

it('shows the most severe state of each half hour since the automation was created', () => {
  const { history } = new Store(IN_MEMORY);
  const put = (type: EntryType, at: number, until: number | null, detail?: EntryDetail) =>
    history.put(type === 'gap' ? gapOwner('lab', null) : { ...WEB, cluster: 'lab' }, {
      ...createEntry(type, at, at, '', detail),
      until,
    });
  put('gap', cell(-9), cell(-8));
  put('run', cell(1), cell(3));
  put('push', cell(2), cell(2));
  put('spec-change', cell(3), cell(3), { changes: ['interval'] });
  put('spec-change', cell(4), cell(4) + MINUTE, { suspended: true });
  put('gap', cell(5), cell(5) + 10 * MINUTE);
  put('stall', cell(7), null);
  const { cells } = buildActivityStrip(
    {
      spans: history.spans.bind(history),
      watchedFrom: (...place) => history.watched(...place)?.from ?? null,
    },
    'lab',
    { ...WEB, createdAt: cell(1) },
    NOW,
  );
  expect(cells.slice(-8).join(' ')).toBe('none run push run suspended gap idle stall');
});
