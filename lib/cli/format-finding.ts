// Formats one finding as text for a terminal.
import type { styleText } from 'node:util';
import { formatFileLine } from '@/lib/analysis/trace/marker-lookup';
import { describeChanges } from '@/lib/model/field-edits';
import type { Finding, Severity } from '@/lib/model/finding';
import { withoutEscapes } from '@/lib/text/words';

type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

const COLOURS: Record<Severity, Style> = { critical: 'red', warning: 'yellow', info: 'blue' };
const LONGEST_LINE = 2000;
const NO_REASON = 'No reason was given';

/**
 * Makes text safe to print on one line. It strips control characters, so that text from a cluster cannot send
 * escape sequences to the terminal, and truncates very long text.
 */
export function printable(text: string): string {
  const clean = withoutEscapes(text)
    .replace(/\s*[\n\t]\s*/g, ' ')
    .trim();
  return clean.length > LONGEST_LINE
    ? `${clean.slice(0, LONGEST_LINE)}… (use -o json for the full text)`
    : clean;
}

/** Returns the heading, the file and line if there is one, and the summary. */
function formatOpeningLines(finding: Finding, showCluster: boolean, paint: Paint): string[] {
  const { severity, code, cause, object, summary, location, accepted } = finding;
  const name = [showCluster && object.cluster, object.namespace, object.name]
    .filter(Boolean)
    .join('/');
  const label = accepted
    ? paint('dim', 'ACCEPTED')
    : paint(COLOURS[severity], severity.toUpperCase());
  return [
    `${label}  ${paint('bold', cause ? `${code} / ${cause}` : code)}  ${object.kind} ${printable(name)}`,
    ...(location ? [`  ${printable(formatFileLine(location))}`] : []),
    `  ${printable(summary)}`,
  ];
}

/** Formats a finding without its evidence and its fix. */
export function formatFindingBriefly(finding: Finding, showCluster: boolean, paint: Paint): string {
  const { accepted } = finding;
  return [
    ...formatOpeningLines(finding, showCluster, paint),
    ...(accepted
      ? [`  ${paint('dim', 'Accepted')}  ${printable(accepted.reason ?? NO_REASON)}`]
      : []),
  ].join('\n');
}

export function formatFinding(finding: Finding, showCluster: boolean, paint: Paint): string {
  const { evidence, fix, accepted, owner } = finding;
  const rows = [
    ...evidence,
    ...(owner ? [{ label: 'Owner', value: owner }] : []),
    ...(accepted ? [{ label: 'Accepted', value: accepted.reason ?? NO_REASON }] : []),
    { label: 'What to do', value: fix.text },
  ];
  const width = Math.max(...rows.map(({ label }) => label.length));
  const row = (label: string, value: string): string =>
    `  ${paint('dim', printable(label).padEnd(width))}  ${printable(value)}`;
  return [
    ...formatOpeningLines(finding, showCluster, paint),
    ...rows.map(({ label, value }) => row(label, value)),
    ...(fix.command ? [row('', `$ ${fix.command}`)] : []),
    ...describeChanges(finding).map((line) => `  ${' '.repeat(width)}  ${withoutEscapes(line)}`),
  ].join('\n');
}
