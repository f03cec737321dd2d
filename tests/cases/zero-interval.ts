import type { Case } from '@/tests/support/cases';

export const zeroIntervalCases: Case[] = [
  {
    name: 'an automation with no interval has not hung',
    objects: (b) => [...b.flux(), b.automation('web', { interval: '0s', ran: '9h' })],
    expected: ['info zero-interval web'],
  },
  {
    name: 'an image repository with a zero interval finds no new tag',
    objects: (b) => [...b.flux(), b.repository('web', { spec: { interval: '0s' }, scanned: '9h' })],
    expected: ['warning zero-interval web'],
    says: ['interval of 0s'],
  },
  {
    name: 'a zero interval is only info when a Receiver triggers the scans',
    objects: (b) => [
      ...b.flux(),
      b.receiver(),
      b.repository('web', { spec: { interval: '0s' }, scanned: '9h' }),
    ],
    expected: ['info zero-interval web'],
  },
  {
    name: 'quiet for a short interval',
    objects: (b) => [...b.flux(), b.repository('web', { spec: { interval: '1s' } })],
    expected: [],
  },
];
