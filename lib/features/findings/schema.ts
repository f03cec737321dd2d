import { z } from 'zod';
import {
  publicSchema,
  schemaForType,
  severitySchema,
  subjectSchema,
  timeSchema,
} from '@/lib/features/api-schemas';
import type { Finding, Report } from '@/lib/model/finding';

export const findingSchema = publicSchema(
  'Finding',
  schemaForType<Finding>()(
    z.object({
      id: z.string().describe('Stable across runs, and when the cause of a stall changes'),
      code: z.string(),
      cause: z.string().nullable(),
      severity: severitySchema,
      object: subjectSchema.extend({ cluster: z.string() }),
      title: z.string(),
      summary: z.string(),
      since: timeSchema.nullable(),
      evidence: z.array(
        z.object({
          label: z.string(),
          value: z.string(),
          from: z
            .array(subjectSchema.extend({ cluster: z.string() }))
            .optional()
            .describe('Other objects that it is read from'),
        }),
      ),
      fix: z.object({
        text: z.string(),
        command: z.string().optional(),
        patch: z.looseObject({}).optional().describe("A JSON merge patch for the finding's object"),
        edits: z
          .array(
            z.object({
              object: z.object({
                apiVersion: z.string(),
                kind: z.string(),
                namespace: z.string(),
                name: z.string(),
              }),
              patch: z.looseObject({}).optional(),
              operations: z.array(z.looseObject({})).optional(),
            }),
          )
          .optional()
          .describe(
            'For several objects: a merge patch, JSON patch operations, or with neither a removal',
          ),
        manifests: z.array(z.looseObject({})).optional().describe('Objects to add'),
      }),
      causedBy: z.string().nullable().describe('The id of the finding that explains this one'),
      holder: subjectSchema.optional().describe('Where an update is stuck'),
      location: z
        .object({ file: z.string(), line: z.number() })
        .optional()
        .describe("The line in Git that it is about, from the repository's root"),
      owner: z.string().nullable().optional(),
      accepted: z
        .object({ reason: z.string().nullable() })
        .optional()
        .describe('It raises no exit code, incident or alert'),
      muted: z.object({ until: timeSchema, reason: z.string(), by: z.string() }).optional(),
    }),
  ),
);

export const reportSchema = publicSchema(
  'Report',
  schemaForType<Report>()(
    z.object({
      at: timeSchema,
      atSource: z.enum(['clock', 'flag', 'newest-observation']),
      total: z
        .number()
        .optional()
        .describe('From a server: how many findings match, whatever limit and offset are'),
      findings: z.array(findingSchema).describe('Worst first'),
      blindSpots: z.array(
        z.object({
          cluster: z.string(),
          source: z
            .string()
            .describe('A kind, cluster, namespace, metrics, markers, files or dump-time'),
          message: z.string(),
          namespaces: z.array(z.string()).optional().describe('When it is confined to some'),
          checkFailed: z
            .literal(true)
            .optional()
            .describe('A required check could not run, so the report is not a pass'),
        }),
      ),
    }),
  ),
);
