// Lists the Flux objects that image updates depend on, each with its health and action buttons.
import { z } from 'zod';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { buildControls, type Controls } from '@/lib/features/actions/controls';
import { objectsIn, type InCluster } from '@/lib/features/clusters';
import { readFiltered } from '@/lib/features/fleet-filter';
import { pathOf } from '@/lib/features/paths';
import {
  buildWordFilter,
  filterQuery,
  toListPage,
  pageNumberQuery,
  type ListPage,
} from '@/lib/features/query';
import { byHealth, addHealthAndSortKey } from '@/lib/features/sorting';
import type { Health } from '@/lib/model/health';
import { ALL_FLUX_KINDS, FLUX_KINDS, type FluxKind } from '@/lib/model/kinds';
import {
  isApp,
  isArtifactSource,
  keyOf,
  type ArtifactSource,
  type FluxObject,
} from '@/lib/model/objects';
import { failureOf } from '@/lib/model/status';
import { formatOptionalTime } from '@/lib/text/time';
import { count } from '@/lib/text/words';

export type ObjectRow = {
  cluster: string;
  kind: FluxKind;
  noun: string;
  namespace: string;
  name: string;
  health: Health;
  /** One line that says what is wrong with the object, or why it is suspended. */
  trouble: string | null;
  /** What the object refers to, such as an image, URL or path. `result` is what Flux last found there. */
  subject: string;
  result: string;
  at: string | null;
  /** Links to the app's page for a policy. For other objects, it links to the first related automation. */
  href: string | null;
  controls: Controls | null;
};

type Description = Pick<ObjectRow, 'subject' | 'result'> & { at: number | null | undefined };

function addressOf(source: ArtifactSource): string {
  if ('url' in source) return source.url;
  return 'image' in source ? source.image : keyOf(source.source);
}

function describe(object: FluxObject): Description {
  if (isApp(object))
    return {
      subject: object.ordering,
      result: object.selected?.tag ?? '',
      at: object.ready?.changedAt,
    };
  if (isArtifactSource(object))
    return {
      subject: addressOf(object),
      result: object.artifact?.revision.replace(/sha\d+:(.{7}).*$/, '$1') ?? '',
      at: object.artifact?.at,
    };
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return {
        subject: object.path,
        result: object.lastPush?.commit.slice(0, 7) ?? '',
        at: object.lastPush?.at,
      };
    case 'ImageRepository':
      return {
        subject: object.image,
        result: object.lastScan ? count(object.lastScan.tagCount, 'tag') : '',
        at: object.lastScan?.at,
      };
    case 'ArtifactGenerator':
    case 'ResourceSet':
      return { subject: '', result: '', at: object.ready?.changedAt };
    case 'Receiver':
      return { subject: object.type, result: count(object.targets.length, 'target'), at: null };
    case 'Kustomization':
      return { subject: object.path, result: '', at: object.ready?.changedAt };
    case 'HelmRelease':
      return {
        subject: '',
        result: object.release ? `${object.release.version} ${object.release.status}` : '',
        at: object.ready?.changedAt,
      };
  }
}

export function toObjectRow(viewer: Viewer, located: InCluster): ObjectRow {
  const { cluster, object } = located;
  const { kind, namespace, name } = object;
  const { at, ...description } = describe(object);
  const [finding] = cluster.findingsOn(object);
  const [automation] = cluster.relatedAutomations(object);
  return {
    cluster: cluster.name,
    kind,
    noun: FLUX_KINDS[kind].noun,
    namespace,
    name,
    health: cluster.healthOf(object),
    trouble: object.suspended
      ? ((object.suspension ?? object.freezes[0])?.reason ?? null)
      : (finding?.title ?? failureOf(object)?.message ?? null),
    ...description,
    at: formatOptionalTime(at),
    href: isApp(object)
      ? pathOf(cluster.slug, object)
      : automation
        ? pathOf(cluster.slug, automation)
        : null,
    controls: buildControls(viewer, located),
  };
}

export function listImageUpdateObjects(
  viewer: Viewer,
  kind: FluxKind,
  isWanted: (object: FluxObject) => boolean = () => true,
): InCluster[] {
  // An object with a finding is listed even if no image update passes through it, so that the finding's link works.
  return objectsIn(viewer.clusters, kind).filter(
    ({ cluster, object }) =>
      isWanted(object) && (cluster.isOnChain(object) || cluster.findingsOn(object).length > 0),
  );
}

export type ObjectsPage = {
  kind: FluxKind;
  kinds: { kind: FluxKind; nouns: string; total: number }[];
  showCluster: boolean;
  objects: ListPage<ObjectRow>;
};

const LISTED_KINDS = ALL_FLUX_KINDS.filter((kind) => kind !== 'ImageUpdateAutomation');
const objectsQuery = z.object({
  kind: z.enum(LISTED_KINDS).catch('ImageRepository'),
  q: filterQuery,
  page: pageNumberQuery,
});

export const objectsPage = readFiltered({
  name: 'objects',
  input: objectsQuery,
  run(viewer, { kind, q: text, page }): ObjectsPage {
    const byKind = new Map(
      LISTED_KINDS.map((each) => [each, listImageUpdateObjects(viewer, each)]),
    );
    const hasWords = buildWordFilter(text);
    const matching = (byKind.get(kind) ?? []).filter(({ object }) => {
      if (!text) return true;
      const { subject, result } = describe(object);
      return hasWords([keyOf(object), subject, result]);
    });
    return {
      kind,
      kinds: [...byKind]
        .map(([each, objects]) => ({
          kind: each,
          nouns: FLUX_KINDS[each].nouns,
          total: objects.length,
        }))
        .filter((tab) => tab.total > 0 || tab.kind === kind),
      showCluster: viewer.clusters.length > 1,
      objects: toListPage(matching.map(addHealthAndSortKey).sort(byHealth), page, (located) =>
        toObjectRow(viewer, located),
      ),
    };
  },
});
