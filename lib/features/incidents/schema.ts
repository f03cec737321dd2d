import { z } from 'zod';
import { publicSchema, severitySchema, timeSchema } from '@/lib/features/api-schemas';
import { findingSchema } from '@/lib/features/findings/schema';
import type { Finding, Severity } from '@/lib/model/finding';
import { INCIDENT_OUTCOMES, type IncidentOutcome } from '@/lib/store/incident';

/** A public document: fields may be added, never renamed or removed. */
export type IncidentItem = {
  id: string;
  title: string;
  state: 'open' | 'resolved';
  outcome: IncidentOutcome | null;
  cluster: string;
  href: string;
  severity: Severity;
  startedAt: string;
  openedAt: string;
  resolvedAt: string | null;
  acknowledged: { by: string; at: string } | null;
  apps: string[];
  findings: Finding[];
  findingsTotal: number;
};

export const incidentSchema = publicSchema<IncidentItem>('Incident')(
  z.object({
    id: z.string(),
    title: z.string(),
    state: z.enum(['open', 'resolved']).describe('Of the part that the caller sees'),
    outcome: z
      .enum(INCIDENT_OUTCOMES)
      .nullable()
      .describe('How it ended. Only `recovered` means that the fault was fixed'),
    cluster: z.string(),
    href: z.string(),
    severity: severitySchema,
    startedAt: timeSchema.describe('When the fault began, which may be before it was seen'),
    openedAt: timeSchema,
    resolvedAt: timeSchema.nullable().describe('When it ended'),
    acknowledged: z
      .object({ by: z.string(), at: timeSchema })
      .nullable()
      .describe('Set once every affected namespace that the caller sees is acknowledged'),
    apps: z.array(z.string()).describe('Each as namespace/policy'),
    findings: z.array(findingSchema).describe('As last seen. Those that still hold come first'),
    findingsTotal: z.number().describe('How many findings it has, whatever findingsLimit is'),
  }),
);
