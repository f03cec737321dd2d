// Helpers for the response schemas of /api/v1. Each feature has its own schemas in `schema.ts`, and infers its
// types from them. These responses are a public interface: add fields, but never rename or remove any.
import { z } from 'zod';
import { SEVERITIES } from '@/lib/model/finding';
import { LEVELS } from '@/lib/model/health';

/** The schemas that the OpenAPI file lists by name. */
export const PUBLIC_SCHEMAS = z.registry<{ id: string }>();

/** Widens every string union in a type to `string`, because later releases may add codes, causes and outcomes. */
type Open<Value> = Value extends string
  ? string
  : Value extends object
    ? { [Key in keyof Value]: Open<Value[Key]> }
    : Value;

/** Lists a schema in the OpenAPI file under the name `id`. */
export function publicSchema<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  PUBLIC_SCHEMAS.add(schema, { id });
  return schema;
}

/**
 * Declares the schema of a type that a lower layer owns. The call does not compile unless the schema fits `Type`.
 * The result infers as `Type` itself, so types that are built from it keep the exact string unions.
 */
export function schemaForType<Type>(): (schema: z.ZodType<Open<Type>>) => z.ZodType<Type> {
  return (schema) => schema as z.ZodType<Type>;
}

/** A string that is a union in TypeScript. The API lists no fixed values for it, so that more can be added. */
export function openStringSchema<Value extends string>(): z.ZodType<Value> {
  return z.string() as z.ZodType as z.ZodType<Value>;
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

export const errorSchema = publicSchema(
  'Error',
  z.object({ error: z.object({ code: z.string(), message: z.string() }) }),
);
