import { cached, cachedPair, isEquivalent } from '@/lib/model/tracking/cached';
import { mayReferTo } from './access';
import { isWithin, normalisePath } from './folders';
import { groupBy } from './group-by';
import { hasRole, KINDS, type Kind } from './kinds';
import { gitSourceOf } from './links';
import type {
  Artifact,
  ArtifactGenerator,
  ArtifactSource,
  Automation,
  Copy,
  ExternalArtifact,
  FluxObject,
  GitRepository,
  Kustomization,
  SourceRef,
} from './objects';
import { all, find, wasKindRead, type Snapshot } from './snapshot';

// How a repository's files reach a Kustomization: straight from Git, or through other sources.

/** A source whose artifact something outside the cluster builds from a commit, such as an OCIRepository. */
export type PublishedSource = Exclude<ArtifactSource, GitRepository | ExternalArtifact>;
export type Link = PublishedSource | ExternalArtifact | ArtifactGenerator;

export type SourceChain = {
  /** Null also when an OCI artifact is the start, since something outside the cluster builds that. */
  source: GitRepository | null;
  /** What the files pass through after that, in order. */
  via: Link[];
  /** The Git repository that they come from, and the folders of it that end up at the Kustomization's path. */
  location: string | null;
  folders: string[];
  /** Why the way cannot be followed to Git. It quotes no object. */
  gap: string | null;
};

export const NO_SOURCE_CHAIN: SourceChain = {
  source: null,
  via: [],
  location: null,
  folders: [],
  gap: null,
};

/** Generators can feed one another, and a circle must end somewhere. */
const MAX_CHAIN_LENGTH = 8;

export function describeUnreadableKind(kind: Kind): string {
  const { plural, group } = KINDS[kind];
  return `the way leads through ${plural}.${group}, which cannot be read; grant list and watch on them, or add them to the dump`;
}

/** What a generator copies into one of its artifacts. Names made from a `pathPattern` match no output, so all count. */
export function copiesInto(generator: ArtifactGenerator, artifact: ExternalArtifact): Copy[] {
  const own = generator.outputs.filter(({ name }) => name === artifact.name);
  return (own.length > 0 ? own : generator.outputs).flatMap(({ copies }) => copies);
}

/** The paths in a source that a generator puts at or below a folder of its artifact. */
function originsOf(copies: Copy[], folder: string): string[] {
  return copies.flatMap(({ from, to }) =>
    isWithin(folder, to)
      ? [normalisePath(`${from}/${folder.slice(to.length)}`)]
      : isWithin(to, folder)
        ? [from]
        : [],
  );
}

function throughGenerator(
  snapshot: Snapshot,
  artifact: ExternalArtifact,
  folders: string[],
  depth: number,
): SourceChain {
  const { source } = artifact;
  if (source.kind !== 'ArtifactGenerator')
    return {
      ...NO_SOURCE_CHAIN,
      via: [artifact],
      gap: 'the way leads through an ExternalArtifact whose maker Tagtrail does not know',
    };
  const generator = mayReferTo(snapshot, artifact, source)
    ? find(snapshot, 'ArtifactGenerator', source)
    : null;
  if (!generator)
    return {
      ...NO_SOURCE_CHAIN,
      via: [artifact],
      gap: describeUnreadableKind('ArtifactGenerator'),
    };
  const copies = copiesInto(generator, artifact);
  const ways = generator.sources.flatMap((each) => {
    const own = copies.filter(({ alias }) => alias === each.alias);
    const origins = folders.flatMap((folder) => originsOf(own, folder));
    return own.length > 0 ? [followSourceRef(snapshot, generator, each, origins, depth + 1)] : [];
  });
  const way =
    ways.find(
      ({ location }) => location && findAutomationsWritingTo(snapshot, location).length > 0,
    ) ??
    ways[0] ??
    NO_SOURCE_CHAIN;
  return { ...way, via: [...way.via, generator, artifact] };
}

function followSourceRef(
  snapshot: Snapshot,
  user: FluxObject,
  ref: SourceRef,
  folders: string[],
  depth: number,
): SourceChain {
  const { kind } = ref;
  if (!mayReferTo(snapshot, user, ref) || depth > MAX_CHAIN_LENGTH) return NO_SOURCE_CHAIN;
  if (!hasRole(kind, 'source'))
    return {
      ...NO_SOURCE_CHAIN,
      gap: 'the way leads through a kind of source that Tagtrail cannot follow, such as a Bucket',
    };
  const link = find(snapshot, kind, ref);
  if (kind === 'GitRepository' && !link) return { ...NO_SOURCE_CHAIN, folders };
  if (!link)
    return {
      ...NO_SOURCE_CHAIN,
      gap: wasKindRead(snapshot, { kind, namespace: ref.namespace })
        ? null
        : describeUnreadableKind(kind),
    };
  if (link.kind === 'GitRepository')
    return { ...NO_SOURCE_CHAIN, source: link, location: link.location, folders };
  if (link.kind === 'ExternalArtifact') return throughGenerator(snapshot, link, folders, depth);
  const { location = null, commit } = link.artifact?.origin ?? {};
  const gap =
    link.artifact && !(location && commit)
      ? 'the way leads through an OCI artifact that does not say which commit it holds; publish it with flux push artifact'
      : null;
  return { source: null, via: [link], location, folders, gap };
}

/** Cached, so that a new artifact reruns nothing that only asks where it comes from. */
export const resolveSourceChain = cachedPair(
  (snapshot: Snapshot, kustomization: Kustomization) =>
    followSourceRef(snapshot, kustomization, kustomization.source, [kustomization.folder], 0),
  isEquivalent,
);

const automationsByLocation = cached((snapshot: Snapshot) =>
  groupBy(all(snapshot, 'ImageUpdateAutomation'), (each) => gitSourceOf(snapshot, each)?.location),
);

/** The automations that write to a Git repository. */
export function findAutomationsWritingTo(snapshot: Snapshot, location: string): Automation[] {
  return automationsByLocation(snapshot).get(location) ?? [];
}

/** The artifact that a Kustomization should have applied. */
export function latestArtifactOf({ source, via }: SourceChain): Artifact | null {
  const last = via.at(-1) ?? source;
  return last && 'artifact' in last ? last.artifact : null;
}
