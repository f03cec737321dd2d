import { z } from 'zod';
import type { TraceDocument } from '@/lib/analysis/trace/document';
import { STAGES } from '@/lib/analysis/trace/stage';
import {
  healthSchema,
  openStringSchema,
  publicSchema,
  subjectSchema,
  timeSchema,
} from '@/lib/features/api-schemas';
import { STATE_ORDER } from './app-states';

const traceFields = z.object({
  cluster: z.string(),
  namespace: z.string(),
  policy: z.string(),
  image: z.string(),
  tag: z.string().nullable(),
  kind: openStringSchema<TraceDocument['kind']>().describe(
    'Either ImagePolicy or ResourceSetInputProvider',
  ),
  outcome: z
    .enum(['running', 'on-its-way', 'stuck', 'reverted', 'rolled-back', 'replaced', 'unknown'])
    .describe('The overall status of the traced tag'),
  stoppedAt: z.enum(STAGES).nullable().describe('The first stage that is waiting or blocked'),
  stages: z.array(
    z.object({
      name: z.enum(STAGES),
      state: z.enum(['done', 'waiting', 'blocked', 'unknown']),
      at: timeSchema
        .nullable()
        .describe('When the tag reached this stage, or since when it has been waiting for it'),
      detail: z.string(),
      tag: z.string().nullable().describe('The tag that is at this stage now, if it is known'),
      commit: z.string().nullable(),
      commitUrl: z.string().nullable(),
      objects: z.array(subjectSchema),
    }),
  ),
}) satisfies z.ZodType<TraceDocument>;

export const traceSchema = publicSchema(
  'Trace',
  traceFields.extend({
    name: z.string(),
    href: z.string(),
    health: healthSchema,
    behind: z.boolean(),
    state: z
      .enum(STATE_ORDER)
      .describe('The current state of the app. It does not depend on which tag is traced'),
    owner: z.string().nullable(),
    environments: z.array(z.string()),
    running: z.array(z.string()).describe('The tags that the workloads of this app are serving'),
  }),
);

export type AppItem = z.infer<typeof traceSchema>;
