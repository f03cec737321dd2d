import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { idOf } from '@/lib/model/objects';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { NOW, parseAll, type Case } from '@/tests/support/cases';
import { ALL_VERSIONS, builderFor, distinct, type Manifest } from '@/tests/support/manifests';
import { evaluate } from './evaluate';
import { RULES } from './registry';

// Every rule needs a file, an entry in the registry, a section in the manual and test cases. These tests fail
// if any of those is missing.

const NOT_RULES = ['blind-spots', 'evaluate', 'impact', 'registry', 'rule'];

const CASES = Object.values(
  import.meta.glob<Record<string, Case[]>>('../../tests/cases/*.ts', { eager: true }),
)
  .flatMap((exported) => Object.entries(exported))
  .flatMap(([name, cases]) => (name.endsWith('Cases') ? cases : []));

it('lists the rule of every file', () => {
  const files = readdirSync('lib/rules').flatMap((file) => /^([\w-]+)\.ts$/.exec(file)?.[1] ?? []);
  expect(RULES.map(({ code }) => code).sort()).toEqual(
    files.filter((name) => !NOT_RULES.includes(name)).sort(),
  );
});

describe.each(RULES)('$code', ({ code, causes, page }) => {
  it('has a section in the manual, which names each of its causes', () => {
    const section = readFileSync('docs/findings.md', 'utf8')
      .split(/^## /m)
      .find((each) => each.startsWith(`${code}\n`));
    expect(section).toBeDefined();
    const text = page === 'receivers' ? readFileSync('docs/receivers.md', 'utf8') : section!;
    expect(causes.filter((cause) => !text.includes(`\`${cause}\``))).toEqual([]);
  });

  it('has a test', () => {
    const hasCase = CASES.some(({ expected }) =>
      expected.some((line) => line.split(/[ /]/)[1] === code),
    );
    expect(hasCase || existsSync(`lib/rules/${code}.test.ts`)).toBe(true);
  });
});

it('raises no false alarm on manifests from Git with the rules that say they can judge them', () => {
  const rules = RULES.filter(({ evaluatesManifests }) => evaluatesManifests);
  const troubledIn = (manifests: Manifest[], rulesToRun = RULES) =>
    evaluate(
      { snapshot: buildDumpSnapshot(parseAll(distinct(manifests)), NOW), memory: null },
      rulesToRun,
    )
      .findings.filter(({ severity }) => severity !== 'info')
      .map(({ object }) => idOf(object));

  const found = CASES.flatMap(({ name, objects, versions = ALL_VERSIONS }) => {
    const manifests = objects(builderFor(versions.at(-1)!, () => NOW));
    const bare = troubledIn(
      manifests.map((manifest) => ({ ...manifest, status: undefined })),
      rules,
    );
    expect(troubledIn(manifests), name).toEqual(expect.arrayContaining(bare));
    return bare;
  });
  expect(found).not.toEqual([]);
});
