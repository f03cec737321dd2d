import { styleText } from 'node:util';
import { formatFileLine } from '@/lib/analysis/trace/marker-lookup';
import { describeChanges } from '@/lib/model/field-edits';
import { SEVERITIES, type Finding, type Report, type Severity } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import { traitsOf } from '@/lib/rules/registry';
import { count, listOf, withoutEscapes } from '@/lib/text/words';

type Style = Parameters<typeof styleText>[0];
type Paint = (style: Style, text: string) => string;

const COLOURS: Record<Severity, Style> = { critical: 'red', warning: 'yellow', info: 'blue' };
const TIME_SOURCES: Record<Report['atSource'], string> = {
  clock: 'the current time',
  flag: 'as given by --at',
  'newest-observation': "the dump's newest observation",
};

const LONGEST_LINE = 2000;

/** Strips control characters, so that text from a cluster cannot send escape sequences to the terminal. It is cut short, too. */
export function printable(text: string): string {
  const clean = withoutEscapes(text)
    .replace(/\s*[\n\t]\s*/g, ' ')
    .trim();
  return clean.length > LONGEST_LINE
    ? `${clean.slice(0, LONGEST_LINE)}… (-o json has it all)`
    : clean;
}

export function formatFinding(finding: Finding, showCluster: boolean, paint: Paint): string {
  const { severity, code, cause, object, summary, evidence, fix, location, accepted, owner } =
    finding;
  const name = [showCluster && object.cluster, object.namespace, object.name]
    .filter(Boolean)
    .join('/');
  const rows = [
    ...evidence,
    ...(owner ? [{ label: 'Owner', value: owner }] : []),
    ...(accepted ? [{ label: 'Accepted', value: accepted.reason ?? 'No reason is given' }] : []),
    { label: 'What to do', value: fix.text },
  ];
  const width = Math.max(...rows.map(({ label }) => label.length));
  const row = (label: string, value: string): string =>
    `  ${paint('dim', printable(label).padEnd(width))}  ${printable(value)}`;
  return [
    `${accepted ? paint('dim', 'ACCEPTED') : paint(COLOURS[severity], severity.toUpperCase())}  ${paint('bold', cause ? `${code} / ${cause}` : code)}  ${object.kind} ${printable(name)}`,
    ...(location ? [`  ${printable(formatFileLine(location))}`] : []),
    `  ${printable(summary)}`,
    ...rows.map(({ label, value }) => row(label, value)),
    ...(fix.command ? [row('', `$ ${fix.command}`)] : []),
    ...describeChanges(finding).map((line) => `  ${' '.repeat(width)}  ${withoutEscapes(line)}`),
  ].join('\n');
}

/** The same advice can apply to thousands of objects. */
function isFolded(finding: Finding): boolean {
  return finding.severity === 'info' && traitsOf(finding).isAdvice === true;
}

function formatAlike([first, ...others]: Finding[], showCluster: boolean, paint: Paint): string {
  const names = listOf(
    others.map(({ object }) => `${object.namespace}/${object.name}`),
    5,
  );
  const more = others.length > 0 ? `\n  Likewise for ${printable(names)}; -o json has each.` : '';
  return first ? formatFinding(first, showCluster, paint) + more : '';
}

function formatTotals({ findings, blindSpots, at, atSource }: Report, isOfFiles: boolean): string {
  const totals = [...SEVERITIES, 'accepted']
    .map(
      (word) =>
        [
          findings.filter((each) => (each.accepted ? 'accepted' : each.severity) === word).length,
          word,
        ] as const,
    )
    .filter(([amount]) => amount > 0)
    .map(([amount, severity]) => `${amount} ${severity}`);
  const isIncomplete = blindSpots.some(({ checkFailed }) => checkFailed);
  const found =
    totals.join(', ') ||
    (blindSpots.length > 0 ? 'No findings in what could be seen' : 'No findings');
  const unseen = blindSpots.length > 0 ? `; ${count(blindSpots.length, 'blind spot')}` : '';
  return `${isIncomplete ? 'The check could not be completed. ' : ''}${found}${unseen}.${isOfFiles ? '' : ` Judged at ${at}, ${TIME_SOURCES[atSource]}.`}`;
}

export function formatReport(
  report: Report,
  useColour: boolean,
  { isOfFiles = false } = {},
): string {
  const paint: Paint = (style, text) => (useColour ? styleText(style, text) : text);
  const clusters = new Set(
    [...report.findings.map(({ object }) => object), ...report.blindSpots].map(
      ({ cluster }) => cluster,
    ),
  );
  const showCluster = clusters.size > 1 && !isOfFiles;
  const spots = report.blindSpots.map(
    ({ cluster, message }) => `  - ${printable(showCluster ? `${cluster}: ${message}` : message)}`,
  );
  const sections = [
    ...report.findings
      .filter((finding) => !isFolded(finding))
      .map((finding) => formatFinding(finding, showCluster, paint)),
    ...[...groupBy(report.findings.filter(isFolded), ({ title }) => title).values()].map((alike) =>
      formatAlike(alike, showCluster, paint),
    ),
    ...(spots.length > 0 ? [[paint('bold', 'Blind spots'), ...spots].join('\n')] : []),
    formatTotals(report, isOfFiles),
  ];
  return `${sections.join('\n\n')}\n`;
}
