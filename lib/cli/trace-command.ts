import { z } from 'zod';
import { commaSeparatedNames, SOURCE_FLAGS, sourceOptions } from './check-command';

export const TRACE = {
  name: 'trace',
  summary:
    'Follow an image tag from the registry to the running workloads, and show where it is stuck.',
  argument: { name: 'app', help: 'an ImagePolicy, as NAMESPACE/POLICY', isOptional: true },
  flags: [
    {
      flags: '--image <image>',
      help: 'IMAGE or IMAGE:TAG to trace, through every ImagePolicy for that image',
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
    image: z
      .string()
      .regex(/^[\w][\w./:@-]*$/, 'expected IMAGE or IMAGE:TAG')
      .optional(),
  }),
};

export type TraceOptions = z.infer<typeof TRACE.schema>;
