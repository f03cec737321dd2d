import { z } from 'zod';
import { publicSchema, timeSchema } from '@/lib/features/api-schemas';
import type { AuditRecord, ActionOutcome } from '@/lib/store/audit-store';

/** A public document: fields may be added, never renamed or removed. */
export type AuditItem = {
  id: number;
  at: string;
  actor: string;
  action: AuditRecord['action'];
  object: { cluster: string; kind: string; namespace: string; name: string };
  href: string;
  reason: string | null;
  outcome: ActionOutcome;
  detail: string;
  updatedAt: string;
  /** The page of the dump and log that it saved. */
  evidenceHref: string | null;
};

export const auditSchema = publicSchema<AuditItem>('AuditRecord')(
  z.object({
    id: z.number(),
    at: timeSchema,
    actor: z.string().describe("Whoever signed in, or the kubeconfig's name for its user"),
    action: z
      .string()
      .describe(
        'reconcile, suspend, resume, freeze, thaw, restart, capture, give-up, acknowledge, note, close, mute, unmute, share or revoke',
      ),
    object: z.object({
      cluster: z.string(),
      kind: z.string(),
      namespace: z.string(),
      name: z.string(),
    }),
    href: z.string(),
    reason: z.string().nullable(),
    outcome: z.string(),
    detail: z.string(),
    updatedAt: timeSchema,
    evidenceHref: z.string().nullable().describe('The page of the dump and log that it saved'),
  }),
);
