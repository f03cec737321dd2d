// Text that knows which object each part of it was read from, so that a part can be hidden from
// someone who may not see that object, or shown as a link to it. Incidents and links store these
// shapes, so changing one takes a migration.
import { numeral, ownWords, type Words } from './words';

export type ObjectRef = {
  kind: string;
  namespace: string | null;
  name: string;
  /** Only for an object of another cluster than the text is about. */
  cluster?: string;
};

/** A run of text that a page shows in its own way: as a link, a time, a quotation or a URL. */
export type Marked =
  | { text: string; object: ObjectRef }
  | { text: string; at: string }
  | { text: string; form: 'message' | 'url' };

/** Only for those who see every object in `from`. The others get `otherwise`. */
export type Sourced = { shown: Text | string; from: ObjectRef[]; otherwise?: Text };

/** Reads as `a, b, c and 4 more`, naming the first `limit` items that the reader may see. */
export type Listing = { items: Sourced[]; total: number; limit: number };

export type Text = Words | Marked | Sourced | Listing | readonly Text[];

/** Rejects the plain `string` type, which is what cluster data has. String literals and `Words` pass. */
type NotData<Value> = Value extends Words
  ? Value
  : Value extends string
    ? Record<never, never> extends Record<Value, true>
      ? never
      : Value
    : Value;

/** Builds text from a template. Data from a cluster does not compile until `dataOf` names its object. */
export function say<const Values extends (Text | string | number)[]>(
  parts: TemplateStringsArray,
  ...values: Values & { [Index in keyof Values]: NotData<Values[Index]> }
): Text {
  const spans: Text[] = [];
  const add = (value: Text | string | number = ''): void => {
    const last = spans.at(-1);
    if (typeof value === 'object') spans.push(value);
    else if (typeof last === 'string') spans[spans.length - 1] = ownWords(`${last}${value}`);
    else if (value !== '') spans.push(ownWords(String(value)));
  };
  parts.forEach((part, index) => {
    add(part);
    add(values[index]);
  });
  // Copied, because an array that has grown keeps spare room, and thousands of these are kept.
  return spans.length > 1 ? spans.slice() : (spans[0] ?? ownWords(''));
}

export type CanSeeObject = (object: ObjectRef) => boolean;

export const HIDDEN = ownWords('(hidden)');

function isJoined(text: Text): text is readonly Text[] {
  return Array.isArray(text);
}

/** The text without what comes from objects that may not be seen. Null when that is all of it. */
export function visiblePart(text: Text | string, sees: CanSeeObject): Text | null {
  if (typeof text === 'string') return ownWords(text);
  if (isJoined(text)) return text.map((part) => visiblePart(part, sees) ?? HIDDEN);
  if ('shown' in text) {
    const otherwise = text.otherwise && visiblePart(text.otherwise, sees);
    const shown = text.from.every(sees) ? visiblePart(text.shown, sees) : null;
    if (shown === null) return otherwise ?? null;
    return { shown, from: text.from, ...(otherwise && { otherwise }) };
  }
  if ('items' in text) {
    const items = text.items.flatMap(({ shown, from }): Sourced[] =>
      from.every(sees) ? [{ shown: visiblePart(shown, sees) ?? HIDDEN, from }] : [],
    );
    return items.length > 0 ? { ...text, items } : null;
  }
  return 'object' in text && !sees(text.object) ? ownWords(text.text) : text;
}

export type Run = string | Marked;

/** The runs of a text in reading order. It hides nothing. */
export function runsOf(text: Text | string): Run[] {
  if (typeof text === 'string') return [text];
  if (isJoined(text)) return text.flatMap(runsOf);
  if ('shown' in text) return runsOf(text.shown);
  if (!('items' in text)) return [text];
  const named: (Text | string)[] = text.items.slice(0, text.limit);
  if (text.total > named.length) named.push(`${numeral(text.total - named.length)} more`);
  return named.flatMap((item, index) => [
    ...(index === 0 ? [] : [index < named.length - 1 ? ', ' : ' and ']),
    ...runsOf(item),
  ]);
}

/** All of a text as a string. It hides nothing. */
export function plain(text: Text | string): string {
  if (typeof text === 'string') return text;
  return runsOf(text)
    .map((run) =>
      typeof run === 'string' ? run : 'at' in run ? `${run.text} (${run.at})` : run.text,
    )
    .join('');
}
