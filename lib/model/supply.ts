import { cached, cachedPair, isAlike } from '@/lib/model/tracking/cached';
import { mayReferTo } from './access';
import { isWithin, normalPath } from './folders';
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
import { all, find, isKnown, type Snapshot } from './snapshot';

// How a repository's files reach a Kustomization: straight from Git, or through other sources.

/** A source whose artifact something outside the cluster builds from a commit, such as an OCIRepository. */
export type PublishedSource = Exclude<ArtifactSource, GitRepository | ExternalArtifact>;
export type Link = PublishedSource | ExternalArtifact | ArtifactGenerator;

export type Supply = {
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

export const NO_SUPPLY: Supply = { source: null, via: [], location: null, folders: [], gap: null };

/** Generators can feed one another, and a circle must end somewhere. */
const LONGEST_WAY = 8;

export function unreadableGap(kind: Kind): string {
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
      ? [normalPath(`${from}/${folder.slice(to.length)}`)]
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
): Supply {
  const { source } = artifact;
  if (source.kind !== 'ArtifactGenerator')
    return {
      ...NO_SUPPLY,
      via: [artifact],
      gap: 'the way leads through an ExternalArtifact whose maker Tagtrail does not know',
    };
  const generator = mayReferTo(snapshot, artifact, source)
    ? find(snapshot, 'ArtifactGenerator', source)
    : null;
  if (!generator) return { ...NO_SUPPLY, via: [artifact], gap: unreadableGap('ArtifactGenerator') };
  const copies = copiesInto(generator, artifact);
  const ways = generator.sources.flatMap((each) => {
    const own = copies.filter(({ alias }) => alias === each.alias);
    const origins = folders.flatMap((folder) => originsOf(own, folder));
    return own.length > 0 ? [follow(snapshot, generator, each, origins, depth + 1)] : [];
  });
  const way =
    ways.find(({ location }) => location && automationsAt(snapshot, location).length > 0) ??
    ways[0] ??
    NO_SUPPLY;
  return { ...way, via: [...way.via, generator, artifact] };
}

function follow(
  snapshot: Snapshot,
  user: FluxObject,
  ref: SourceRef,
  folders: string[],
  depth: number,
): Supply {
  const { kind } = ref;
  if (!mayReferTo(snapshot, user, ref) || depth > LONGEST_WAY) return NO_SUPPLY;
  if (!hasRole(kind, 'source'))
    return {
      ...NO_SUPPLY,
      gap: 'the way leads through a kind of source that Tagtrail cannot follow, such as a Bucket',
    };
  const link = find(snapshot, kind, ref);
  if (kind === 'GitRepository' && !link) return { ...NO_SUPPLY, folders };
  if (!link)
    return {
      ...NO_SUPPLY,
      gap: isKnown(snapshot, { kind, namespace: ref.namespace }) ? null : unreadableGap(kind),
    };
  if (link.kind === 'GitRepository')
    return { ...NO_SUPPLY, source: link, location: link.location, folders };
  if (link.kind === 'ExternalArtifact') return throughGenerator(snapshot, link, folders, depth);
  const { location = null, commit } = link.artifact?.origin ?? {};
  const gap =
    link.artifact && !(location && commit)
      ? 'the way leads through an OCI artifact that does not say which commit it holds; publish it with flux push artifact'
      : null;
  return { source: null, via: [link], location, folders, gap };
}

/** Cached, so that a new artifact reruns nothing that only asks where it comes from. */
export const supplyOf = cachedPair(
  (snapshot: Snapshot, kustomization: Kustomization) =>
    follow(snapshot, kustomization, kustomization.source, [kustomization.folder], 0),
  isAlike,
);

const automationsByLocation = cached((snapshot: Snapshot) =>
  groupBy(all(snapshot, 'ImageUpdateAutomation'), (each) => gitSourceOf(snapshot, each)?.location),
);

/** The automations that write to a Git repository. */
export function automationsAt(snapshot: Snapshot, location: string): Automation[] {
  return automationsByLocation(snapshot).get(location) ?? [];
}

/** The artifact that a Kustomization should have applied. */
export function headOf({ source, via }: Supply): Artifact | null {
  const last = via.at(-1) ?? source;
  return last && 'artifact' in last ? last.artifact : null;
}
