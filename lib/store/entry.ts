import type { StageName } from '@/lib/analysis/trace/stage';
import { FLUX_KINDS, isFluxKind } from '@/lib/model/kinds';
import { controllerName, dataOf, named } from '@/lib/model/mentions';
import { plain, say, type Text } from '@/lib/text/spans';
import { ownWords } from '@/lib/text/words';
import type { AuditRecord } from './audit-store';

export type EntryType =
  | 'run'
  | 'push'
  | 'failure'
  | 'stall'
  | 'recovery'
  | 'tag'
  | 'deploy'
  | 'action'
  | 'spec-change'
  | 'restart'
  | 'gap';

export type EntryDetail = {
  cause?: string;
  /** A commit message, Flux's error, or the reason given for an action. */
  message?: string;
  commit?: string;
  branch?: string;
  policy?: string;
  tag?: string;
  /** On a deploy: the last stage that the tag was seen to reach, and the milliseconds that each took. */
  reached?: StageName;
  took?: Partial<Record<StageName, number>>;
  /** On a deploy: how it ended, as in `running after 2m`. */
  outcome?: string;
  actor?: string;
  /** Images that a push wrote, or fields that a spec change changed. */
  changes?: string[];
  /** On the spec change that suspended the object; the entry lasts until the resume. */
  suspended?: boolean;
  /** On an action, which may be of an object in another namespace: `summary` and `message` as spans. */
  spans?: { summary: Text; message?: Text };
};

export type TimelineEntry = {
  /** Unique for its object, so that seeing a thing twice records it once. */
  key: string;
  type: EntryType;
  at: number;
  /** Equal to `at` for an instant, and null while it lasts. */
  until: number | null;
  count: number;
  summary: string;
  detail: EntryDetail;
};

export function createEntry(
  type: EntryType,
  key: string | number,
  at: number,
  summary: string,
  detail: EntryDetail = {},
): TimelineEntry {
  return { key: `${type}:${key}`, type, at, until: at, count: 1, summary, detail };
}

export function pushEntry(commit: string, at: number, detail: EntryDetail): TimelineEntry {
  // Newer controllers name only seven digits in their Events.
  const short = commit.slice(0, 7);
  const summary = `Pushed ${short}${detail.branch ? ` to ${detail.branch}` : ''}`;
  return createEntry('push', short, at, summary, { ...detail, commit });
}

export type Action = Pick<
  AuditRecord,
  'id' | 'at' | 'actor' | 'action' | 'kind' | 'namespace' | 'name' | 'reason'
>;

export function actionEntry({
  id,
  at,
  actor,
  action,
  kind,
  reason,
  ...ref
}: Action): TimelineEntry {
  const object = { kind, namespace: ref.namespace, name: ref.name };
  const what: Text =
    isFluxKind(kind) && kind !== 'ImageUpdateAutomation'
      ? say` ${ownWords(FLUX_KINDS[kind].noun)} ${named(object)}`
      : kind === 'Deployment'
        ? say` ${controllerName(object)}`
        : say``;
  const summary = say`${ownWords(actor)} asked to ${action}${what}`;
  const message = reason === null ? undefined : dataOf(object, reason);
  return createEntry('action', id, at, plain(summary), {
    actor,
    message: message && plain(message),
    spans: { summary, message },
  });
}
