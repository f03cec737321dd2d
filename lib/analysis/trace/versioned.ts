import type { Context } from '@/lib/analysis/context';
import type { Ref } from '@/lib/model/identity';
import { indexBy } from '@/lib/model/index-by';
import {
  idOf,
  keyOf,
  type App,
  type FluxObject,
  type HelmRelease,
  type OciRepository,
} from '@/lib/model/objects';
import type { Snapshot } from '@/lib/model/snapshot';
import { failureOf } from '@/lib/model/status';
import type { Rollout, DeployTarget } from '@/lib/model/workloads';
import { latest } from '@/lib/text/time';
import { workingMarkersOf } from './policy-markers';

// Traces a tag that is the version of a Helm chart or an OCI artifact. No container uses such a tag, so the
// trace ends at the HelmRelease or OCIRepository.

const ociByImage = indexBy(['OCIRepository'], ({ image }) => [image]);
const releasesByChart = indexBy(['HelmRelease'], ({ chart: { name, source } }) => [
  name || idOf(source),
]);
const kustomizationsBySource = indexBy(['Kustomization'], ({ source }) =>
  source.kind === 'OCIRepository' ? [idOf(source)] : [],
);

/**
 * Compares versions without a leading `v` or build metadata. OCI tags write `+` as `_`, and Helm appends `+`
 * and the digest to a chart's version.
 */
function isVersion(released: string | undefined, tag: string): boolean {
  const base = (version: string): string => version.replace(/^v|[+_].*$/g, '');
  return released !== undefined && base(released) === base(tag);
}

function progressOf(object: FluxObject, hasTag: boolean, subjectText: string): Rollout {
  const failure = failureOf(object);
  const at = object.ready?.changedAt ?? null;
  if (hasTag) return { state: 'done', detail: '', at };
  if (object.suspended) return { state: 'held', detail: `${subjectText} is suspended`, at };
  const isFinal =
    failure &&
    (object.stalled ?? /no .*(match|version)|not found|MANIFEST_UNKNOWN/i.test(failure.message));
  return {
    state: isFinal ? 'stuck' : 'rolling',
    detail: failure?.message ?? `${subjectText} does not have it yet`,
    at: failure ? null : at,
  };
}

function releaseProgress(release: HelmRelease, tag: string): Rollout {
  const hasTag =
    release.release?.status === 'deployed' && isVersion(release.release.chartVersion, tag);
  return progressOf(release, hasTag, 'the Helm release');
}

function artifactProgress(snapshot: Snapshot, source: OciRepository, tag: string): Rollout {
  const { artifact, overriddenBy } = source;
  const hasTag = artifact?.revision.startsWith(`${tag}@`) === true;
  if (!hasTag && overriddenBy)
    return {
      state: 'stuck',
      detail: `its spec.ref.${overriddenBy} takes precedence over spec.ref.tag`,
      at: null,
    };
  if (!hasTag) return progressOf(source, false, 'it');
  // Consider only objects in the source's namespace, so that error messages from another tenant's objects are
  // not shown.
  const isInSameNamespace = ({ namespace }: Ref): boolean => namespace === source.namespace;
  const users = [
    ...releasesByChart(snapshot, idOf(source))
      .filter(isInSameNamespace)
      .map((each) => releaseProgress(each, tag)),
    ...kustomizationsBySource(snapshot, idOf(source))
      .filter(isInSameNamespace)
      .map((each) =>
        progressOf(each, each.appliedCommit === artifact?.commit, 'its Kustomization'),
      ),
  ];
  return (
    users.find(({ state }) => state !== 'done') ?? {
      state: 'done',
      detail: '',
      at: latest([artifact?.at, ...users.map(({ at }) => at)]),
    }
  );
}

function targetOf(
  object: HelmRelease | OciRepository,
  image: string,
  tag: string,
  rollout: Rollout,
): DeployTarget {
  const { kind, namespace, name, uid, createdAt, labels, owner, resourceSet, specChangedAt } =
    object;
  return {
    kind,
    type: kind,
    namespace,
    name,
    uid,
    createdAt,
    labels,
    owner,
    resourceSet,
    specChangedAt,
    release: null,
    images: [{ name: image, tag, digest: null }],
    rollout,
  };
}

/**
 * Finds the OCIRepositories and HelmReleases whose version an app sets. A matching chart name is not enough:
 * the release must also have a marker on its version, or be created by a ResourceSet.
 */
export function versionedTargetsOf(context: Context, policy: App, image: string): DeployTarget[] {
  const { snapshot } = context;
  const marked = workingMarkersOf(context, policy).filter(({ marker }) => marker.key === 'version');
  const follows = (release: HelmRelease): boolean =>
    policy.kind === 'ImagePolicy'
      ? marked.some(
          ({ marker, appliers }) =>
            (marker.object?.name ?? release.name) === release.name &&
            appliers.some((each) => release.owner && keyOf(each) === keyOf(release.owner)),
        )
      : release.resourceSet !== null;
  return [
    ...ociByImage(snapshot, image).flatMap((source) =>
      source.tag
        ? [targetOf(source, image, source.tag, artifactProgress(snapshot, source, source.tag))]
        : [],
    ),
    ...releasesByChart(snapshot, image.split('/').at(-1) ?? '')
      .filter(follows)
      .map((release) =>
        targetOf(
          release,
          image,
          release.chart.version,
          releaseProgress(release, release.chart.version),
        ),
      ),
  ];
}
