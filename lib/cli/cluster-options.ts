// The flags of every command that reads a cluster.
import { homedir } from 'node:os';
import { z } from 'zod';
import {
  namespaceSchema,
  OBJECT_KEY,
  prometheusSchema,
  readConfig,
} from '@/lib/sources/config/config-file';
import type { ClusterOptions } from '@/lib/sources/config/connect';
import { parsedBy, booleanFlag, type Flag } from './options';

export const CLUSTER_FLAGS: Flag[] = [
  {
    flags: '--kubeconfig <file>',
    help: 'kubeconfig to use (default: KUBECONFIG, then ~/.kube/config)',
  },
  {
    flags: '--context <name>',
    help: 'context to read (default: the current one)',
    repeatable: true,
  },
  {
    flags: '-n, --namespace <name>',
    help: 'read only this namespace (default: all)',
    repeatable: true,
  },
  {
    flags: '--cluster-name <name>',
    help: 'what to call the first cluster (default: its context, or in-cluster)',
  },
  { flags: '--config <file>', help: 'YAML with settings for each cluster' },
  {
    flags: '--prometheus-url <url>',
    help: 'read metrics from this query API (default: scrape the controllers)',
    isSecret: true,
  },
  {
    flags: '--prometheus-token <token>',
    help: 'bearer token; prefer its variable, or a file',
    isSecret: true,
  },
  { flags: '--prometheus-token-file <file>', help: 'file that holds the bearer token' },
  {
    flags: '--prometheus-header <header>',
    help: 'extra header, as in "X-Scope-OrgID: team"',
    repeatable: true,
    isSecret: true,
  },
  { flags: '--prometheus-ca-file <file>', help: 'private authority to trust' },
  { flags: '--prometheus-selector <matchers>', help: 'label matchers, as in cluster="prod"' },
  { flags: '--no-metrics', help: 'read no metrics, and do not report them as a blind spot' },
  {
    flags: '--checkout <mapping>',
    help: 'NAMESPACE/GITREPOSITORY=DIR: read its markers from a local folder (default: from its artifact)',
    repeatable: true,
  },
  { flags: '--no-markers', help: 'read no markers, and do not report them as a blind spot' },
];

function parseHeader(text: string): [string, string] | null {
  const [, name, value] = /^([\w-]+) *[:=] *([ -~]*)$/.exec(text) ?? [];
  return name && value ? [name, value] : null;
}

function parseCheckout(text: string): [string, string] | null {
  const [, source = '', folder] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
  // A shell expands ~ only at the start of an argument, so a ~ after the = has to be expanded here.
  return OBJECT_KEY.test(source) && folder ? [source, folder.replace(/^~(?=\/|$)/, homedir)] : null;
}

const { url, token, tokenFile, caFile, selector } = prometheusSchema.shape;

export const clusterOptions = z.object({
  kubeconfig: z.string().min(1, 'expected a file').optional(),
  context: z.array(z.string().min(1, 'expected a name')).default([]),
  namespace: z
    .array(z.string())
    .default([])
    .transform((names) => [...new Set(names.flatMap((name) => name.split(',')))])
    .pipe(z.array(namespaceSchema)),
  config: z.string().min(1, 'expected a file').optional(),
  clusterName: z.string().trim().min(1, 'expected a name').optional(),
  prometheusUrl: url,
  prometheusToken: token,
  prometheusTokenFile: tokenFile,
  prometheusHeader: z.array(parsedBy(parseHeader, '"Name: value"')).optional(),
  prometheusCaFile: caFile,
  prometheusSelector: selector,
  noMetrics: booleanFlag,
  checkout: z.array(parsedBy(parseCheckout, 'NAMESPACE/GITREPOSITORY=DIR')).default([]),
  noMarkers: booleanFlag,
});

export function toClusterOptions(options: z.infer<typeof clusterOptions>): ClusterOptions {
  return {
    kubeconfig: options.kubeconfig,
    contexts: options.context,
    clusterName: options.clusterName,
    namespaces: options.namespace,
    config: options.config ? readConfig(options.config) : undefined,
    noMetrics: options.noMetrics,
    checkouts: Object.fromEntries(options.checkout),
    noMarkers: options.noMarkers,
    prometheus: {
      url: options.prometheusUrl,
      token: options.prometheusToken,
      tokenFile: options.prometheusTokenFile,
      headers: options.prometheusHeader && Object.fromEntries(options.prometheusHeader),
      caFile: options.prometheusCaFile,
      selector: options.prometheusSelector,
    },
  };
}
