import { times, type Case } from '../support/cases';

const HUNG = 'critical scan-stalled/hung-run web';

export const scanStalledCases: Case[] = [
  {
    name: 'quiet at the deadline',
    objects: (b) => [...b.flux(), b.repository('web', { scanned: '7m' })],
    expected: [],
  },
  {
    name: 'Ready, but not scanned for longer than its interval',
    objects: (b) => [...b.flux(), b.repository('web', { scanned: '7m1s' }), b.repository('api')],
    expected: [HUNG],
    says: ['7m (5m interval + 2m margin)', 'app=image-reflector-controller'],
  },
  {
    name: 'quiet during a scan within its timeout, which defaults to the interval',
    objects: (b) => [...b.flux(), b.repository('web', { scanned: '11m', progressing: '6m' })],
    expected: [],
  },
  {
    name: 'a scan has outlasted its timeout',
    objects: (b) => [
      ...b.flux(),
      b.repository('web', { scanned: '7m', progressing: '2m', spec: { timeout: '30s' } }),
    ],
    expected: [HUNG],
    says: ['has been running the same scan for 2m'],
  },
  {
    name: 'hung scans hold every worker, and the rest wait behind them',
    objects: (b) => [
      ...b.flux({}, { args: ['--concurrent=2'] }),
      ...[0, 1].map((index) =>
        b.repository(`hung-${index}`, { scanned: '1h', progressing: '55m' }),
      ),
      ...[0, 1, 2].map((index) => b.repository(`behind-${index}`, { scanned: '56m' })),
    ],
    expected: [
      ...times(2, 'critical scan-stalled/hung-run hung'),
      ...times(3, 'critical scan-stalled/workers-exhausted behind'),
    ],
  },
  {
    name: 'its controller has no pod',
    objects: (b) => [
      ...b.flux({}, { unavailable: '1h', renewed: '1h' }),
      b.repository('web', { scanned: '1h' }),
    ],
    expected: [
      'critical controller-down/unavailable image-reflector-controller',
      'critical scan-stalled/controller-down web',
    ],
  },
  {
    name: 'quiet just after a restart, even in a scan that the old process began',
    objects: (b) => [
      ...b.flux({}, { elected: '1m' }),
      b.repository('web', { scanned: '1h' }),
      b.repository('api', { scanned: '1h', progressing: '55m' }),
    ],
    expected: [],
  },
  {
    name: 'quiet for a repository that was just resumed',
    objects: (b) => [...b.flux(), b.repository('web', { scanned: '3d', edited: true })],
    expected: [],
  },
  {
    name: 'failing, not stalled, however old its last good scan',
    objects: (b) => [
      ...b.flux(),
      b.repository('web', {
        scanned: '3d',
        failure: { reason: 'ReadOperationFailed', message: 'scan failed: UNAUTHORIZED' },
      }),
    ],
    expected: ['critical scan-failing/registry-auth web'],
  },
];
