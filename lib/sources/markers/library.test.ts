import { afterEach, expect, it, vi } from 'vitest';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { KubeError } from '@/lib/sources/kube/api';
import { NOW, parseAll } from '@/tests/support/cases';
import { manifestText } from '@/tests/support/chain';
import { artifactOf } from '@/tests/support/files';
import { builderFor } from '@/tests/support/manifests';
import { running } from '@/tests/support/pods';
import { MarkerLibrary } from './library';

const b = builderFor('2.8', () => NOW);
const artifacts = await Promise.all(
  [0, 1, 2, 3, 4].map((patch) => artifactOf({ 'apps/web.yaml': manifestText(`1.0.${patch}`) })),
);

/** Creates an automation and a GitRepository for each number. Equal numbers share the same artifact. */
function snapshotWith(numbers: number[], status: object = {}) {
  const objects = numbers.flatMap((number, index) => [
    b.automation(`a${index}`, { spec: { sourceRef: { name: `s${index}` } } }),
    b.git(`s${index}`, {
      status: {
        artifact: {
          revision: 'main@sha1:abc',
          path: `gitrepository/${number}.tar.gz`,
          digest: artifacts[number]!.digest,
          ...status,
        },
      },
    }),
  ]);
  return buildDumpSnapshot(
    parseAll([...objects, b.git('unused'), ...running(b, 'source-controller')]),
    NOW,
  );
}

function server() {
  const seen = { paths: [] as string[], open: 0, mostOpen: 0, isDown: false };
  const library = new MarkerLibrary(
    {
      async *podArtifact(_pod, { path }) {
        seen.paths.push(path);
        if (seen.isDown) throw new Error('No answer.');
        seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
        await new Promise(setImmediate);
        seen.open--;
        yield artifacts[Number(/\d/.exec(path)![0])]!.bytes;
      },
    },
    {},
  );
  const follow = async (...given: Parameters<typeof snapshotWith>) => {
    library.setJobs(library.planJobs(snapshotWith(...given)));
    while (library.isReading) await new Promise(setImmediate);
    return library.current.get('apps/s0')!;
  };
  return { seen, library, follow };
}

afterEach(() => vi.useRealTimers());

it('reads each digest once, two at a time, and only for automations', async () => {
  const { seen, library, follow } = server();
  await follow([0, 1, 2, 3, 0, 0]);
  await follow([0, 1, 2, 3, 0, 0]);
  expect([seen.paths.length, seen.mostOpen, library.current.size]).toEqual([4, 2, 6]);
  expect((await follow([4])).index?.markers[0]?.value).toContain('1.0.4');
  expect(library.current.size).toBe(1);
});

it('does not read a digest again because the cluster changed during its download', async () => {
  const { seen, library, follow } = server();
  library.setJobs(library.planJobs(snapshotWith([0, 1, 2])));
  await follow([0, 1, 2]);
  expect(seen.paths).toEqual([0, 1, 2].map((number) => `/gitrepository/${number}.tar.gz`));
});

it('keeps the last index through a failure, and tries again later', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { seen, follow } = server();
  const { index } = await follow([0]);
  seen.isDown = true;
  expect(await follow([1])).toEqual({ from: 'artifact', digest: null, index, error: 'No answer.' });
  seen.isDown = false;
  expect((await follow([1])).error).toBe('No answer.');
  vi.advanceTimersByTime(31_000);
  expect(await follow([1])).toMatchObject({ digest: artifacts[1]!.digest, error: null });
});

it('refuses an artifact that does not match its digest', async () => {
  expect(await server().follow([0], { digest: artifacts[1]!.digest })).toMatchObject({
    index: null,
    error: expect.stringContaining('digest'),
  });
});

it.each(['gitrepository/../../0.tar.gz', '//other.example/0.tar.gz?a', 'a/0 HTTP/1.1'])(
  'does not ask for the path %s',
  async (path) => {
    const { seen, follow } = server();
    expect((await follow([0], { path })).error).toContain('path');
    expect(seen.paths).toEqual([]);
  },
);

it('tries a source-controller that is unreachable only once, however many artifacts it has', async () => {
  const podArtifact = vi.fn(() => {
    throw new KubeError(
      'unreachable',
      'Cannot read from pod source-controller-0: connection refused.',
    );
  });
  const lazily = async function* () {
    yield* podArtifact() as never;
  };
  const markers = await new MarkerLibrary({ podArtifact: lazily }, {}).readOnce(
    snapshotWith([0, 1, 2, 3]),
  );
  expect([...markers.values()].map(({ error }) => error)).toEqual(
    Array(4).fill(expect.stringContaining('connection refused')),
  );
  expect(podArtifact).toHaveBeenCalledOnce();
});
