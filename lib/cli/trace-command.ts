import { z } from 'zod';
import { commaSeparatedNames, SOURCE_FLAGS, sourceOptions } from './check-command';

export const TRACE = {
  name: 'trace',
  summary: 'Follow a tag from the registry to the workloads, and say where it is stuck.',
  argument: { name: 'app', help: 'an ImagePolicy, as NAMESPACE/POLICY', isOptional: true },
  flags: [
    {
      flags: '--image <image>',
      help: 'IMAGE or IMAGE:TAG, to trace it through every policy that follows it',
    },
    { flags: '--environment <name>', help: 'only the apps of this environment', repeatable: true },
    ...SOURCE_FLAGS,
  ],
  schema: sourceOptions.extend({
    app: z.string().optional(),
    environment: commaSeparatedNames,
    image: z
      .string()
      .regex(/^[\w][\w./:@-]*$/, 'expected IMAGE or IMAGE:TAG')
      .optional(),
  }),
};

export type TraceOptions = z.infer<typeof TRACE.schema>;
