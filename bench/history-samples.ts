// Sample rows, taken from the demo's simulated week so that they match what the recorder writes.
import type { TimelineEntry, EntryType } from '@/lib/store/entry';
import type { Incident } from '@/lib/store/incident';
import type { Store } from '@/lib/store/store';
import { storedIncidentIds } from '@/tests/support/demo';

export const CLUSTER = 'demo';
const EVERYTHING = { from: 0, to: Infinity, sharedFrom: Infinity, limit: 10_000, offset: 0 };
/**
 * Each new tag writes two rows for the policy (tag, deploy) and four for its automation (tag, deploy, push,
 * runs).
 */
const ROWS_PER_TAG = 6;

export type Samples = {
  /** Each call returns the next sample of that type, in rotation. */
  entry(type: EntryType): TimelineEntry;
  track(kind: string): object;
  incident(): Incident;
};

function inTurn<Item>(what: string, items: Item[]): () => Item {
  let turn = 0;
  return () => {
    const item = items[turn++ % items.length];
    if (item === undefined) throw new Error(`The demo recorded no ${what}.`);
    return item;
  };
}

function inTurnBy<Item>(items: [group: string, item: Item][]): (group: string) => Item {
  const turns = new Map<string, () => Item>();
  const itemsOf = (group: string): Item[] =>
    items.flatMap(([each, item]) => (each === group ? [item] : []));
  return (group) => {
    const next = turns.get(group) ?? inTurn(group, itemsOf(group));
    turns.set(group, next);
    return next();
  };
}

/**
 * Rounds the numbers in the JSON, because the demo's clock has fractions of a millisecond and a real clock
 * does not.
 */
function wholeNumbers<Value>(json: string): Value {
  return JSON.parse(json, (_, value: unknown) =>
    typeof value === 'number' ? Math.round(value) : value,
  ) as Value;
}

export function samplesFrom({ history, incidents }: Store): Samples {
  const tracks = history.tracks(CLUSTER);
  const entries = tracks.flatMap(
    ({ cluster, kind, namespace, name }) =>
      history.timeline({ cluster, kind, namespace, name }, EVERYTHING).items,
  );
  const tags = entries.filter(({ type }) => type === 'tag').length / 2;
  if (entries.length > tags * ROWS_PER_TAG)
    throw new Error('The recorder writes more for each tag than this benchmark does.');
  return {
    entry: inTurnBy(
      entries.map((each) => [each.type, wholeNumbers<TimelineEntry>(JSON.stringify(each))]),
    ),
    track: inTurnBy(tracks.map(({ kind, track }) => [kind, wholeNumbers<object>(track)])),
    incident: inTurn(
      'incident',
      storedIncidentIds({ incidents }).flatMap((id) => incidents.get(id) ?? []),
    ),
  };
}
