// The public form of a trace. Fields may be added, never renamed or removed.
import type { Subject } from '@/lib/model/finding';
import { commitUrl } from '@/lib/model/git-links';
import { canonicalImage } from '@/lib/model/hosts';
import { gitSourceOf } from '@/lib/model/links';
import { subjectOf } from '@/lib/model/mentions';
import type { App } from '@/lib/model/objects';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { allApps, type Snapshot } from '@/lib/model/snapshot';
import { plain } from '@/lib/text/spans';
import { formatOptionalTime } from '@/lib/text/time';
import { canonicalImageOf } from './choice';
import { appsOnImage } from './consumers';
import type { StageName, StageState } from './stage';
import { outcomeOf, type Trace, type TraceOutcome } from './trace';

export type StageDocument = {
  name: StageName;
  state: StageState;
  /** When the tag reached this stage, or since when it has been waiting for it. */
  at: string | null;
  detail: string;
  /** The tag that is currently at this stage, or null if it is unknown. */
  tag: string | null;
  commit: string | null;
  commitUrl: string | null;
  objects: Subject[];
};

export type TraceDocument = {
  cluster: string;
  namespace: string;
  policy: string;
  image: string;
  tag: string | null;
  /** `ImagePolicy`, or `ResourceSetInputProvider`. */
  kind: App['kind'];
  outcome: TraceOutcome;
  /** The first stage that is waiting or blocked. */
  stoppedAt: StageName | null;
  stages: StageDocument[];
};

export function toTraceDocument(snapshot: Snapshot, trace: Trace): TraceDocument {
  const { policy, image, tag, automation, stages, stop } = trace;
  const source = automation && gitSourceOf(snapshot, automation);
  return {
    cluster: snapshot.cluster,
    namespace: policy.namespace,
    policy: policy.name,
    image,
    tag,
    kind: policy.kind,
    outcome: outcomeOf(trace),
    stoppedAt: stop?.name ?? null,
    stages: stages.map(({ name, state, at, detail, objects, ...found }) => ({
      name,
      state,
      at: formatOptionalTime(at === null ? null : Math.round(at)),
      detail: plain(detail),
      tag: found.tag || null,
      commit: found.commit ?? null,
      commitUrl: source && found.commit ? commitUrl(source, found.commit) : null,
      objects: objects.map(subjectOf),
    })),
  };
}

/**
 * Returns the policies that follow an image. If no image name matches exactly, returns those whose image name
 * ends with the given name.
 */
export function policiesFollowing(
  snapshot: Snapshot,
  image: string,
  isListed: (policy: App) => boolean = () => true,
): App[] {
  const { name } = parseImageRef(image);
  const exact = appsOnImage(snapshot, canonicalImage(name)).filter(isListed);
  return exact.length > 0
    ? exact
    : allApps(snapshot).filter(
        (policy) => isListed(policy) && canonicalImageOf(snapshot, policy).endsWith(`/${name}`),
      );
}
