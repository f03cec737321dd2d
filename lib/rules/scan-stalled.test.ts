import { expect, it } from 'vitest';
import { scanStalledCases } from '@/tests/cases/scan-stalled';
import { runInMemory } from '@/tests/support/cases';
import { Watched } from '@/tests/support/watched';

runInMemory(scanStalledCases);

it('stays quiet between the two writes that end a scan after hours of failure', () => {
  const failure = { reason: 'ReadOperationFailed', message: 'scan failed: unexpected EOF' };
  const lab = new Watched('2.8', (b) => [
    ...b.flux(),
    b.repository('web', { scanned: '3h', failure }),
  ]);
  lab.put(lab.build.repository('web', { scanned: '3h', failure, progressing: '0' }));
  lab.put(lab.build.repository('web', { scanned: '3h' }));
  expect(lab.findings).toEqual([]);
});

it('gives a resumed repository one interval, and no more', () => {
  const lab = new Watched('2.8', (b) => [
    ...b.flux(),
    b.repository('web', { scanned: '3d', spec: { suspend: true } }),
  ]);
  lab.put(lab.build.repository('web', { scanned: '3d', edited: true }));
  lab.pass('7m');
  expect(lab.findings).toEqual([]);
  lab.pass('5s');
  expect(lab.findings).toEqual(['critical scan-stalled/hung-run web']);
});
