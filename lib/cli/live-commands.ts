// The flags of `wait` and `mcp`, which either watch a cluster or query a Tagtrail server.
import { z } from 'zod';
import { STAGES } from '@/lib/analysis/trace/stage';
import { TAGGED_IMAGE } from '@/lib/model/parse/image-objects';
import { isWebAddress, OBJECT_KEY } from '@/lib/sources/config/config-file';
import { MINUTE, parseDuration } from '@/lib/text/time';
import { commaSeparatedNames } from './check-command';
import { CLUSTER_FLAGS, clusterOptions } from './cluster-options';
import { oneOf, parsedBy, type Flag } from './options';

const SERVER_FLAGS: Flag[] = [
  { flags: '--server <url>', help: 'ask this Tagtrail in place of a cluster', isSecret: true },
  {
    flags: '--token <token>',
    help: 'a Kubernetes token for --server, or the local token of that server; prefer TAGTRAIL_TOKEN',
    isSecret: true,
  },
];

const liveOptions = clusterOptions.extend({
  server: z.string().refine(isWebAddress, 'expected an http or https URL').optional(),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'expected one word')
    .optional(),
});

export const WAIT = {
  name: 'wait',
  summary:
    'Wait until a tag runs. Exits 0 if it does, 1 if a person must act, 2 if it could not check, 3 on timeout, 4 if superseded.',
  flags: [
    { flags: '--image <image>', help: 'IMAGE:TAG to wait for' },
    {
      flags: '--policy <name>',
      help: 'NAMESPACE/NAME (default: every policy that admits the tag)',
      repeatable: true,
    },
    { flags: '--environment <name>', help: 'only the apps of this environment', repeatable: true },
    { flags: '--stage <stage>', help: `${STAGES.join(', ')} (default: running)` },
    { flags: '--timeout <duration>', help: 'how long to wait (default: 15m)' },
    { flags: '-o, --output <format>', help: 'text or json (default: text)' },
    ...SERVER_FLAGS,
    ...CLUSTER_FLAGS,
  ],
  schema: liveOptions.extend({
    image: z.string('expected IMAGE:TAG').trim().regex(TAGGED_IMAGE, 'expected IMAGE:TAG'),
    policy: commaSeparatedNames.pipe(
      z.array(z.string().regex(OBJECT_KEY, 'expected NAMESPACE/NAME')),
    ),
    environment: commaSeparatedNames,
    stage: oneOf(STAGES).default('running'),
    timeout: parsedBy(parseDuration, 'a duration with its unit, such as 15m').default(15 * MINUTE),
    output: oneOf(['text', 'json']).default('text'),
  }),
};

export const MCP = {
  name: 'mcp',
  summary: 'Answer an assistant over the Model Context Protocol, on standard input and output.',
  flags: [...SERVER_FLAGS, ...CLUSTER_FLAGS],
  schema: liveOptions,
};

export type LiveOptions = z.infer<typeof liveOptions>;
export type WaitOptions = z.infer<typeof WAIT.schema>;
