import { expect, it } from 'vitest';
import type { Finding, Report } from '@/lib/model/finding';
import { reportBody } from './report-body';

const finding = (index: number, summary = 'Läuft “nicht”') =>
  ({ id: String(index), summary }) as Finding;
const many = Array.from({ length: 301 }, (_, index) => finding(index));

function reportOf(findings: Finding[]): Report {
  const blindSpots = [{ cluster: 'lab', source: 'metrics', message: 'None.' }];
  return { at: '2026-01-01T00:00:00Z', atSource: 'clock', findings, blindSpots };
}

it("matches the report's JSON as findings are added, changed and removed", async () => {
  const states = [
    [],
    many.slice(0, 1),
    many,
    many,
    many.slice(1, -1),
    many.with(150, finding(150, 'New')),
  ];
  for (const report of states.map(reportOf))
    expect(await new Response(reportBody(report)).text()).toBe(JSON.stringify(report));
});
