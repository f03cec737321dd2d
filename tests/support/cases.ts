// A case is a cluster at one moment and its right verdict. Each rule's test runs its cases in
// memory, and the integration tests run them all on a real API server.
import { expect, it } from 'vitest';
import { kindOf } from '@/lib/flux/kinds';
import { parseObject } from '@/lib/flux/parse';
import { judgeDump } from '@/lib/dump/judge-dump';
import type { Finding } from '@/lib/rules/finding';
import { formatTime, parseDuration } from '@/lib/text/time';
import {
  ALL_VERSIONS,
  builderFor,
  distinct,
  type Build,
  type FluxVersion,
  type Manifest,
} from './manifests';

export const NOW = Date.parse('2026-03-10T12:00:00Z');
export const MODERN: FluxVersion[] = ['2.4', '2.8'];
export const LEGACY: FluxVersion[] = ['2.2'];

export type Case = {
  name: string;
  versions?: FluxVersion[];
  /** How long the objects have existed when they are judged. */
  age?: string;
  objects(build: Build): Manifest[];
  /** Every finding, as `severity code/cause name`. */
  expected: string[];
  /** Words that the first finding has to contain. */
  says?: string[];
};

export function briefly(findings: Finding[]) {
  return findings
    .map(
      ({ severity, code, cause, object }) =>
        `${severity} ${code}${cause ? `/${cause}` : ''} ${object.name}`,
    )
    .sort();
}

export function times(amount: number, line: string) {
  return Array.from({ length: amount }, (_, index) => `${line}-${index}`);
}

export function parseAll(manifests: Manifest[]) {
  return manifests.flatMap(
    (manifest) => parseObject(kindOf(manifest.apiVersion, manifest.kind)!, manifest) ?? [],
  );
}

export function reportOn(manifests: Manifest[], at: number | null = NOW) {
  return judgeDump(parseAll(distinct(manifests)), at, []).report;
}

export function expectVerdict({ expected, says = [] }: Case, findings: Finding[]) {
  expect(briefly(findings)).toEqual(expected.toSorted());
  for (const words of says) expect(JSON.stringify(findings[0])).toContain(words);
}

export function runInMemory(cases: Case[]) {
  for (const each of cases) {
    it.each(each.versions ?? ALL_VERSIONS)(`${each.name}, on Flux %s`, (version) => {
      const manifests = each.objects(builderFor(version, () => NOW));
      for (const { metadata } of manifests)
        metadata.creationTimestamp = formatTime(NOW - parseDuration(each.age ?? '0')!);
      expectVerdict(each, reportOn(manifests).findings);
    });
  }
}
