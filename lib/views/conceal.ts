// A tenant's findings and history can mention objects of other namespaces. This takes those out.
import type { BlindSpot, Finding } from '@/lib/rules/finding';
import { visibleClusters, type Viewer } from './viewer';

/** A whole `namespace/name`, and not part of a path, a URL or an image. */
const OBJECT_KEY =
  /(?<![\w./:@-])([a-z0-9][a-z0-9-]*)\/[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?(?![\w/-])/g;
const HIDDEN = '(hidden)';

export function seesEverything({ runtime, caller }: Viewer): boolean {
  return runtime.clusters.every(({ name }) => caller.seesAllOf(name));
}

function mapText(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapText(item, change));
  if (
    typeof value !== 'object' ||
    value === null ||
    Object.getPrototypeOf(value) !== Object.prototype
  )
    return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapText(item, change)]),
  );
}

/** Every view's answer passes through here, so that a new sentence cannot name a hidden object. */
export function concealed<Answer>(viewer: Viewer, answer: Answer): Answer {
  const { runtime, caller } = viewer;
  if (seesEverything(viewer)) return answer;
  const isHidden = (key: string, namespace: string): boolean => {
    const homes = runtime.clusters.filter(({ namespaces }) => namespaces.hasObject(key));
    return (
      homes.length > 0 && !visibleClusters(viewer).some(({ name }) => caller.sees(name, namespace))
    );
  };
  return mapText(answer, (text) =>
    text.includes('/')
      ? text.replace(OBJECT_KEY, (key, namespace: string) =>
          isHidden(key, namespace) ? HIDDEN : key,
        )
      : text,
  ) as Answer;
}

export function findingFor({ caller }: Viewer, finding: Finding): Finding {
  const { object, holder, fix, title } = finding;
  const sees = (namespace: string | null | undefined): boolean =>
    caller.sees(object.cluster, namespace ?? null);
  if (holder && !sees(holder.namespace)) {
    const summary = `${title} for ${object.namespace}/${object.name}. The cause lies in a namespace that you may not see.`;
    return {
      ...finding,
      summary,
      holder: undefined,
      fix: { text: 'Ask whoever runs Flux on this cluster.' },
    };
  }
  const isForeign =
    !sees(/ -n (\S+)/.exec(fix.command ?? '')?.[1]) ||
    fix.edits?.some((edit) => !sees(edit.object.namespace));
  return isForeign ? { ...finding, fix: { text: fix.text } } : finding;
}

const UNNAMED: Record<string, string> = {
  cluster: 'Tagtrail cannot read this cluster now.',
  metrics: "Tagtrail cannot read all of the controllers' metrics.",
  markers: 'Tagtrail cannot see every marker in Git.',
};

/** Their messages name servers and other people's objects. */
export function blindSpotsFor({ caller }: Viewer, spots: readonly BlindSpot[]): BlindSpot[] {
  const shown = spots.flatMap(({ namespaces, ...spot }): BlindSpot[] => {
    const { cluster, source } = spot;
    const seen = namespaces?.filter((namespace) => caller.sees(cluster, namespace));
    if (caller.seesAllOf(cluster) || (seen?.length && seen.length === namespaces?.length))
      return [{ ...spot, ...(seen && { namespaces: seen }) }];
    if (!caller.sees(cluster, null) || seen?.length === 0) return [];
    return [
      {
        cluster,
        source,
        message: UNNAMED[source] ?? `Tagtrail cannot read or judge every ${source}.`,
      },
    ];
  });
  return [...new Map(shown.map((spot) => [JSON.stringify(spot), spot])).values()];
}

/** The clusters that would not say what the caller may see. */
export function uncheckedSpots({ runtime, caller }: Viewer): BlindSpot[] {
  return runtime.clusters.flatMap(({ name }) => {
    const doubt = caller.doubtAbout(name);
    return doubt
      ? [
          {
            cluster: name,
            source: 'cluster',
            message: `Your rights on ${name} cannot be checked, because ${doubt}.`,
          },
        ]
      : [];
  });
}
