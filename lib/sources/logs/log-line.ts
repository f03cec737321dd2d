// Parses one line of a controller's log, in either the JSON or the console log encoding.
import { fields, isFields, redacted, text, type Fields } from '@/lib/model/parse/fields';
import { parseTime, SECOND } from '@/lib/text/time';

const LONGEST_TEXT = 2000;
const CONSOLE = /^(\S+)\t(\S+)\t([^\t]*)(?:\t([^\t]*))??(?:\t(\{.*\}))?$/;
/** These fields are left out of `details`, because they are shown elsewhere or are the same on every line. */
const STANDARD_FIELDS = [
  'level',
  'ts',
  'msg',
  'error',
  'stacktrace',
  'logger',
  'controller',
  'controllerGroup',
  'controllerKind',
  'namespace',
  'name',
  'reconcileID',
];

export type LogLine = {
  at: number | null;
  level: string;
  message: string;
  error: string | null;
  /** The object that the controller was reconciling when it logged the line. */
  object: { kind: string; namespace: string; name: string } | null;
  runId: string | null;
  details: string;
};

function jsonIn(line: string): Fields | null {
  try {
    const value: unknown = JSON.parse(line);
    return isFields(value) ? value : null;
  } catch {
    return null;
  }
}

function parseEntry(line: string): Fields {
  const json = line.startsWith('{') ? jsonIn(line) : null;
  if (json) return json;
  const [, ts, level, first, second, rest] = CONSOLE.exec(line) ?? [];
  // If a line has two text columns, the first is the logger's name and the second is the message.
  return ts ? { ...jsonIn(rest ?? '{}'), ts, level, msg: second ?? first } : { msg: line };
}

export function parseLogLine(line: string): LogLine {
  const entry = parseEntry(line);
  const shown = (value: unknown): string => redacted(value).slice(0, LONGEST_TEXT);
  const kind = text(entry.controllerKind);
  const ref = isFields(entry[kind]) ? fields(entry[kind]) : entry;
  const details = Object.entries(entry)
    .filter(([key]) => key !== kind && !STANDARD_FIELDS.includes(key))
    .map(([key, value]) => `${key}=${text(value) || JSON.stringify(value)}`);
  return {
    at:
      typeof entry.ts === 'number' && entry.ts < 1e10
        ? entry.ts * SECOND
        : parseTime(text(entry.ts)),
    // The controllers' logging library, zap, prints levels below debug as "Level(-2)". Show those as "trace".
    level: text(entry.level)
      .toLowerCase()
      .replace(/^level\(-\d+\)$/, 'trace')
      .slice(0, 10),
    message: shown(entry.msg),
    error: shown(entry.error) || null,
    object:
      kind && ref.name ? { kind, namespace: text(ref.namespace), name: text(ref.name) } : null,
    runId: text(entry.reconcileID) || null,
    details: shown(details.join(' ')),
  };
}
