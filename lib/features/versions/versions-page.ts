import { z } from 'zod';
import type { EnvironmentBasis } from '@/lib/analysis/fleet/environments';
import type { DescribedTag, TagComparison } from '@/lib/analysis/fleet/source-code';
import type { TracedDestination } from '@/lib/analysis/trace/document';
import { explainBlocker } from '@/lib/features/apps/state-of-app';
import { readFiltered } from '@/lib/features/fleet-filter';
import {
  buildEnvironmentCards,
  type EnvironmentCard,
} from '@/lib/features/holds/environment-cards';
import { appPath, destinationPath } from '@/lib/features/paths';
import {
  buildWordFilter,
  filterQuery,
  toListPage,
  pageNumberQuery,
  type ListPage,
} from '@/lib/features/query';
import { keyOf } from '@/lib/model/objects';
import { plain } from '@/lib/text/spans';
import { formatOptionalTime } from '@/lib/text/time';
import type { VersionCell } from './schema';
import {
  findNewerVersion,
  listServiceEnvironments,
  listServices,
  toVersionCell,
  type ServiceEnvironment,
  type TrackedImage,
} from './services';

export type CellView = VersionCell & {
  href: string | null;
  mergeUrl: string | null;
  builds: DescribedTag[];
  change: TagComparison | null;
  /** The next tag for this environment, and the reason why it is not running there yet. */
  next: { tag: string; since: string | null; why: string; isPromotion: boolean } | null;
  why: string | null;
};

/** `range` is the range that excludes the tag, and `href` is the page of the policy that has that range. */
export type NewerVersion = { tag: string; range: string; href: string };

export type VersionsPage = {
  environments: EnvironmentCard[];
  bases: EnvironmentBasis[];
  total: number;
  waiting: number;
  outdated: number;
  services: ListPage<{
    image: string;
    owner: string | null;
    newer: NewerVersion | null;
    cells: CellView[];
  }>;
};

/** Finds the tag that an environment should get next. `traced` is the trace of its destination that is worst off. */
function findNextTag(
  place: ServiceEnvironment,
  tag: string | null,
  traced?: TracedDestination,
): CellView['next'] {
  const {
    uses: [{ cluster, app, arriving }],
    promotion,
  } = place;
  // The policy's tag does not go to an environment that is promoted by hand.
  if (tag && traced?.stop && traced.status.isBehind && traced.status.cause !== 'manual')
    return {
      tag,
      since: formatOptionalTime(traced.stop.at),
      why: plain(traced.stop.detail),
      isPromotion: false,
    };
  if (arriving)
    return { tag: arriving, since: null, why: 'This tag is being rolled out.', isPromotion: false };
  if (promotion)
    return {
      tag: promotion.tag,
      since: formatOptionalTime(promotion.since),
      why: 'This tag runs in the previous environment and has not been promoted yet.',
      isPromotion: true,
    };
  const blockedByPin =
    app &&
    cluster.fleet.tagsBehindPin(app).find((each) => !cluster.apps.failedTagsOf(app).includes(each));
  return blockedByPin
    ? {
        tag: blockedByPin,
        since: null,
        why: 'The policy is pinned to another tag.',
        isPromotion: false,
      }
    : null;
}

function buildCellView(place: ServiceEnvironment): CellView {
  const [{ cluster, app, state, destination }] = place.uses;
  const trace = app && state !== 'running' ? cluster.apps.trace(app) : null;
  const traced = trace?.destinations.find(({ key }) => key === destination?.key);
  const blocker = app && traced && explainBlocker({ cluster, object: app }, traced);
  const path = app && appPath(cluster.slug, app);
  const hasSeveral = app !== null && cluster.apps.statusOf(app).destinations.length > 1;
  const next = findNextTag(place, trace?.tag ?? null, traced);
  const [running] = place.running;
  return {
    ...toVersionCell(place),
    href: path && destination && hasSeveral ? destinationPath(path, destination.key) : path,
    mergeUrl: traced?.compareUrl ?? null,
    next,
    builds: app ? cluster.builds.describeAll(app, [...place.running, next?.tag]) : [],
    change: app && next && running ? cluster.builds.compare(app, running, next.tag) : null,
    why: blocker ? plain(blocker) : null,
  };
}

function describeNewerVersion(service: TrackedImage): NewerVersion | null {
  const found = findNewerVersion(service);
  if (found?.object.order?.by !== 'semver') return null;
  return {
    tag: found.tag,
    range: found.object.order.range,
    href: appPath(found.cluster.slug, found.object),
  };
}

const isWaiting = ({ places }: TrackedImage): boolean =>
  places.some(
    ({ promotion, uses }) =>
      promotion ??
      uses.some(
        ({ destination }) =>
          destination &&
          (destination.status.hold ?? (destination.status.isBehind && !destination.isManual)),
      ),
  );

function listSearchedValues({ image, places }: TrackedImage): (string | null)[] {
  const values: (string | null)[] = [image];
  for (const { environment, running, uses } of places) {
    values.push(environment, ...running.map((tag) => `${image}:${tag}`));
    for (const { app, owner, cluster } of uses) values.push(app && keyOf(app), owner, cluster.name);
  }
  return values;
}

export const versionsPage = readFiltered({
  name: 'versions',
  input: z.object({
    q: filterQuery,
    show: z.enum(['all', 'waiting', 'outdated']).catch('all'),
    page: pageNumberQuery,
  }),
  run(viewer, { q: text, show, page }): VersionsPage {
    const services = listServices(viewer, () => true);
    const groups = {
      all: services,
      waiting: services.filter(isWaiting),
      outdated: services.filter(findNewerVersion),
    };
    const hasWords = buildWordFilter(text);
    const listed = groups[show].filter((each) => !text || hasWords(listSearchedValues(each)));
    return {
      environments: buildEnvironmentCards(viewer, listServiceEnvironments(viewer, services)),
      bases: [
        ...new Set(
          services.flatMap(({ places }) =>
            places.flatMap(({ uses }) => uses.flatMap(({ basis }) => basis ?? [])),
          ),
        ),
      ].sort(),
      total: services.length,
      waiting: groups.waiting.length,
      outdated: groups.outdated.length,
      // An image that runs in only one environment has nothing to be compared with, so it is listed last.
      services: toListPage(
        listed.toSorted((a, b) => Number(b.places.length > 1) - Number(a.places.length > 1)),
        page,
        (service) => ({
          image: service.image,
          owner: service.owner,
          newer: describeNewerVersion(service),
          cells: service.places.map(buildCellView),
        }),
      ),
    };
  },
});
