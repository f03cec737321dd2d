// A case describes a cluster at one moment, and the findings that are expected for it. Each rule's unit test
// runs its cases in memory, and the integration tests run them on a real API server.
import { expect, it } from 'vitest';
import type { Markers } from '@/lib/analysis/markers/marker';
import type { Metrics } from '@/lib/analysis/series/series';
import type { Finding, FindingHead, Report } from '@/lib/model/finding';
import { kindOf } from '@/lib/model/kinds';
import { parseObject } from '@/lib/model/parse';
import type { RichBlindSpot } from '@/lib/model/rich-finding';
import { evaluate, buildCheckReport } from '@/lib/rules/evaluate';
import { traitsOf } from '@/lib/rules/registry';
import {
  buildDatedDump,
  withDumpTimeBlindSpot,
  type DatedDump,
} from '@/lib/sources/dump/evaluate-dump';
import { readMetricsOnce } from '@/lib/sources/metrics/read-once';
import { plain } from '@/lib/text/spans';
import { formatTime, parseDuration } from '@/lib/text/time';
import { markersOf, type Files } from './files';
import {
  ALL_VERSIONS,
  builderFor,
  distinct,
  type Build,
  type FluxVersion,
  type Manifest,
} from './manifests';
import { samplesOf, sourceOf, type Signal } from './signals';

export const NOW = Date.parse('2026-03-10T12:00:00Z');
export const MODERN: FluxVersion[] = ['2.4', '2.8'];
export const CURRENT: FluxVersion[] = ['2.8'];
export const LEGACY: FluxVersion[] = ['2.2'];

export type Case = {
  name: string;
  versions?: FluxVersion[];
  /** How long the objects have existed when they are evaluated. */
  age?: string;
  objects(build: Build): Manifest[];
  /** The category of findings that the case checks. The default is faults. */
  topic?: Topic;
  /** Every expected finding in that category, written as `severity code/cause name`. */
  expected: string[];
  /** The history of the controllers' metrics. */
  signals?: Signal[];
  /** The files in the GitRepository apps/config. */
  files?: Files;

  /** Text that must appear in the reported blind spots. */
  blindTo?: string;
  /** Whether the metrics must be reported as a blind spot. */
  isBlind?: boolean;
  /** Phrases that must appear in the findings. */
  says?: string[];
};

export type Topic = 'faults' | 'advice' | 'receivers' | 'chain';

const CHAIN_CODES = [
  'update-not-deployed',
  'marker-problem',
  'policy-orphaned',
  'policy-suspect',
  'tag-unstable',
  'owner-failing',
  'competing-writers',
  'scan-truncated',
  'upgrade-risk',
  'held-too-long',
  'freeze-broken',
  'failed-release-held',
];

export function topicOf(finding: Pick<Finding, 'code' | 'cause'>): Topic {
  return traitsOf(finding).page ?? (CHAIN_CODES.includes(finding.code) ? 'chain' : 'faults');
}

export function briefly(findings: FindingHead[], topic: Topic = 'faults') {
  return findings
    .filter((finding) => topicOf(finding) === topic)
    .map(
      ({ severity, code, cause, object }) =>
        `${severity} ${code}${cause ? `/${cause}` : ''} ${object.name}`,
    )
    .sort();
}

export function about(topic: Topic, cases: Case[]) {
  return cases.map((each) => ({ ...each, topic }));
}

export function times(amount: number, line: string) {
  return Array.from({ length: amount }, (_, index) => `${line}-${index}`);
}

export function parseAll(manifests: Manifest[]) {
  return manifests.flatMap(
    (manifest) => parseObject(kindOf(manifest.apiVersion, manifest.kind)!, manifest) ?? [],
  );
}

/**
 * Fails if any rule threw an error. Such a rule reports no findings, which could be mistaken for a healthy
 * result.
 */
export function expectEveryCheckRan<Checked extends { blindSpots: RichBlindSpot[] }>(
  report: Checked,
) {
  const failed = report.blindSpots.find(({ checkFailed }) => checkFailed);
  if (failed) expect.fail(plain(failed.message));
  return report;
}

/** Builds the report for a dump whose metrics and markers are already loaded. */
export function evaluateDump(dump: DatedDump, metrics?: Metrics, markers?: Markers): Report {
  const { snapshot, atSource } = dump;
  const evaluation = evaluate({ snapshot, memory: null, metrics, markers });
  return buildCheckReport(snapshot.now, atSource, [withDumpTimeBlindSpot(dump, evaluation)]);
}

export function reportOn(manifests: Manifest[], at: number | null = NOW, markers?: Markers) {
  return expectEveryCheckRan(
    evaluateDump(buildDatedDump(parseAll(distinct(manifests)), at, []), undefined, markers),
  );
}

export async function reportWith(manifests: Manifest[], signals: Signal[], now = NOW) {
  const dump = buildDatedDump(parseAll(distinct(manifests)), now, []);
  const source = sourceOf(signals.flatMap((signal) => samplesOf(signal, now)));
  return expectEveryCheckRan(evaluateDump(dump, await readMetricsOnce(source, dump.snapshot)));
}

export function expectVerdict(
  { expected, topic, says = [], isBlind = false, blindTo = '' }: Case,
  { findings, blindSpots }: Report,
) {
  expectEveryCheckRan({ blindSpots });
  expect(briefly(findings, topic)).toEqual(expected.toSorted());
  expect(JSON.stringify(blindSpots)).toContain(blindTo);
  for (const words of says) expect(JSON.stringify(findings)).toContain(words);
  expect(blindSpots.some(({ source }) => source === 'metrics')).toBe(isBlind);
}

/**
 * Metrics are read in steps of up to ten minutes. Cases run at each of these offsets into a step, because the
 * result must not depend on the offset.
 */
const INTO_THE_STEP = ['0', '1s', '2m42s', '5m', '9m59s'];

export function runInMemory(cases: Case[]) {
  for (const each of cases) {
    it.each(each.versions ?? ALL_VERSIONS)(`${each.name}, on Flux %s`, async (version) => {
      for (const offset of each.signals ? INTO_THE_STEP : ['0']) {
        const now = NOW + parseDuration(offset)!;
        const manifests = each.objects(builderFor(version, () => now));
        for (const { metadata } of manifests)
          metadata.creationTimestamp = formatTime(now - parseDuration(each.age ?? '0')!);
        expectVerdict(
          each,
          each.signals
            ? await reportWith(manifests, each.signals, now)
            : reportOn(manifests, NOW, each.files && (await markersOf(each.files))),
        );
      }
    });
  }
}
