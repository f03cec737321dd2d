// The flags of `wait` and `mcp`, which either watch a cluster or query a Tagtrail server.
import { z } from 'zod';
import { STAGES } from '@/lib/analysis/trace/stage';
import { parseImageRef, TAGGED_IMAGE } from '@/lib/model/parse/image-objects';
import { OBJECT_KEY } from '@/lib/sources/config/config-file';
import { MINUTE, parseDuration } from '@/lib/text/time';
import { commaSeparatedNames } from './check-command';
import {
  CACHE_FLAGS,
  cacheOptions,
  CLUSTER_FLAGS,
  liveOptions,
  SERVER_FLAGS,
} from './cluster-options';
import { booleanFlag, oneOf, parsedBy } from './options';
import { commitOption } from './trace-command';

export const WAIT = {
  name: 'wait',
  summary:
    'Wait until an image tag or a commit is running. Exits 0 when it is, 1 if it is blocked until someone acts, 2 if the check could not run, 3 on timeout, and 4 if Flux has selected a newer tag instead.',
  flags: [
    {
      flags: '--image <image>',
      help: 'IMAGE:TAG to wait for, or with --commit, IMAGE',
      isSingle: true,
    },
    {
      flags: '--commit <id>',
      help: 'wait for a tag that was built from this commit (7 to 40 hex digits)',
      isSingle: true,
    },
    {
      flags: '--policy <name>',
      help: 'ImagePolicy to wait for, as NAMESPACE/NAME (default: every policy that allows the tag)',
      repeatable: true,
    },
    {
      flags: '--environment <name>',
      help: 'wait only for the apps in this environment',
      repeatable: true,
    },
    {
      flags: '--stage <stage>',
      help: `stage to wait for: ${STAGES.join(', ')} (default: running)`,
    },
    {
      flags: '--wait-for-merge',
      help: 'keep waiting while the tag is on a branch that has not been merged',
    },
    { flags: '--timeout <duration>', help: 'how long to wait (default: 15m)' },
    { flags: '-o, --output <format>', help: 'output format: text or json (default: text)' },
    ...SERVER_FLAGS,
    ...CLUSTER_FLAGS,
    ...CACHE_FLAGS,
  ],
  schema: liveOptions
    .extend({
      ...cacheOptions.shape,
      image: z.string().trim().optional(),
      commit: commitOption,
      policy: commaSeparatedNames.pipe(
        z.array(z.string().regex(OBJECT_KEY, 'expected NAMESPACE/NAME')),
      ),
      environment: commaSeparatedNames,
      stage: oneOf(STAGES).default('running'),
      waitForMerge: booleanFlag,
      timeout: parsedBy(parseDuration, 'a duration with its unit, such as 15m').default(
        15 * MINUTE,
      ),
      output: oneOf(['text', 'json']).default('text'),
    })
    .refine(({ image = '', commit }) => commit ?? TAGGED_IMAGE.test(image), {
      path: ['image'],
      error: 'expected the IMAGE:TAG to wait for, unless --commit is given',
    })
    .refine(({ image = '', commit }) => !commit || !parseImageRef(image).tag, {
      path: ['image'],
      error: 'with --commit, name the image without a tag',
    }),
};

export const MCP = {
  name: 'mcp',
  summary:
    'Run a Model Context Protocol (MCP) server for AI assistants, on standard input and output.',
  flags: [...SERVER_FLAGS, ...CLUSTER_FLAGS],
  schema: liveOptions,
};

export type LiveOptions = z.infer<typeof liveOptions>;
export type WaitOptions = z.infer<typeof WAIT.schema>;
