// Replays events recorded from real Flux controllers. The recordings are in tests/fixtures/recordings.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Watched } from '@/tests/support/watched';
import { traceOf } from './trace';

it('follows real tags stage by stage, and warns only about the stuck rollout', () => {
  const text = readFileSync('tests/fixtures/recordings/flux-2.9-chain.jsonl', 'utf8');
  const lines = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const lab = new Watched(
    '2.8',
    (b) => b.flux().filter(({ kind }) => kind !== 'GitRepository'),
    Date.parse(lines[0].at),
  );
  const stops = new Map<string, string[]>();
  for (const { at, object } of lines) {
    lab.passUntil(Date.parse(at));
    if (object) lab.put(object);
    for (const policy of lab.current.snapshot.objects.ImagePolicy.values()) {
      const { tag, stop } = traceOf(lab.current, policy);
      const [key, place] = [
        `${policy.name} ${tag}`,
        stop ? `${stop.name}${stop.state === 'blocked' ? '!' : ''}` : 'arrived',
      ];
      if (stops.get(key)?.at(-1) !== place) stops.set(key, [...(stops.get(key) ?? []), place]);
    }
  }
  const way = ['selected', 'committed', 'fetched', 'applied', 'running'];
  for (const key of ['web 1.1.0', 'db 1.1.0', 'agent 1.1.0'])
    expect(stops.get(key)?.slice(0, 6)).toEqual([...way, 'arrived']);
  expect(stops.get('web 1.2.0')).toEqual([...way, 'running!']);
  expect(stops.get('agent 1.2.0')).toEqual(way.slice(0, 4));
  expect([...lab.everShownOnChain]).toEqual(['warning update-not-deployed/rollout-stuck web']);
});
