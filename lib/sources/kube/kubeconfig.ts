// Finds and merges kubeconfig files as kubectl does. The Kubernetes client's own loader rejects
// duplicate names and ignores `tokenFile`.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { decodeText } from '@/lib/text/decode';
import { InputError } from '@/lib/text/input-error';
import { listOf, messageOf } from '@/lib/text/words';
import { parseYaml } from '@/lib/text/yaml';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

const optional = z.string().nullish();
const name = z.union([z.string(), z.number().transform(String)]);

const clusterSchema = z.object({
  server: optional,
  'certificate-authority': optional,
  'certificate-authority-data': optional,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': optional,
  'proxy-url': optional,
});

const execSchema = z.object({
  apiVersion: optional,
  command: z.string(),
  args: z.array(z.coerce.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
  installHint: optional,
  provideClusterInfo: z.boolean().nullish(),
});

const userSchema = z.object({
  token: optional,
  tokenFile: optional,
  'client-certificate': optional,
  'client-certificate-data': optional,
  'client-key': optional,
  'client-key-data': optional,
  username: optional,
  password: optional,
  as: optional,
  'as-groups': z.array(z.string()).nullish(),
  exec: execSchema.nullish(),
  'auth-provider': z.unknown().optional(),
});

const fileSchema = z.object({
  kind: z.literal('Config').nullish(),
  'current-context': name.nullish(),
  clusters: z.array(z.object({ name, cluster: clusterSchema.nullish() })).nullish(),
  users: z.array(z.object({ name, user: userSchema.nullish() })).nullish(),
  contexts: z
    .array(
      z.object({
        name,
        context: z.object({ cluster: name.nullish(), user: name.nullish() }).nullish(),
      }),
    )
    .nullish(),
});

type KubeconfigFile = z.infer<typeof fileSchema> & { path: string };

/** One cluster and the credentials for it. Paths are absolute. */
export type KubeconfigTarget = {
  name: string;
  context: string | null;
  userName: string;
  cluster: z.infer<typeof clusterSchema> & { server: string };
  user: z.infer<typeof userSchema>;
};

export type KubeconfigOptions = { kubeconfig?: string | undefined; contexts: string[] };

function readFile(path: string): KubeconfigFile {
  let document: unknown;
  try {
    [document] = parseYaml(decodeText(readFileSync(path)));
  } catch (error) {
    throw new InputError(`Cannot read the kubeconfig ${path}: ${messageOf(error)}`);
  }
  const result = fileSchema.safeParse(document ?? {});
  const isOtherKindOfFile = document != null && Object.keys(result.data ?? {}).length === 0;
  if (result.success && !isOtherKindOfFile) return { ...result.data, path };
  const [issue = { path: [], message: 'it has no clusters, users or contexts' }] =
    result.error?.issues ?? [];
  throw new InputError(
    `${path} is not a kubeconfig: ${issue.path.join('.') || 'the top level'}: ${issue.message}`,
  );
}

function existingFile(file: KubeconfigFile, path: string | null | undefined): string | null {
  if (!path) return null;
  const absolute = resolve(dirname(file.path), path);
  if (existsSync(absolute)) return absolute;
  throw new InputError(`The kubeconfig ${file.path} refers to ${absolute}, which does not exist.`);
}

/** Finds a cluster, user or context by name. If several files define the name, the first file is used. */
function firstNamed<Entry extends { name: string }>(
  files: KubeconfigFile[],
  entriesOf: (file: KubeconfigFile) => Entry[] | null | undefined,
  what: string,
  wanted: string,
): [Entry, KubeconfigFile] {
  const entries = files.flatMap((file) =>
    (entriesOf(file) ?? []).map((entry): [Entry, KubeconfigFile] => [entry, file]),
  );
  const found = entries.find(([entry]) => entry.name === wanted);
  if (found) return found;
  const known =
    listOf(
      entries.map(([entry]) => entry.name),
      10,
    ) || 'none';
  throw new InputError(
    `The kubeconfig ${listOf(files.map(({ path }) => path))} has no ${what} "${wanted}". It has ${known}.`,
  );
}

function clusterOf(files: KubeconfigFile[], wanted: string): KubeconfigTarget['cluster'] {
  const [{ cluster }, file] = firstNamed(files, ({ clusters }) => clusters, 'cluster', wanted);
  const given = cluster?.server ?? '';
  const server = (given.includes('://') ? given : `https://${given}`).replace(/\/+$/, '');
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new InputError(
      `Cluster "${wanted}" in the kubeconfig ${file.path} has no valid server address.`,
    );
  }
  if (cluster?.['proxy-url'] && !URL.canParse(cluster['proxy-url'])) {
    throw new InputError(
      `Cluster "${wanted}" in the kubeconfig ${file.path} has an invalid proxy-url.`,
    );
  }
  return {
    ...cluster,
    server,
    'certificate-authority': existingFile(file, cluster?.['certificate-authority']),
  };
}

function userOf(files: KubeconfigFile[], wanted: string): KubeconfigTarget['user'] {
  const [{ user }, file] = firstNamed(files, ({ users }) => users, 'user', wanted);
  const exec = user?.exec;
  return {
    ...user,
    tokenFile: existingFile(file, user?.tokenFile),
    'client-certificate': existingFile(file, user?.['client-certificate']),
    'client-key': existingFile(file, user?.['client-key']),
    exec:
      exec && /[/\\]/.test(exec.command)
        ? { ...exec, command: resolve(dirname(file.path), exec.command) }
        : exec,
  };
}

function targetOf(files: KubeconfigFile[], wanted: string): KubeconfigTarget {
  const [{ context }] = firstNamed(files, ({ contexts }) => contexts, 'context', wanted);
  return {
    name: wanted,
    context: wanted,
    userName: context?.user || 'anonymous',
    cluster: clusterOf(files, context?.cluster ?? ''),
    user: context?.user ? userOf(files, context.user) : {},
  };
}

function inClusterTarget(env: NodeJS.ProcessEnv, account: string): KubeconfigTarget | null {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  if (!host || !existsSync(join(account, 'token'))) return null;
  return {
    name: 'in-cluster',
    context: null,
    userName: 'service account',
    cluster: {
      server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(account, 'ca.crt'),
    },
    user: { tokenFile: join(account, 'token') },
  };
}

/**
 * Returns the clusters to read. The list is empty only if there is no kubeconfig, no in-cluster service
 * account, and no flag or variable that asks for a kubeconfig or context.
 */
export function findTargets(
  options: KubeconfigOptions,
  env: NodeJS.ProcessEnv = process.env,
  serviceAccount = SERVICE_ACCOUNT,
): KubeconfigTarget[] {
  const named = options.kubeconfig
    ? [options.kubeconfig]
    : (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const candidates = named.length > 0 ? named : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const files = candidates
    .filter((path) => existsSync(path))
    .map((path) => readFile(resolve(path)));
  if (named.length > 0 && files.length === 0) {
    throw new InputError(`The kubeconfig ${listOf(named)} does not exist.`);
  }

  const current = files.map((file) => file['current-context']).find(Boolean);
  const wanted =
    options.contexts.length > 0 ? [...new Set(options.contexts)] : current ? [current] : [];
  if (wanted.length > 0) {
    if (files.length === 0)
      throw new InputError(
        `There is no kubeconfig, so context ${listOf(wanted)} cannot be found. Pass --kubeconfig.`,
      );
    return wanted.map((context) => targetOf(files, context));
  }

  const known = files.flatMap(({ contexts }) => contexts ?? []).map((context) => context.name);
  const paths = listOf(files.map(({ path }) => path));
  if (known.length > 0) {
    throw new InputError(
      `The kubeconfig ${paths} has no current context. Pass --context with one of: ${known.join(', ')}.`,
    );
  }
  // Tools such as kind leave an empty default kubeconfig behind when their last cluster is deleted.
  const isLeftover = named.length === 0 && files.every(({ clusters }) => !clusters?.length);
  if (!isLeftover) throw new InputError(`The kubeconfig ${paths} has no context.`);
  const inCluster = inClusterTarget(env, serviceAccount);
  return inCluster ? [inCluster] : [];
}
