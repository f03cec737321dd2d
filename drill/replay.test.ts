// Replays what the real controllers did in each case of the drill, and requires the same diagnosis.
import { join } from 'node:path';
import { uniqBy } from 'es-toolkit';
import { expect, onTestFinished, test } from 'vitest';
import type { Report } from '@/lib/model/finding';
import { hasEdits } from '@/lib/sources/editing/fix-requests';
import { stub } from '@/tests/lab/http-stub';
import { runCommand } from '@/tests/support/command';
import type { Manifest } from '@/tests/support/manifests';
import { scratch } from '@/tests/support/scratch';
import { CASES, type Case } from './cases';
import { EXPECTED_FIXES } from './fixes';
import { loadRecording, type Recording } from './recording';
import { findMistakes, findRootWarnings } from './verdict';

/** Moves a recording's images to a registry on this machine that has the recorded tags. */
async function withRegistry(recording: Recording): Promise<Recording> {
  const { host, tags } = recording.registry!;
  const server = await stub((_, response) => response.end(JSON.stringify({ tags })));
  onTestFinished(server.stop);
  return JSON.parse(JSON.stringify(recording).replaceAll(host, `127.0.0.1:${server.port}`));
}

/** Checks recordings as one cluster, at the time of the first. */
async function check(recordings: Recording[], ...flags: string[]) {
  const objects = uniqBy(
    recordings.flatMap((each) => each.objects as Manifest[]),
    ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`,
  );
  const folder = scratch({ 'dump.json': JSON.stringify(objects) });
  const checkouts = recordings.flatMap(({ sources, files }) => {
    const checkout = scratch(files);
    return sources.flatMap((each) => ['--checkout', `${each}=${checkout}`]);
  });
  const args = ['-f', join(folder, 'dump.json'), '--at', recordings[0]!.at, '--no-metrics'];
  const { stdout, stderr } = await runCommand([
    'check',
    ...args,
    '-o',
    'json',
    ...checkouts,
    ...flags,
  ]);
  expect(stdout, stderr).not.toBe('');
  return (JSON.parse(stdout) as Report).findings;
}

async function replay({ name, fault }: Case) {
  if (!fault?.needsRegistry) return check([loadRecording(name)]);
  const recording = await withRegistry(loadRecording(name));
  return check([recording], '--registry', recording.registry!.host);
}

/** Gives a recording its own names, and moves it in time, so that it can share a cluster with others. */
function relocate(recording: Recording, id: string, at: string): Recording {
  const shift = Date.parse(at) - Date.parse(recording.at);
  return JSON.parse(
    JSON.stringify(recording)
      .replaceAll(/case\d+/g, id)
      .replaceAll(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) =>
        new Date(Date.parse(time) + shift).toISOString(),
      ),
  );
}

const REPLAYED = CASES.filter(
  ({ fault, questions }) => !fault?.needsHistory && !fault?.isRepairTest && !questions,
);

test('no fault changes the diagnosis of another fleet on the same cluster', async () => {
  const cases = REPLAYED.filter(({ fault }) => !fault?.needsRegistry);
  const { at } = loadRecording(cases[0]!.name);
  const findings = await check(
    cases.map(({ name }, index) => relocate(loadRecording(name), `case${index}`, at)),
  );
  const mistakes = cases.flatMap(({ name, expected }, index) => {
    const own = findings.filter(({ object }) => object.namespace?.startsWith(`case${index}-`));
    return findMistakes(own, expected).map((mistake) => `${name}: ${mistake}`);
  });
  expect(mistakes).toEqual([]);
});

for (const drillCase of REPLAYED)
  test(drillCase.name, async () => {
    const { fault, expected } = drillCase;
    const findings = await replay(drillCase);
    expect(findMistakes(findings, expected)).toEqual([]);
    const [root] = findRootWarnings(findings);
    const isOffered = root !== undefined && hasEdits(root);
    const { repair = 'by-hand', isPartlyAutomatic = false } =
      EXPECTED_FIXES[fault?.name ?? ''] ?? {};
    expect(isOffered && !root.fix.caution).toBe(repair === 'by-itself' || isPartlyAutomatic);
    if (repair === 'when-named') expect(isOffered).toBe(true);
  });
