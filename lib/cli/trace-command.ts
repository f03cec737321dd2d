import { z } from 'zod';
import { EXPECTED_COMMIT, parseCommitId } from '@/lib/text/builds';
import { commaSeparatedNames, SOURCE_FLAGS, sourceOptions } from './check-command';
import { parsedBy } from './options';

export const commitOption = parsedBy(parseCommitId, EXPECTED_COMMIT).optional();

export const TRACE = {
  name: 'trace',
  summary:
    'Follow an image tag or a commit from the registry to the running workloads, and show where it is stuck.',
  argument: { name: 'app', help: 'an ImagePolicy, as NAMESPACE/POLICY', isOptional: true },
  flags: [
    {
      flags: '--image <image>',
      isSingle: true,
      help: 'IMAGE or IMAGE:TAG to trace, through every ImagePolicy for that image',
    },
    {
      flags: '--commit <id>',
      isSingle: true,
      help: 'trace the tags that were built from this commit (7 to 40 hex digits)',
    },
    {
      flags: '--environment <name>',
      help: 'trace only the apps in this environment',
      repeatable: true,
    },
    ...SOURCE_FLAGS,
  ],
  schema: sourceOptions.extend({
    app: z.string().optional(),
    environment: commaSeparatedNames,
    commit: commitOption,
    image: z
      .string()
      .regex(/^[\w][\w./:@-]*$/, 'expected IMAGE or IMAGE:TAG')
      .optional(),
  }),
};

export type TraceOptions = z.infer<typeof TRACE.schema>;
