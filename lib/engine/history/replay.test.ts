// Replays changes that were recorded from real Flux controllers. See tests/fixtures/recordings.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { SECOND } from '@/lib/text/time';
import type { Manifest } from '@/tests/support/manifests';
import { Watched } from '@/tests/support/watched';

type Line = { at: string; type: string; note?: string; object: Manifest };

function replay(version: string, afterEach: (lab: Watched, line: Line) => void = () => undefined) {
  const file = readFileSync(`tests/fixtures/recordings/flux-${version}-hang.jsonl`, 'utf8');
  const lines: Line[] = file
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const lab = new Watched('2.8', () => [], Date.parse(lines[0]!.at));
  lab.renewsLeases = false;
  for (const line of lines) {
    // This recording was made without image-reflector-controller, so its ImageRepository has no status.
    if (version === '2.2' && line.object?.kind === 'ImageRepository') continue;
    lab.passUntil(Date.parse(line.at));
    if (line.type !== 'NOTE') lab.put(line.object);
    afterEach(lab, line);
  }
  return lab;
}

const aboutWeb = (findings: Iterable<string>) =>
  [...findings].filter((line) => line.endsWith(' web'));

describe.each([
  {
    version: '2.9',
    story: [
      'run',
      'tag',
      'push',
      'run×3',
      'tag',
      'push',
      'run×3',
      'spec-change',
      'spec-change',
      'run×2',
      'stall',
      'failure',
      'recovery',
      'run×3',
    ],
  },
  {
    version: '2.2',
    story: [
      'tag',
      'push',
      'run×4',
      'tag',
      'push',
      'run×4',
      'spec-change',
      'spec-change',
      'run×2',
      'stall',
      'failure',
      'recovery',
      'run×3',
    ],
  },
])('Flux $version', ({ version, story }) => {
  it('is reported stalled 80 s after its last run, while Ready, and at no other time', () => {
    const notes: Record<string, string[]> = {};
    let [lastRunEnd, stalledAfter] = [0, 0];
    const lab = replay(version, ({ findings, now }, { note, object }) => {
      if (note) notes[note] = aboutWeb(findings);
      if (object?.kind === 'ImageUpdateAutomation' && !notes.hang) lastRunEnd = now;
      if (findings.join().includes('stalled')) stalledAfter ||= now - lastRunEnd;
    });
    const stalled = ['critical automation-stalled/hung-run web'];
    expect(notes).toMatchObject({
      hang: [],
      'reconcile while hung': stalled,
      release: stalled,
      end: [],
    });
    expect(stalledAfter).toBeGreaterThan(80 * SECOND);
    expect(stalledAfter).toBeLessThan(102 * SECOND);
    expect(aboutWeb(lab.everShown)).toEqual([
      'info suspended web',
      ...stalled,
      'info automation-failing/git-network web',
    ]);
  });

  it('has each run, push, stall, failure and recovery on its timeline once', () => {
    const lab = replay(version);
    expect(lab.story()).toEqual(story);
    const push = lab.entries().findLast(({ type }) => type === 'push')!;
    expect(push.detail).toMatchObject({
      commit: expect.stringMatching(/^[0-9a-f]{40}$/),
      branch: 'main',
      message: 'Update images',
    });
    expect(lab.entries().find(({ type }) => type === 'recovery')!.summary).toBe(
      'Recovered after stalling for 2m',
    );
  });

  it.each(['relist', 'start'] as const)(
    'records the same timeline with a %s after every change',
    (interruption) => {
      const tally = (lab: Watched) => {
        const totals: Record<string, number> = {};
        for (const { type, count } of lab.entries())
          if (type !== 'gap') totals[type] = (totals[type] ?? 0) + count;
        return totals;
      };
      expect(tally(replay(version, (lab) => lab[interruption]()))).toEqual(tally(replay(version)));
    },
  );
});
