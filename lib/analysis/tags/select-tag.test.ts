import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LONGEST_PATTERN } from './filter';
import { ranksAbove, selectTag, type TagPolicy } from './select-tag';
import { compareVersions, parseVersion } from './semver';

const semver = (range: string, pattern?: string, extract = ''): TagPolicy => ({
  order: { by: 'semver', range },
  filter: pattern === undefined ? null : { pattern, extract },
});
const NUMERICAL: TagPolicy = { order: { by: 'numerical', direction: 'asc' }, filter: null };
const outcomes = (policy: TagPolicy, tags: string[]) =>
  selectTag(policy, tags).verdicts.map(({ tag, outcome }) => `${tag} ${outcome}`);

describe('verdicts', () => {
  it('lists the best first, then the rejected', () => {
    const tags = ['latest', '1.2', '1.9.0', '2.0.0', '1.11.0-rc.1', '1.10.0', '1.0.0', '1.0.0'];
    expect(outcomes(semver('1.x', '^\\d'), tags)).toEqual([
      '1.10.0 selected',
      '1.9.0 outranked',
      '1.0.0 outranked',
      'latest filtered-out',
      '1.2 not-a-version',
      '2.0.0 out-of-range',
      '1.11.0-rc.1 prerelease-excluded',
    ]);
  });

  it.each(['2.0.0-rc.1', '1.0.0-rc.1', '3.0.0-rc.1'])(
    'reports %s as out of range, not as an excluded prerelease',
    (tag) => expect(outcomes(semver('>=1.0.0 <2.0.0'), [tag])).toEqual([`${tag} out-of-range`]),
  );

  it('selects nothing if a numerical policy has a tag that is not a number', () => {
    expect(selectTag(NUMERICAL, ['7', 'latest'])).toMatchObject({
      selected: null,
      error: 'The policy sorts tags numerically, but the value of tag latest is not a number.',
      verdicts: [{ outcome: 'outranked' }, { outcome: 'not-a-number' }],
    });
  });

  it('says that a tie is broken randomly only when the policy has a filter', () => {
    const reason = (policy: TagPolicy) =>
      selectTag(policy, ['1.0.0', 'v1.0.0']).verdicts[0]!.reason;
    expect(reason(semver('*'))).toBe(
      'This tag ranks the same as 1.0.0, so Flux breaks the tie by comparing the two tags as text.',
    );
    expect(reason(semver('*', '.'))).toContain('may pick either');
  });

  it('shows the extracted value', () => {
    expect(selectTag(semver('2.x', '^app-(.*)', '$1'), ['app-1.0.0']).verdicts).toMatchObject([
      {
        value: '1.0.0',
        reason: "The value 1.0.0 extracted from app-1.0.0 is outside the policy's range, 2.x.",
      },
    ]);
  });
});

describe('ranksAbove', () => {
  it('ignores the range, even an invalid one', () => {
    expect(ranksAbove(semver('nonsense'), '2.0.0-rc.1', '1.0.0')).toBe(true);
    expect(ranksAbove(semver('1.x'), 'v1.0.0', '1.0.0')).toBe(false);
  });

  it('returns null for tags that cannot be ranked', () => {
    expect(ranksAbove(semver('*'), 'latest', '1.0.0')).toBeNull();
    expect(ranksAbove(semver('*', '^1'), '2.0.0', '1.0.0')).toBeNull();
    expect(ranksAbove(semver('*', '('), '2.0.0', '1.0.0')).toBeNull();
    expect(ranksAbove(NUMERICAL, '1', 'NaN')).toBeNull();
  });
});

describe('limits', () => {
  it('rejects filters that are too long or too complex', () => {
    const error = (pattern: string) => selectTag(semver('*', pattern), ['1.0.0']).error;
    expect(error('a'.repeat(LONGEST_PATTERN + 1))).toContain('too long');
    expect(error('a{1000}'.repeat(30))).toContain('too complex');
  });

  it('is not held up by a pattern that backtracks', () => {
    expect(selectTag(semver('*', '^(a+)+$'), [`${'a'.repeat(127)}b`]).selected).toBeNull();
  });
});

describe('properties', () => {
  const RUNS = { seed: 5, numRuns: 1000 };
  const madeOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) });
  const digit = fc.nat(2);
  const version = fc
    .tuple(digit, digit, digit, fc.constantFrom('', '-0', '-9', '-10', '-a', '-a.1', '-a.b', '-B'))
    .map(([major, minor, patch, suffix]) => `${major}.${minor}.${patch}${suffix}`);
  const tag = fc.oneof(version, fc.nat(99).map(String), madeOf(...'01.-_vxpe'));
  const noise = fc.oneof(
    fc.string({ unit: 'binary' }),
    madeOf(...'01x*.-|, <>=~^()[]{}\\$?', '(?P<n>', '||', ' - '),
  );
  const plainOrder = fc.record({
    by: fc.constantFrom('alphabetical', 'numerical'),
    direction: fc.constantFrom('asc', 'desc'),
  });

  it('never throws, and gives either a tag or an error', () => {
    const policy = fc.record({
      order: fc.oneof(plainOrder, fc.record({ by: fc.constant('semver'), range: noise })),
      filter: fc.option(fc.record({ pattern: noise, extract: noise }), { freq: 3 }),
    });
    fc.assert(
      fc.property(policy, fc.array(fc.oneof(tag, noise)), (given, tags) => {
        const { selected, error } = selectTag(given, tags);
        expect(selected === null).toBe(error !== null);
        ranksAbove(given, tags[0] ?? '', tags[1] ?? '');
      }),
      RUNS,
    );
  });

  it('ranks no tag above an earlier one, however the tags are listed', () => {
    const order = fc.oneof(plainOrder, fc.constant(semver('>=0.0.0-0').order));
    fc.assert(
      fc.property(order, fc.array(tag), (given, tags) => {
        const policy = { order: given, filter: null };
        const { selected, verdicts } = selectTag(policy, tags);
        expect(selectTag(policy, tags.toReversed()).selected).toBe(selected);
        const ranked = verdicts.filter(({ outcome }) => /selected|outranked/.test(outcome));
        for (const [index, later] of ranked.entries())
          for (const earlier of ranked.slice(0, index))
            expect(ranksAbove(policy, later.tag, earlier.tag)).toBe(false);
      }),
      RUNS,
    );
  });

  it('orders versions totally', () => {
    const parsed = version.map((text) => parseVersion(text)!);
    fc.assert(
      fc.property(parsed, parsed, parsed, (a, b, c) => {
        expect(compareVersions(a, b) + compareVersions(b, a)).toBe(0);
        if (compareVersions(a, b) <= 0 && compareVersions(b, c) <= 0)
          expect(compareVersions(a, c)).toBeLessThanOrEqual(0);
      }),
      RUNS,
    );
  });
});
