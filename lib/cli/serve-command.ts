import { z } from 'zod';
import { isWebAddress } from '@/lib/sources/config/config-file';
import { DAY, HOUR, parseDuration } from '@/lib/text/time';
import { AUTH_FLAGS, authOptions } from './auth-options';
import { CLUSTER_FLAGS, clusterOptions } from './cluster-options';
import { parsedBy, booleanFlag } from './options';

function parsePort(text: string): number | null {
  return /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : null;
}

function parseRetention(text: string): number | null {
  const duration = parseDuration(text);
  return duration !== null && duration >= HOUR ? duration : null;
}

function parseOrigin(text: string): string | null {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` ? url.origin : null;
}

export const SERVE = {
  name: 'serve',
  summary:
    'Serve the dashboard for the current kubeconfig or in-cluster account, or else the demo.',
  flags: [
    ...CLUSTER_FLAGS,
    { flags: '--demo', help: 'show a simulated cluster' },
    {
      flags: '--host <address>',
      help: 'address to listen on; :: for all, IPv4 too (default: 127.0.0.1)',
    },
    { flags: '--port <number>', help: 'port to listen on (default: 3000)' },
    {
      flags: '--data-dir <folder>',
      help: 'where history is kept (default: ~/.local/share/tagtrail)',
    },
    { flags: '--retention <duration>', help: 'how long history is kept (default: 30d)' },
    { flags: '--read-only', help: 'refuse every change to the cluster' },
    { flags: '--auto-restart', help: 'restart an image controller that is confirmed to hang' },
    { flags: '--base-url <origin>', help: 'the address that a proxy serves Tagtrail at' },
    {
      flags: '--slack-webhook-url <url>',
      help: 'send incidents to this Slack-compatible webhook',
      isSecret: true,
    },
    { flags: '--public-links', help: 'let people share links that open without signing in' },
    ...AUTH_FLAGS,
  ],
  schema: clusterOptions.extend({
    demo: booleanFlag,
    host: z
      .string()
      .min(1, 'expected an address')
      .transform((host) => host.replace(/^\[|\]$/g, ''))
      .default('127.0.0.1'),
    port: parsedBy(parsePort, 'a port number').default(3000),
    dataDir: z.string().min(1, 'expected a folder').optional(),
    retention: parsedBy(
      parseRetention,
      'a duration of an hour or more, such as 30d or 72h',
    ).default(30 * DAY),
    readOnly: booleanFlag,
    autoRestart: booleanFlag,
    publicLinks: booleanFlag,
    slackWebhookUrl: z.string().refine(isWebAddress, 'expected an http or https URL').optional(),
    baseUrl: parsedBy(
      parseOrigin,
      'an origin with no path, such as https://tagtrail.example.com',
    ).optional(),
    ...authOptions.shape,
  }),
};

export type ServeOptions = z.infer<typeof SERVE.schema>;
