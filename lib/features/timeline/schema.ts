import { z } from 'zod';
import type { StageName } from '@/lib/analysis/trace/stage';
import { openStringSchema, publicSchema, timeSchema } from '@/lib/features/api-schemas';
import type { EntryDetail, EntryType } from '@/lib/store/entry';

/** The optional fields, which only some types of entry have. */
const detailFields = z
  .object({
    cause: z.string(),
    message: z
      .string()
      .describe('A commit message, an error from Flux, or the reason given for an action'),
    commit: z.string(),
    commitUrl: z.string(),
    branch: z.string(),
    policy: z.string(),
    tag: z.string(),
    reached: openStringSchema<StageName>().describe('The last stage that a deploy reached'),
    took: z
      .record(z.string(), z.number())
      .describe('How long each stage of a deploy took, in milliseconds'),
    outcome: z.string().describe('How a deploy ended'),
    actor: z.string(),
    changes: z.array(z.string()),
    suspended: z.boolean(),
  })
  .partial() satisfies z.ZodType<EntryDetail>;

export const entrySchema = publicSchema(
  'TimelineEntry',
  z.object({
    id: z.string(),
    at: timeSchema,
    until: timeSchema
      .nullable()
      .describe(
        'When the entry ended. Equal to `at` for a single moment, and null while it is ongoing',
      ),
    type: openStringSchema<EntryType>(),
    summary: z.string(),
    count: z.number(),
    ...detailFields.shape,
  }),
);

/** Pages also receive `spans`, which the public API leaves out. */
export type TimelineItem = z.infer<typeof entrySchema> & Pick<EntryDetail, 'spans'>;
