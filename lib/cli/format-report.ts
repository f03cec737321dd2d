// Formats the text output of `check` and `lint`: problems in full, information briefly, and the rest as counts.
import { styleText } from 'node:util';
import { partition, sum } from 'es-toolkit';
import type { BlindSpot, Finding, Report, Severity } from '@/lib/model/finding';
import { groupBy } from '@/lib/model/group-by';
import { groupByFault } from '@/lib/rules/roots/fold';
import { count, listOf } from '@/lib/text/words';
import type { ReportOptions } from './check-command';
import { isFailingFinding } from './exit-code';
import {
  formatFinding,
  formatFindingBriefly,
  isPeerOf,
  printable,
  type Paint,
} from './format-finding';

export type TipKinds = Record<'isTip' | 'isAdvice', (finding: Finding) => boolean>;

type Display = TipKinds & {
  useColour: boolean;
  /** True for `lint`, whose report is about files and so has no time or cluster name. */
  isOfFiles?: boolean;
};

const TIME_SOURCES: Record<Report['atSource'], string> = {
  clock: 'the current time',
  flag: 'as given by --at',
  'newest-observation': 'the newest timestamp in the dump',
};

const TOTAL_NOUNS: Record<Severity | 'accepted', string> = {
  critical: 'critical problem',
  warning: 'warning',
  info: 'informational finding',
  accepted: 'accepted finding',
};

function hasSeveralClusters({ findings, blindSpots, omittedTips = {} }: Report): boolean {
  const clusters = [...findings.map(({ object }) => object), ...blindSpots].map(
    ({ cluster }) => cluster,
  );
  return new Set([...clusters, ...Object.keys(omittedTips)]).size > 1;
}

function formatOthers(noun: string, others: Finding[]): string {
  if (others.length === 0) return '';
  const names = others.map(({ object }) => `${object.namespace}/${object.name}`);
  return `\n  The same ${noun} applies to ${printable(listOf(names, 5))}. Use -o json for the details of each.`;
}

/** Every automation on a shared branch has the same informational finding, so it is printed once for each cluster. */
function groupKeyOf({ id, cause, title, object, accepted }: Finding): string {
  return cause === 'same-branch' && !accepted ? `${object.cluster} ${title}` : id;
}

/** The same advice can apply to thousands of objects, so it is printed once with a list of the other objects. */
function formatTips(
  tips: Finding[],
  isAdvice: TipKinds['isAdvice'],
  showCluster: boolean,
  paint: Paint,
): string[] {
  const groups = groupBy(tips, (tip) => (isAdvice(tip) ? tip.title : tip.id));
  return [...groups.values()].flatMap(([first, ...others]) =>
    first ? formatFinding(first, showCluster, paint) + formatOthers('tip', others) : [],
  );
}

function formatBlindSpots(spots: BlindSpot[], showCluster: boolean, paint: Paint): string {
  if (spots.length === 0) return '';
  const lines = spots.map(
    ({ cluster, message }) => `  - ${printable(showCluster ? `${cluster}: ${message}` : message)}`,
  );
  return [paint('bold', 'Blind spots (what could not be checked)'), ...lines].join('\n');
}

function describeHidden(tips: number, blindSpots: number): string[] {
  const lines: string[] = [];
  if (tips > 0)
    lines.push(`${count(tips, 'tip')} for improving the setup. Run again with --tips for details.`);
  if (blindSpots > 0)
    lines.push(
      `${count(blindSpots, 'blind spot')} (what could not be checked). Run again with --blind-spots for details.`,
    );
  return lines;
}

/** Counts the roots by severity. Tips that have a summary line of their own are not among `findings`. */
function formatTotals(findings: Finding[], report: Report, isOfFiles: boolean): string {
  const { blindSpots, at, atSource } = report;
  const byLabel = groupBy(findings, ({ accepted, severity }): string =>
    accepted ? 'accepted' : severity,
  );
  const totals = Object.entries(TOTAL_NOUNS).flatMap(([label, noun]) => {
    const amount = byLabel.get(label)?.length;
    return amount ? [count(amount, noun)] : [];
  });
  const peers = groupByFault(report.findings).flatMap(([root, ...others]) =>
    others.filter((each) => isPeerOf(root, each)),
  ).length;
  const symptoms = report.findings.filter(({ causedBy }) => causedBy).length - peers;
  const folded =
    symptoms > 0
      ? `, which ${findings.length > 1 ? 'cause' : 'causes'} ${count(symptoms, 'other finding')}`
      : '';
  const nothingFound =
    blindSpots.length > 0 ? 'No problems found in what could be checked' : 'No problems found';
  const isIncomplete = blindSpots.some(({ checkFailed }) => checkFailed);
  return [
    ...(isIncomplete ? ['The check could not be completed.'] : []),
    totals.length > 0 ? `Found ${listOf(totals, totals.length)}${folded}.` : `${nothingFound}.`,
    ...(peers > 0
      ? [`${count(peers, 'other finding')} ${peers > 1 ? 'repeat' : 'repeats'} a problem above.`]
      : []),
    ...(isOfFiles ? [] : [`Checked as of ${at}, ${TIME_SOURCES[atSource]}.`]),
  ].join(' ');
}

/** Any problem or blind spot that decides the exit code is printed in full, whatever the other flags say. */
export function formatReport(
  report: Report,
  options: ReportOptions,
  { useColour, isOfFiles = false, isTip, isAdvice }: Display,
): string {
  const paint: Paint = (style, text) => (useColour ? styleText(style, text) : text);
  const showCluster = !isOfFiles && hasSeveralClusters(report);

  const symptomsOf = new Map(
    groupByFault(report.findings).map(([root, ...symptoms]) => [root, symptoms]),
  );
  const [problems, others] = partition(
    report.findings.filter((finding) => symptomsOf.has(finding)),
    (finding) =>
      isFailingFinding(finding, options) || (finding.severity !== 'info' && !finding.accepted),
  );
  const [tips, information] = partition(others, isTip);
  const shownTips = options.tips ? tips : [];
  const hiddenTips = tips.length - shownTips.length + sum(Object.values(report.omittedTips ?? {}));
  const [shownSpots, hiddenSpots] = partition(
    report.blindSpots,
    ({ checkFailed }) => options.blindSpots || options.failOnBlindSpot || checkFailed === true,
  );

  const sections = [
    ...problems.map((finding) =>
      formatFinding(finding, showCluster, paint, symptomsOf.get(finding)),
    ),
    [...groupBy(information, groupKeyOf).values()]
      .flatMap(([first, ...alike]) =>
        first
          ? formatFindingBriefly(first, showCluster, paint, symptomsOf.get(first)) +
            formatOthers('finding', alike)
          : [],
      )
      .join('\n'),
    ...formatTips(shownTips, isAdvice, showCluster, paint),
    formatBlindSpots(shownSpots, showCluster, paint),
    [
      ...describeHidden(hiddenTips, hiddenSpots.length),
      formatTotals([...problems, ...information, ...shownTips], report, isOfFiles),
    ].join('\n'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
