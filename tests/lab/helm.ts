// Helpers that render and install the chart with the real helm CLI.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { parseYaml } from '@/lib/text/yaml';
import type { Manifest } from '../support/manifests';
import type { ApiServer } from './api-server';
import { until } from './processes';

const CHART = 'deploy/chart';
const IMAGE = { repository: 'registry.example.com/tagtrail' };

/** Runs helm or kubectl with only the given kubeconfig. If the command fails, the error contains its output. */
async function cli(program: string, args: string[], input = '', kubeconfig = '/dev/null') {
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const call = promisify(execFile)(program, args, { env });
  // Ignore write errors, because a program that reads no input may exit before the input is written.
  call.child.stdin!.on('error', () => undefined).end(input);
  return (await call).stdout;
}

export async function render(values: object, namespace = 'flux-system') {
  const args = ['template', 'tagtrail', CHART, '-n', namespace, '-f', '-'];
  const text = await cli('helm', args, JSON.stringify({ image: IMAGE, ...values }));
  return parseYaml(text).filter(Boolean) as Manifest[];
}

export function install(server: ApiServer, values: object, namespace = 'flux-system') {
  const args = ['upgrade', '--install', 'tagtrail', CHART, '-n', namespace, '-f', '-'];
  return cli('helm', args, JSON.stringify({ image: IMAGE, ...values }), server.kubeconfig());
}

export function uninstall(server: ApiServer, namespace = 'flux-system') {
  return cli('helm', ['uninstall', 'tagtrail', '-n', namespace], '', server.kubeconfig());
}

/**
 * Validates the objects with a server-side dry run, which fails on an unknown field or a pod security
 * warning. Returns the name of each object.
 */
export async function tryOut(server: ApiServer, items: object[]) {
  const flags = '-f - -o name --dry-run=server --validate=strict --warnings-as-errors'.split(' ');
  const input = items.map((item) => JSON.stringify(item)).join('\n');
  const args = ['create', ...flags, '--cache-dir', `${server.dir}/cache`];
  return (await cli('kubectl', args, input, server.kubeconfig())).trim().split('\n');
}

export async function tokenOf(server: ApiServer, account: string, namespace = 'flux-system') {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
  const { status } = await server.request<{ status: { token: string } }>('POST', path, {
    spec: {},
  });
  return status.token;
}

/** Installs substitute CRDs, without schemas, for the Prometheus operator's kinds. */
export async function installMonitoringCrds(server: ApiServer) {
  const group = 'monitoring.coreos.com';
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
    const plural = `${kind.toLowerCase()}s`;
    await server.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
    });
    await until(`${plural} to be served`, async () =>
      JSON.stringify(await server.request('GET', `/apis/${group}/v1`)).includes(plural),
    );
  }
}
