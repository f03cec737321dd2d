import { z } from 'zod';
import { healthSchema, publicSchema, timeSchema } from '@/lib/features/api-schemas';

export const automationSchema = publicSchema(
  'Automation',
  z.object({
    cluster: z.string(),
    namespace: z.string(),
    name: z.string(),
    href: z.string(),
    health: healthSchema,
    suspended: z.boolean(),
    intervalSeconds: z.number().nullable(),
    lastRunAt: timeSchema.nullable(),
    lastPushAt: timeSchema.nullable(),
    lastPushCommit: z.string().nullable(),
    apps: z.number().describe('The number of policies whose tags this automation may write'),
    findingCodes: z.array(z.string()),
  }),
);

export type AutomationItem = z.infer<typeof automationSchema>;
