// What the schemas of /api/v1 share. Each feature has its own in `schema.ts`.
import { z } from 'zod';
import { SEVERITIES } from '@/lib/model/finding';
import { LEVELS } from '@/lib/model/health';

export const PUBLIC_SCHEMAS = z.registry<{ id: string }>();

/** Widens string unions to `string`, since later releases may add codes, causes, types and outcomes. */
type Open<Value> = Value extends string
  ? string
  : Value extends object
    ? { [Key in keyof Value]: Open<Value[Key]> }
    : Value;

/** Names a schema in the OpenAPI file. It does not compile unless it fits `Type`, so the two cannot drift apart. */
export function publicSchema<Type>(
  id: string,
): <Schema extends z.ZodType<Open<Type>>>(schema: Schema) => Schema {
  return (schema) => {
    PUBLIC_SCHEMAS.add(schema, { id });
    return schema;
  };
}

export const timeSchema = z.iso.datetime();
export const severitySchema = z.enum(SEVERITIES);
export const subjectSchema = z.object({
  kind: z.string(),
  namespace: z.string().nullable(),
  name: z.string(),
});
export const healthSchema = z.object({ level: z.enum(LEVELS), label: z.string() });

export function pagedSchema(
  item: z.ZodType,
): z.ZodObject<{ items: z.ZodArray; total: z.ZodNumber }> {
  return z.object({ items: z.array(item), total: z.number() });
}

export const errorSchema = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .register(PUBLIC_SCHEMAS, { id: 'Error' });
