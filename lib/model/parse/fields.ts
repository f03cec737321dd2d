// Readers for manifest fields. They never throw, and treat a field of the wrong type as absent. They are
// plain functions because schema validation would be too slow: listing a cluster reads every field of every
// object.
import { mapValues } from 'es-toolkit';
import { redact } from '@/lib/text/redact';
import { parseDuration, parseTime } from '@/lib/text/time';

export type Fields = Readonly<Record<string, unknown>>;

const NOTHING: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fields(value: unknown): Fields {
  return isFields(value) ? value : NOTHING;
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === 'string' ? value : typeof value === 'number' ? String(value) : '';
}

export function redacted(value: unknown): string {
  return redact(text(value));
}

export function integer(value: unknown): number | null {
  return typeof value === 'number' && Number.isSafeInteger(value) ? value : null;
}

export function duration(value: unknown): number | null {
  return parseDuration(text(value));
}

/** Go's zero time, and anything else before 1970, means "never". */
export function time(value: unknown): number | null {
  const parsed = value instanceof Date ? value.getTime() : parseTime(text(value));
  return parsed !== null && parsed > 0 ? parsed : null;
}

export function textMap(value: unknown): Record<string, string> {
  const map = fields(value);
  // Only a file can have a value that is not a string, such as an unquoted number.
  return Object.values(map).every((item) => typeof item === 'string')
    ? { ...(map as Record<string, string>) }
    : mapValues(map, text);
}
