// Exports the report as CSV or Markdown.
import { stringify } from 'csv-stringify/sync';
import type { Block, TableCell } from '@/lib/features/documents/blocks';
import { renderMarkdown } from '@/lib/features/documents/markdown';
import { keyOf } from '@/lib/model/objects';
import type { Figures, FleetReport } from './schema';

type Table = { title: string; columns: string[]; rows: TableCell[][] };

const FIGURES = [
  'Releases',
  'Median lead time (s)',
  'p95 lead time (s)',
  'Incidents',
  'Median time to detect (s)',
  'Median time to resolve (s)',
];
const TIMING = ['Median (s)', 'p95 (s)'];

function cellsOf({
  releases,
  leadTime,
  incidents,
  timeToDetect,
  timeToResolve,
}: Figures): TableCell[] {
  return [
    releases,
    leadTime.median,
    leadTime.p95,
    incidents,
    timeToDetect.median,
    timeToResolve.median,
  ];
}

function buildTables(report: FleetReport): Table[] {
  const { previous } = report;
  return [
    {
      title: 'Summary',
      columns: ['Period', 'From', 'To', ...FIGURES],
      rows: [
        ['This period', report.from, report.to, ...cellsOf(report)],
        ['The period before', previous.from, previous.to, ...cellsOf(previous)],
      ],
    },
    {
      title: 'Stages',
      columns: ['Stage', ...TIMING],
      rows: report.stages.map(({ stage, median, p95 }) => [stage, median, p95]),
    },
    {
      title: 'Owners',
      columns: ['Owner', ...FIGURES],
      rows: report.owners.map((each) => [each.name, ...cellsOf(each)]),
    },
    {
      title: 'Environments',
      columns: ['Environment', ...FIGURES],
      rows: report.environments.map((each) => [each.name, ...cellsOf(each)]),
    },
    {
      title: 'Most frequent causes',
      columns: ['Cause', 'Code', 'Incidents'],
      rows: report.causes.map(({ title, code, cause, incidents }) => [
        title,
        cause ? `${code}/${cause}` : code,
        incidents,
      ]),
    },
    {
      title: 'Slowest apps',
      columns: ['App', 'Cluster', 'Releases', ...TIMING],
      rows: report.slowestApps.map((each) => [
        keyOf(each),
        each.cluster,
        each.releases,
        each.median,
        each.p95,
      ]),
    },
    {
      title: 'Days',
      columns: ['Day (UTC)', 'Releases', 'Incidents', ...TIMING],
      rows: report.days.map(({ day, releases, incidents, median, p95 }) => [
        day,
        releases,
        incidents,
        median,
        p95,
      ]),
    },
    {
      title: 'Not watched',
      columns: ['Cluster', 'Namespace', 'From', 'To'],
      rows: report.unwatched.map(({ cluster, namespace, from, to }) => [
        cluster,
        namespace ?? 'all',
        from,
        to,
      ]),
    },
  ].filter(({ rows }) => rows.length > 0);
}

/**
 * Prevents formula injection. A spreadsheet evaluates a cell that starts with `=`, `+`, `-` or `@`, even
 * after spaces, unless the cell starts with an apostrophe.
 */
function escapeFormula(text: string): string {
  return text.replace(/^(?=\s*[=+@-]|[\t\r\n])/, "'");
}

/**
 * Puts all of the report's tables into one CSV file. Each row starts with its table's name, and all rows are
 * padded to the same number of cells.
 */
export function renderReportCsv(report: FleetReport): string {
  const rows = buildTables(report).flatMap(({ title, columns, rows: tableRows }) => [
    ['Table', ...columns],
    ...tableRows.map((row) => [title, ...row]),
  ]);
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  return stringify(
    rows.map((row) => Array.from({ length: width }, (_, index) => row[index] ?? null)),
    { quoted_string: true, record_delimiter: 'windows', cast: { string: escapeFormula } },
  );
}

export function renderReportMarkdown(report: FleetReport): string {
  const sections = buildTables(report).map(({ title, columns, rows }): Block => ({
    type: 'section',
    title,
    blocks: [{ type: 'table', columns, rows }],
  }));
  return renderMarkdown([{ type: 'title', text: 'Releases and incidents' }, ...sections]);
}
