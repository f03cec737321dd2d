// Runs the built program as a kubelet would run the chart's Deployment, with the same arguments, environment
// variables, files and service account. Only the address and the root folder differ.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch } from '../support/scratch';
import { TOKENS, type ApiServer } from './api-server';
import { tokenOf } from './helm';
import { freePort, launch, until } from './processes';
import { callAction } from './server-actions';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

type Named = { name: string };
type Probe = { httpGet: { path: string } };
export type PodSpec = {
  serviceAccountName: string;
  volumes: (Named & { projected?: { sources: { configMap?: Named; secret?: Named }[] } })[];
  containers: [
    {
      image: string;
      args: string[];
      env?: (Named & { value?: string; valueFrom?: { secretKeyRef: Named & { key: string } } })[];
      volumeMounts: (Named & { mountPath: string })[];
      livenessProbe: Probe;
      readinessProbe: Probe;
    },
  ];
};

async function dataOf(server: ApiServer, namespace: string, plural: string, { name }: Named) {
  const path = `/api/v1/namespaces/${namespace}/${plural}/${name}`;
  const { data } = await server.request<{ data: Record<string, string> }>('GET', path);
  const decode = (value: string) => Buffer.from(value, plural === 'secrets' ? 'base64' : 'utf8');
  return new Map(Object.entries(data).map(([key, value]) => [key, String(decode(value))]));
}

async function mountFiles(server: ApiServer, namespace: string, spec: PodSpec, root: string) {
  const write = (file: string, content: string) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  };
  write(`${ACCOUNT}/token`, await tokenOf(server, spec.serviceAccountName, namespace));
  write(`${ACCOUNT}/ca.crt`, readFileSync(server.caFile, 'utf8'));
  for (const { name, mountPath } of spec.containers[0].volumeMounts) {
    const { projected } = spec.volumes.find((volume) => volume.name === name)!;
    for (const { configMap, secret } of projected?.sources ?? []) {
      const plural = secret ? 'secrets' : 'configmaps';
      const data = await dataOf(server, namespace, plural, secret ?? configMap!);
      for (const [key, content] of data) write(join(mountPath, key), content);
    }
  }
}

export async function runPod(server: ApiServer, namespace = 'flux-system') {
  const deployment = await server.request<{ spec: { template: { spec: PodSpec } } }>(
    'GET',
    `/apis/apps/v1/namespaces/${namespace}/deployments/tagtrail`,
  );
  const { spec } = deployment.spec.template;
  const [container] = spec.containers;
  const [root, port] = [scratch(), await freePort()];
  await mountFiles(server, namespace, spec, root);
  const env: NodeJS.ProcessEnv = {
    NODE_ENV: 'test',
    HOME: root,
    POD_ROOT: root,
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: String(server.port),
  };
  for (const { name, value, valueFrom } of container.env ?? []) {
    const ref = valueFrom?.secretKeyRef;
    env[name] = ref ? (await dataOf(server, namespace, 'secrets', ref)).get(ref.key) : value;
  }
  const args = container.args.map((arg) =>
    arg
      .replace('=/', `=${root}/`)
      .replace('--host=0.0.0.0', '--host=127.0.0.1')
      .replace('--port=3000', `--port=${port}`),
  );
  const node = ['--import', resolve('tests/lab/mount-account.js'), 'bin/tagtrail.js'];
  const program = launch(process.execPath, [...node, ...args], env);
  onTestFinished(async () => void (await program.stop()));

  const url = `http://127.0.0.1:${port}`;
  for (const { httpGet } of [container.livenessProbe, container.readinessProbe]) {
    const passes = async () =>
      program.child.exitCode !== null || (await fetch(url + httpGet.path)).ok;
    await until(httpGet.path, passes);
    if (program.child.exitCode !== null) throw new Error(program.output());
  }
  const bearer = (token = TOKENS.admin) => ({ authorization: `Bearer ${token}` });
  const get = (path: string, token?: string) => fetch(url + path, { headers: bearer(token) });
  return {
    url,
    get,
    json: async <Body>(path: string) => (await (await get(path)).json()) as Body,
    /** Calls a server action as the admin. Returns the error message, or null on success. */
    async act(name: string, ...input: unknown[]) {
      return (await callAction(url, `${name}Action`, input, bearer())).error;
    },
  };
}
