import { CURRENT, type Case } from '../support/cases';
import type { Build, Manifest } from '../support/manifests';
import { podOf, running, type PodOptions } from '../support/pods';

const HELM = 'helm-controller';

function pod(
  name: string,
  options: PodOptions,
  cause: string | null,
  says?: string[],
  more?: (b: Build, manifests: Manifest[]) => Manifest,
): Case {
  return {
    name,
    versions: CURRENT,
    objects(b) {
      const manifests = running(b, HELM, { pod: options });
      return more ? [...manifests, more(b, manifests)] : manifests;
    },
    expected: cause ? [`warning controller-restarting/${cause} ${HELM}`] : [],
    says,
  };
}

const ended = (reason: string, exitCode: number, ago: string, startedAgo?: string) => ({
  reason,
  exitCode,
  ago,
  startedAgo,
});
const PROBE =
  'Liveness probe failed: Get "http://127.0.0.1:9440/healthz": context deadline exceeded';

export const controllerRestartingCases: Case[] = [
  pod('one kill for memory', { restarts: 1, ended: ended('OOMKilled', 137, '5m') }, 'oom-killed', [
    'restarted once',
    'memory 1 GiB',
  ]),
  pod(
    'one kill for memory last week is quiet',
    { restarts: 1, ended: ended('OOMKilled', 137, '7d') },
    null,
  ),
  pod(
    'a kill every six hours is still reported five hours after the last kill',
    { restarts: 9, ended: ended('OOMKilled', 137, '5h', '11h') },
    'oom-killed',
  ),
  pod(
    'a loop that stopped two days ago is quiet',
    { restarts: 40, ended: ended('Error', 1, '2d', '2d5m') },
    null,
  ),
  pod(
    'a lost Lease now and then is quiet',
    { restarts: 4, ended: ended('Error', 1, '5m', '20d') },
    null,
  ),
  pod(
    'a node that is stopped each night is quiet',
    { restarts: 9, ended: ended('Unknown', 255, '1h', '23h') },
    null,
  ),
  pod(
    'a probe that failed hours after a crash is not reported as its cause',
    { restarts: 6, ended: ended('Error', 2, '5h', '10h') },
    'crash',
    [],
    (b, manifests) => b.event(manifests[2]!, 'Warning', PROBE, '1m'),
  ),
  ...['vpc-resource-controller', 'data-source-controller'].map((name): Case => ({
    name: `${name} is ignored, because it is not part of Flux`,
    versions: CURRENT,
    objects: (b) =>
      JSON.parse(
        JSON.stringify(
          running(b, name, { pod: { restarts: 1, ended: ended('OOMKilled', 137, '5m') } }),
        ).replaceAll('fluxcd', 'other'),
      ),
    expected: [],
  })),
  pod('one crash is quiet', { restarts: 1, ended: ended('Error', 1, '5m') }, null),
  pod(
    'a crash loop',
    { restarts: 2, waiting: 'CrashLoopBackOff', ended: ended('Error', 2, '1m') },
    'crash',
    ['--previous'],
  ),
  pod(
    'failed liveness probes',
    { restarts: 6, ended: ended('Error', 1, '3m') },
    'liveness',
    ['because it failed its liveness probe', 'context deadline exceeded'],
    (b, manifests) => b.event(manifests[2]!, 'Warning', PROBE, '4m'),
  ),
  pod(
    'a failed readiness probe is not reported as the cause of a crash',
    { restarts: 6, ended: ended('Error', 1, '3m') },
    'crash',
    [],
    (b, manifests) =>
      b.event(manifests[2]!, 'Warning', PROBE.replace('Liveness', 'Readiness'), '4m'),
  ),
  pod(
    'a clean exit with no Events left is reported as a likely liveness failure',
    { restarts: 6, ended: ended('Completed', 0, '3m') },
    'liveness',
    ['most likely'],
  ),
  pod('an eviction', {}, 'evicted', ['low on resource'], (b, [deployment]) =>
    podOf(b, deployment!, { name: `${HELM}-1`, evicted: '10m' }),
  ),
  pod('a pod evicted last week is quiet', {}, null, [], (b, [deployment]) =>
    podOf(b, deployment!, { name: `${HELM}-1`, evicted: '7d' }),
  ),
  {
    name: "a shard's restarts are not blamed on the main controller",
    versions: CURRENT,
    objects: (b) => [
      ...running(b, HELM),
      ...running(b, HELM, {
        name: `${HELM}-shard1`,
        leaseName: 'other',
        args: ['--watch-label-selector=shard=1'],
        pod: { restarts: 1, ended: ended('OOMKilled', 137, '5m') },
      }),
    ],
    expected: [`warning controller-restarting/oom-killed ${HELM}-shard1`],
  },
];
