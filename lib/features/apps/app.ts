import { z } from 'zod';
import { toPatch } from '@/lib/auth/permissions';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { notFound, ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { controlsOf, type Controls } from '@/lib/features/actions/controls';
import { refusalOf } from '@/lib/features/actions/eligibility';
import { clusterNamed, isUnread, type Placed } from '@/lib/features/clusters';
import { findingsAround } from '@/lib/features/findings/findings-around';
import { groupFindings, problemsOf, type Problem } from '@/lib/features/findings/problems';
import { read } from '@/lib/features/operation';
import { pathOf } from '@/lib/features/paths';
import { addressQuery, type Address } from '@/lib/features/query';
import { fluxCommand } from '@/lib/model/commands';
import { commitUrl } from '@/lib/model/git-links';
import type { Ref } from '@/lib/model/identity';
import { APP_KINDS } from '@/lib/model/kinds';
import { gitSourceOf, repositoryOf } from '@/lib/model/links';
import {
  keyOf,
  type App,
  type FluxObject,
  type ImageRepository,
  type InputProvider,
} from '@/lib/model/objects';
import { TAG } from '@/lib/model/parse/image-objects';
import type { RichFinding } from '@/lib/model/rich-finding';
import { findApp } from '@/lib/model/snapshot';
import type { Entry } from '@/lib/store/entry';
import { formatTime } from '@/lib/text/time';
import { appItemOf, obstacleOf, pinOf, rateApp, type RatedApp } from './app-list';
import { appMarkersOf, type AppMarkers } from './app-markers';
import { deploysOf, leadTimesIn, type LeadTimes } from './lead-times';
import { traceSchema, type AppItem } from './schema';
import { buildTagChoice } from './tag-choice';
import type { TagChoice } from './tag-edits';

const ROLLOUTS_SHOWN = 10;

export type RolloutRow = {
  id: string;
  at: string;
  tag: string;
  outcome: string;
  commit: string | null;
  commitUrl: string | null;
};

export type AppDetail = AppItem & {
  /** The tag that is traced when none is asked for. */
  ownTag: string | null;
  obstacle: string | null;
  /** Says that it is pinned, if it is. */
  pin: string | null;
  compareUrl: string | null;
  automation: { name: string; href: string } | null;
  controls: Controls | null;
  reconcileChain: { command: string | null; refusal: string | null };
  problems: Problem[];
  choice: TagChoice;
  /** Null for an input provider, which writes nothing to Git. */
  markers: AppMarkers | null;
  rollouts: RolloutRow[];
  leadTimes: LeadTimes;
};

/** `detail` is null for an app that has gone, or cannot be seen now. */
export type AppPage = Address & { detail: AppDetail | null };

const tagQuery = z.string().trim().max(128).regex(TAG, 'expected an image tag').optional();

const kindQuery = z
  .enum(APP_KINDS)
  .optional()
  .describe('Needed only for an input provider that has the name of a policy');
export const appQuery = addressQuery.extend({ tag: tagQuery, kind: kindQuery });

export function locateApp(
  cluster: ClusterView,
  { tag, ...ref }: Ref & { tag?: string; kind?: string },
): RatedApp | null {
  const object = findApp(cluster.snapshot, ref);
  return object && rateApp({ cluster, object }, tag);
}

function noSuchPolicy(address: Address): ViewError {
  return notFound(`There is no policy ${keyOf(address)} on ${address.cluster}.`);
}

export const getTrace = read({
  name: 'getTrace',
  path: '/api/v1/clusters/{cluster}/apps/{namespace}/{policy}',
  summary: 'The trace of one policy',
  input: addressQuery
    .omit({ name: true })
    .extend({ policy: z.string(), tag: tagQuery, kind: kindQuery }),
  output: traceSchema,
  run(viewer, { policy: name, ...given }): AppItem {
    const cluster = clusterNamed(viewer, given.cluster);
    const rated = locateApp(cluster, { ...given, name });
    if (rated) return appItemOf(rated);
    if (!isUnread(cluster, 'ImagePolicy', given.namespace)) throw noSuchPolicy({ ...given, name });
    throw new ViewError(503, 'not-ready', `The policies of ${given.cluster} cannot be read now.`);
  },
});

function rolloutRowOf({ cluster, trace }: RatedApp, { key, at, detail }: Entry): RolloutRow {
  const { tag = '', outcome = '', commit = null } = detail;
  const source = trace.automation && gitSourceOf(cluster.snapshot, trace.automation);
  return {
    id: key,
    at: formatTime(at),
    tag,
    outcome,
    commit,
    commitUrl: source && commit && commitUrl(source, commit),
  };
}

function chainRefusalOf(
  { server }: Viewer,
  { cluster, object: app }: Placed<App>,
  repository: ImageRepository | InputProvider | null,
): string | null {
  if (!repository)
    return cluster.sees(app.repository.namespace)
      ? 'Its image repository does not exist, or cannot be read.'
      : 'Its image repository is in a namespace that you may not see.';
  return (
    refusalOf(
      server.readOnly,
      repository,
      'reconcile',
      repository.kind === 'ImageRepository' ? 'Its image repository' : 'It',
    ) ?? cluster.lacks(toPatch(repository))
  );
}

/** The findings on an app, and on what its tag passes through. */
export function findingsAroundApp({ cluster, object }: Placed<App>): RichFinding[] {
  const around = cluster.apps
    .trace(object)
    .stages.flatMap(({ objects }) => objects)
    .filter((each): each is FluxObject => !('rollout' in each));
  return findingsAround(cluster, object, around);
}

function detailOf(viewer: Viewer, rated: RatedApp): AppDetail {
  const { cluster, object: policy, trace } = rated;
  const { snapshot } = cluster;
  const repository = repositoryOf(snapshot, policy);
  const scanner = policy.kind === 'ImagePolicy' ? repository : policy;
  const deploys = deploysOf(viewer, cluster, policy);
  return {
    ...appItemOf(rated),
    ownTag: cluster.apps.trace(policy).tag,
    obstacle: obstacleOf(rated),
    pin: pinOf(rated),
    compareUrl: trace.compareUrl,
    automation: trace.automation && {
      name: keyOf(trace.automation),
      href: pathOf(cluster.slug, trace.automation),
    },
    controls: controlsOf(viewer, rated),
    reconcileChain: {
      command: scanner && fluxCommand(snapshot, 'reconcile', scanner),
      refusal: chainRefusalOf(viewer, rated, scanner),
    },
    problems: problemsOf(viewer, groupFindings(viewer, findingsAroundApp(rated))),
    choice: buildTagChoice(rated),
    markers: policy.kind === 'ImagePolicy' ? appMarkersOf(cluster, policy) : null,
    rollouts: deploys.slice(0, ROLLOUTS_SHOWN).map((entry) => rolloutRowOf(rated, entry)),
    leadTimes: leadTimesIn(deploys),
  };
}

export const appPage = read({
  name: 'app',
  // The page says at its field what is wrong with a tag.
  input: appQuery.extend({ tag: tagQuery.catch(undefined) }),
  run(viewer, address): AppPage {
    const { namespace, name } = address;
    const cluster = clusterNamed(viewer, address.cluster);
    const rated = locateApp(cluster, address);
    const wasKnown = APP_KINDS.some((kind) =>
      viewer.history.knows({ cluster: cluster.name, kind, namespace, name }),
    );
    if (!rated && !wasKnown && !isUnread(cluster, 'ImagePolicy', namespace))
      throw noSuchPolicy(address);
    return { cluster: cluster.name, namespace, name, detail: rated && detailOf(viewer, rated) };
  },
});
