import { z } from 'zod';
import { publicSchema, severitySchema, timeSchema } from '@/lib/features/api-schemas';
import { findingSchema } from '@/lib/features/findings/schema';
import { INCIDENT_OUTCOMES } from '@/lib/store/incident';

export const incidentSchema = publicSchema(
  'Incident',
  z.object({
    id: z.string(),
    title: z.string(),
    state: z
      .enum(['open', 'resolved'])
      .describe('The state of the part of the incident that the caller may see'),
    outcome: z
      .enum(INCIDENT_OUTCOMES)
      .nullable()
      .describe('How the incident ended. Only `recovered` means that the fault was fixed'),
    cluster: z.string(),
    href: z.string(),
    severity: severitySchema,
    startedAt: timeSchema.describe(
      'When the fault began, which may be before Tagtrail detected it',
    ),
    openedAt: timeSchema,
    resolvedAt: timeSchema.nullable().describe('When the incident ended'),
    acknowledged: z
      .object({ by: z.string(), at: timeSchema })
      .nullable()
      .describe('Set once every affected namespace that the caller sees is acknowledged'),
    apps: z.array(z.string()).describe('The affected apps, each as namespace/policy'),
    findings: z
      .array(findingSchema)
      .describe('The findings as they were last reported. Findings that still apply come first'),
    findingsTotal: z
      .number()
      .describe('The total number of findings in the incident, ignoring `findingsLimit`'),
  }),
);

export type IncidentItem = z.infer<typeof incidentSchema>;
