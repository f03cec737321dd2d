import type { RepositoryFiles } from '@/lib/analysis/diffs/file-summary';
import type { IgnoreSetting } from '@/lib/model/workloads';

export type Marker = {
  /** The file's path, relative to the repository root, with forward slashes and no `./`. */
  file: string;
  /** The line number, starting at 1. */
  line: number;
  /** The trimmed line, redacted, and at most 300 characters. */
  text: string;
  /** The policy as written in the marker, which may contain a `${variable}`. Null if it cannot be parsed. */
  policy: { namespace: string; name: string } | null;
  field: 'image' | 'tag' | 'name' | 'digest' | null;
  /** The YAML value that the marker applies to, with credentials redacted. */
  value: string | null;
  /** The YAML key of the marked value. */
  key: string | null;
  /**
   * Set when this marker is on an image's name or digest, and the marker on the same image's tag refers to a
   * different policy.
   */
  conflictingTagMarker: { line: number; policy: { namespace: string; name: string } } | null;
  /** For a marker on a tag, the image name from a sibling key such as `repository` or `newName`. */
  beside: string | null;
  /** For a marker in a kustomization file's `images` list, the image name that its entry matches. */
  replaces: string | null;
  /** The line that sets `replaces`. */
  replacesLine?: number;
  /** The Kubernetes object that contains the marker, with any annotations that tell Flux not to update it. */
  object: { kind: string; name: string; ignoreSettings?: IgnoreSetting[] } | null;
  /** Why the controller would ignore this marker. Null if the marker works, provided that its policy exists. */
  problem: {
    kind: 'malformed' | 'file-skipped' | 'in-string';
    /** The reason, shown to the user after a phrase such as "Flux ignores the marker:". */
    why: string;
  } | null;
};

/**
 * An `image:`, `repository:` or `newName:` line with no marker. Used to suggest where to add a missing
 * marker.
 */
export type ImageLine = { file: string; line: number; image: string };

/** A line with no marker that may set an image's tag. `beside` is the image name found on a nearby line. */
export type TagLine = {
  file: string;
  line: number;
  value: string;
  beside: string | null;
  /** True if a comment on or beside the line suggests that the tag is fixed on purpose. */
  hasComment?: boolean;
  /** True if the tag is only a part of a longer string, where a marker would not work. */
  isInString?: boolean;
};

export type MarkerIndex = {
  markers: Marker[];
  images: ImageLine[];
  tagLines: TagLine[];
  files: number;
  /**
   * Every folder that contains a file at any depth. Paths are relative to the root, and the root itself is
   * ''.
   */
  folders: string[];
  /**
   * Maps each folder that has a kustomization file to the paths that the file refers to. Only folders, and
   * files that contain a marker, an image or a tag, are kept.
   */
  inclusions: ReadonlyMap<string, string[]>;
  /** Maps each folder that has a kustomization file to that file. */
  kustomizationFiles?: ReadonlyMap<string, string>;
  /** Maps each folder whose kustomization file has a `namespace:` line to that file and namespace. */
  namespaces: ReadonlyMap<string, { file: string; namespace: string }>;
  /** The files that define image objects. `object` is `Kind/name`. */
  definitions: { object: string; file: string }[];
  /**
   * Why the index may be incomplete, for example because a file was too large to read. Null if it is
   * complete.
   */
  incomplete: string | null;
  /** The repository has a .sourceignore. */
  hasIgnoreFile: boolean;
  /** The files that a diff can need. Absent if they are too large to keep. */
  texts?: RepositoryFiles;
};

/** The last read of one GitRepository. After a failed read, `index` is still the previous one. */
export type SourceReading = {
  from: 'artifact' | 'checkout';
  index: MarkerIndex | null;
  /** The digest of the artifact that `index` was built from. */
  digest: string | null;
  error: string | null;
};

export const UNREAD: SourceReading = { from: 'artifact', index: null, digest: null, error: null };

/** The markers of each GitRepository, keyed by `namespace/name`. */
export type Markers = ReadonlyMap<string, SourceReading>;
