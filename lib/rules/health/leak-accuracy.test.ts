import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { count } from '@/lib/text/words';
import { NOW, reportWith } from '@/tests/support/cases';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { syntheticSeries } from '@/tests/support/synthetic-leaks';

const CONTROLLER = 'source-controller';
const EACH = 720;

it('finds 95% of synthetic leaks with at most 1% false alarms, as the manual says', async () => {
  const manifests = running(
    builderFor('2.8', () => NOW),
    CONTROLLER,
  );
  const missed: string[] = [];
  const falseAlarms: string[] = [];
  for (const { shape, code, isLeak, signal } of syntheticSeries(2 * EACH, 77)) {
    const { findings } = await reportWith(manifests, [{ controller: CONTROLLER, ...signal }]);
    const name = `${code} ${shape} ${signal.span}`;
    if (isLeak && !findings.some((finding) => finding.code === code)) missed.push(name);
    if (!isLeak && findings.length > 0) falseAlarms.push(name);
  }

  expect(missed.length, missed.join()).toBeLessThanOrEqual(EACH * 0.05);
  expect(falseAlarms.length, falseAlarms.join()).toBeLessThanOrEqual(EACH * 0.01);
  expect(readFileSync('docs/controllers.md', 'utf8').replace(/\s+/g, ' ')).toContain(
    `find ${EACH - missed.length} of ${EACH} leaks, with ${count(falseAlarms.length, 'false alarm')} in ${EACH}`,
  );
});
