// The flags of every command that reads a cluster.
import { z } from 'zod';
import { namespaceSchema, prometheusSchema, readConfig } from '@/lib/runtime/config-file';
import type { ClusterOptions } from '@/lib/runtime/connect';
import { parsedBy, toggle, type Flag } from './options';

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
];

function parseHeader(text: string): [string, string] | null {
  const [, name, value] = /^([\w-]+) *[:=] *([ -~]*)$/.exec(text) ?? [];
  return name && value ? [name, value] : null;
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
  prometheusUrl: url,
  prometheusToken: token,
  prometheusTokenFile: tokenFile,
  prometheusHeader: z.array(parsedBy(parseHeader, '"Name: value"')).optional(),
  prometheusCaFile: caFile,
  prometheusSelector: selector,
  noMetrics: toggle,
});

export function toClusterOptions(options: z.infer<typeof clusterOptions>): ClusterOptions {
  return {
    kubeconfig: options.kubeconfig,
    contexts: options.context,
    namespaces: options.namespace,
    config: options.config ? readConfig(options.config) : undefined,
    noMetrics: options.noMetrics,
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
