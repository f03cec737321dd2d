// A snapshot for a postmortem or a bug report.
import type { Finding } from '@/lib/model/finding';
import {
  groupSimilarFindings,
  describeEntryExtent,
  formatStacks,
  stageTime,
  describeFindingState,
  formatUtcTime,
  type SharedReport,
} from '@/lib/store/shared-report';
import { withoutEscapes } from '@/lib/text/words';
import { describeChart } from './drawings';

/** On one line, with nothing that could start markup, a link or a mention. */
function plain(text: string): string {
  return withoutEscapes(text)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\`*_[\]<>|~#&$]|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, '\\$&')
    .replaceAll('@', '@\u200b');
}

/** The fence is longer than any run of backticks inside it. */
function fenced(text: string, language = 'text'): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${withoutEscapes(text).trimEnd()}\n${fence}`;
}

function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows.map((cells) => cells.map(plain))]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

function pairs(items: [string, string][]): string {
  return items.map(([label, value]) => `- **${plain(label)}:** ${plain(value)}`).join('\n');
}

function finding(report: SharedReport, [first, ...others]: [Finding, ...Finding[]]): string[] {
  const { title, code, cause, summary, evidence, fix } = first;
  const { isPast, label: standing, note } = describeFindingState(report, first);
  const advice: [string, string][] = isPast ? [] : [['What to do', fix.text]];
  return [
    `### ${plain(title)} (${standing}, ${plain(cause ? `${code} / ${cause}` : code)})`,
    plain(isPast ? `At the time: ${summary}` : summary),
    ...(note ? [plain(note)] : []),
    pairs([...evidence.map(({ label, value }): [string, string] => [label, value]), ...advice]),
    ...(fix.command && !isPast ? [fenced(fix.command, 'sh')] : []),
    ...(others.length > 0
      ? ['Likewise:', others.map((other) => `- ${plain(other.summary)}`).join('\n')]
      : []),
  ];
}

export function renderSnapshotMarkdown(report: SharedReport): string {
  const {
    title,
    summary,
    health,
    takenAt,
    takenBy,
    facts,
    trace = [],
    findings,
    omittedFindings,
    timeline,
    charts,
    activity,
    captures,
    specs,
  } = report;
  const section = (heading: string, items: readonly unknown[], ...blocks: string[]): string[] =>
    items.length > 0 ? [`## ${heading}`, ...blocks] : [];
  const entries = timeline.entries
    .toReversed()
    .map((entry) => [
      formatUtcTime(entry.at),
      [entry.summary, describeEntryExtent(entry)].filter(Boolean).join(', '),
      entry.lines.join('; '),
    ]);
  const blocks = [
    `# ${plain(title)}`,
    plain(summary),
    pairs([
      ['State', health.label],
      ...facts,
      [
        'Snapshot',
        `${formatUtcTime(takenAt)}, by ${takenBy}, with Tagtrail${report.isDemo ? '’s demo' : ''}`,
      ],
    ]),
    ...section(
      'Trace',
      trace,
      table(
        ['Stage', 'State', 'Time', 'Detail'],
        trace.map((stage) => [stage.name, stage.state, stageTime(stage), stage.detail]),
      ),
    ),
    ...section(
      'Findings',
      findings,
      ...groupSimilarFindings(report).flatMap((alike) => finding(report, alike)),
      ...(omittedFindings > 0 ? [`And ${omittedFindings} more.`] : []),
    ),
    ...section('Timeline', entries, table(['Time', 'What', 'Detail'], entries)),
    ...section(
      'Who did what',
      activity,
      table(
        ['Time', 'What', 'Detail'],
        activity.map(({ at, text, detail }) => [formatUtcTime(at), text, detail]),
      ),
    ),
    ...section(
      'Metrics',
      charts,
      pairs(charts.map((chart) => [chart.title, describeChart(chart)])),
    ),
    ...section(
      'Dumps and logs',
      captures,
      ...captures.flatMap((each) => [
        `### ${plain(each.title)}, ${formatUtcTime(each.at)}`,
        ...[formatStacks(each), each.log.join('\n')].filter(Boolean).map((text) => fenced(text)),
      ]),
    ),
    ...section(
      'Specs',
      specs,
      ...specs.flatMap((each) => [`### ${plain(each.title)}`, fenced(each.yaml, 'yaml')]),
    ),
  ];
  return `${blocks.join('\n\n')}\n`;
}
