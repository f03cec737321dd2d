// Tests `tagtrail trace` and marker reading on a real API server. A fake kubelet serves the Git artifact.
import { setTimeout as sleep } from 'node:timers/promises';
import { sortBy } from 'es-toolkit';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { TraceDocument } from '@/lib/analysis/trace/document';
import type { Report } from '@/lib/model/finding';
import { KINDS, type Kind } from '@/lib/model/kinds';
import { parseObject } from '@/lib/model/parse';
import { createConnections } from '@/lib/sources/config/connect';
import { withAbridgedDeployments } from '@/lib/sources/kube/abridged-api';
import type { KubeApi } from '@/lib/sources/kube/api';
import { formatYaml } from '@/lib/text/yaml';
import { Cluster } from '../lab/cluster';
import { stub } from '../lab/http-stub';
import { Kubelet } from '../lab/kubelet';
import { Served, tagtrail } from '../lab/tagtrail';
import { briefly } from '../support/cases';
import {
  chain,
  IMAGE,
  manifestText,
  ownedBy,
  PUSH,
  stoppedAt,
  workload,
  type Parts,
} from '../support/chain';
import { artifactOf, type Files } from '../support/files';
import { distinct } from '../support/manifests';
import { running } from '../support/pods';
import { scratch } from '../support/scratch';

let cluster: Cluster;
let kubelet: Kubelet;
let access: string[];
beforeAll(async () => {
  cluster = await Cluster.borrow('2.8');
  kubelet = await Kubelet.start(cluster.server);
  access = ['--kubeconfig', cluster.server.kubeconfig(), '--no-metrics'];
});
afterEach(() => cluster.reset());
afterAll(() => Promise.all([kubelet?.stop(), cluster?.server.stop()]));

const create = (parts: Parts) =>
  cluster.create(...chain(cluster.build, parts).filter(({ kind }) => kind !== 'Lease'));
const statesOf = ({ stages }: TraceDocument) => stages.map(({ state }) => state).join(' ');

describe('tagtrail trace', () => {
  it('follows a policy or an image, as text or JSON', async () => {
    await create(stoppedAt('running'));
    const json = async (...args: string[]) =>
      JSON.parse((await tagtrail(['trace', ...args, ...access, '-o', 'json'])).stdout);
    const byName = await json('apps/web');
    expect(byName).toMatchObject({
      total: 1,
      items: [{ cluster: 'lab', namespace: 'apps', policy: 'web', image: IMAGE, tag: '1.1.0' }],
    });
    expect(statesOf(byName.items[0])).toBe('done done done done done blocked');
    expect((await json('--image', `${IMAGE}:2.0.0`)).items[0].stages[0]).toMatchObject({
      name: 'scanned',
      state: 'unknown',
    });
    expect(await tagtrail(['trace', '--image', IMAGE, ...access])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /running +blocked +for 1h +Deployment apps\/web still has 1\.0\.0/,
      ),
    });
  });

  it("reads the same workloads and images from the API server's protobuf and tables as from its JSON", async () => {
    await create({ workload: false });
    const kinds = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'] as const;
    const [image, init] = [`${IMAGE}:1.1.0`, 'busybox:1'];
    await cluster.create(...kinds.map((kind) => workload({ kind, init })));
    const condition = {
      type: 'Progressing',
      status: 'False',
      reason: 'ProgressDeadlineExceeded',
      message: 'Zeitüberschreitung',
      lastUpdateTime: cluster.build.ago('1m'),
    };
    const edited = workload({ name: 'edited', status: { conditions: [condition] } });
    edited.metadata = {
      ...edited.metadata,
      generation: undefined,
      annotations: { 'tagtrail.dev/accept': 'a' },
    };
    await cluster.applyFromGit(edited);
    await cluster.server.request(
      'PATCH',
      '/apis/apps/v1/namespaces/apps/deployments/edited?fieldManager=kubectl-set',
      [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: `${IMAGE}:9` }],
      'application/json-patch+json',
    );
    await cluster.create(workload({ name: 'idle', spec: { replicas: 0, paused: true } }));
    // The times of writes are whole seconds, and an autoscaler's later write must not count as a change of spec.
    await sleep(1000);
    await cluster.server.request(
      'PATCH',
      '/apis/apps/v1/namespaces/apps/deployments/web/scale?fieldManager=autoscaler',
      [{ op: 'replace', path: '/spec/replicas', value: 7 }],
      'application/json-patch+json',
    );

    const { api } = createConnections({ kubeconfig: access[1], contexts: [], namespaces: [] })[0]!;
    const { signal } = new AbortController();
    const queryFor = (kind: Kind, namespace: string | null = 'apps') => ({
      resource: { apiVersion: `${KINDS[kind].group}/v1`, plural: KINDS[kind].plural },
      namespace,
    });
    const listParsed = async (from: KubeApi) =>
      sortBy(
        (await from.list(queryFor('Deployment', null), null, signal)).items.map((item) =>
          parseObject('Deployment', item)!,
        ),
        ['name'],
      );
    const whole = await listParsed(api);
    expect(whole[0]).toMatchObject({ editedImages: [{ by: 'kubectl-set' }] });
    expect(await listParsed(withAbridgedDeployments(api))).toEqual(whole);
    for (const kind of kinds)
      await expect
        .poll(() => api.cached!.outlines(queryFor(kind), '0', signal))
        .toContainEqual({
          metadata: { name: 'web', namespace: 'apps', labels: ownedBy('apps') },
          containers: [{ name: 'main', image }],
          initContainers: [{ name: 'init', image: init }],
        });
    for (const kind of ['ImageRepository', 'ImagePolicy'] as const)
      await expect
        .poll(() => api.cached!.imageRows(queryFor(kind), '0', signal))
        .toEqual([{ name: 'web', image: IMAGE }]);
  });

  it('reads a dump', async () => {
    const input = distinct(chain(cluster.build, stoppedAt('fetched')))
      .map(formatYaml)
      .join('---\n');
    expect((await tagtrail(['trace', 'apps/web', '-f', '-'], { input })).stdout).toMatch(
      /fetched +blocked/,
    );
  });

  it.each([
    [[], 'Name a policy'],
    [['apps/nothing'], 'There is no policy apps/nothing'],
    [['--image', 'nothing:1'], 'No policy follows nothing'],
    [['apps/web', '--checkout', 'config'], 'expected NAMESPACE/GITREPOSITORY=DIR'],
    [['apps/web', '--checkout', 'apps/config=nowhere'], 'The folder nowhere does not exist'],
  ])('exits 2 for %j', async (args, message) => {
    expect(await tagtrail(['trace', ...args, ...access])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe('markers', () => {
  /** Starts the pod's artifact server, and a decoy at the artifact's URL that must never get a request. */
  async function artifactServers() {
    let latest: Uint8Array;
    const [pod, named] = await Promise.all([
      stub((_, response) => response.end(latest)),
      stub((_, response) => response.end(latest)),
    ]);
    for (const server of [pod, named]) onTestFinished(server.stop);
    kubelet.pods.set('source-controller-0', { artifacts: pod.port });
    async function publish(files: Files) {
      const { bytes, digest } = await artifactOf(files);
      latest = bytes;
      const git = cluster.manifestOf({ kind: 'GitRepository', namespace: 'apps', name: 'config' });
      await cluster.writeStatus(git, { artifact: { digest, url: `${named.url}/a.tar.gz` } });
    }
    return { pod, named, publish };
  }
  const UNMARKED = { 'apps/web.yaml': manifestText('1.1.0', '') };
  const check = async (...args: string[]) =>
    JSON.parse((await tagtrail(['check', '-o', 'json', ...access, ...args])).stdout) as Report;

  it('are read from the pod once for each digest, and never from the host in the URL', async () => {
    await create({ automation: { interval: '1h' } });
    await cluster.create(
      ...running(cluster.build, 'source-controller').filter(({ kind }) => kind !== 'Lease'),
    );
    const { pod, named, publish } = await artifactServers();
    await publish(UNMARKED);
    const served = await Served.exactly(...access);
    onTestFinished(() => served.stop());
    const found = async () => briefly((await served.report()).findings, 'chain');
    await expect.poll(found).toEqual(['warning marker-problem/missing web']);

    await publish({ 'apps/web.yaml': manifestText() });
    // Wait for the finding to clear first, because it quotes the same file and line that is expected below.
    await expect.poll(found).toEqual([]);
    await expect
      .poll(() => served.html('/clusters/lab/apps/apps/web'))
      .toContain('apps/web.yaml:6');
    expect(await found()).toEqual([]);
    expect(statesOf(await served.json('/api/v1/clusters/lab/apps/apps/web'))).toBe(
      'done done done done done done',
    );
    expect(await served.json('/api/v1/apps?behind=true')).toEqual({ items: [], total: 0 });
    expect(pod.requests).toEqual(Array(2).fill(`/gitrepository/apps/config/${PUSH}.tar.gz`));
    expect(named.requests).toEqual([]);
    expect((await check()).blindSpots).toEqual([]);
  });

  it('are a blind spot with no pod to read from, until a checkout is given or they are turned off', async () => {
    await create({});
    const sources = ({ blindSpots }: Report) => blindSpots.map(({ source }) => source);
    const [blind, off, local] = await Promise.all([
      check(),
      check('--no-markers'),
      check('--checkout', `apps/config=${scratch(UNMARKED)}`),
    ]);
    expect([blind, off, local].map(sources)).toEqual([['markers'], [], []]);
    expect([blind, off, local].map(({ findings }) => briefly(findings, 'chain'))).toEqual([
      [],
      [],
      ['warning marker-problem/missing web'],
    ]);
  });
});

it('reports an old stored CRD version that an upgrade left behind', async () => {
  const path =
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/imagepolicies.image.toolkit.fluxcd.io';
  const patch = (suffix: string, operation: object) =>
    cluster.server.request('PATCH', path + suffix, [operation], 'application/json-patch+json');
  const found = async () =>
    briefly(
      JSON.parse((await tagtrail(['check', '-o', 'json', ...access])).stdout).findings,
      'chain',
    );
  expect(await found()).toEqual([]);
  const old = {
    name: 'v1beta1',
    served: false,
    storage: false,
    schema: { openAPIV3Schema: { type: 'object' } },
  };
  await patch('', { op: 'add', path: '/spec/versions/-', value: old });
  await patch('/status', { op: 'add', path: '/status/storedVersions/0', value: 'v1beta1' });
  expect(await found()).toEqual([
    'warning upgrade-risk/stored-version imagepolicies.image.toolkit.fluxcd.io',
  ]);
});
