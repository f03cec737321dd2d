export type Marker = {
  /** Relative to the repository root, with forward slashes and no `./`. */
  file: string;
  /** Counted from 1. */
  line: number;
  /** The trimmed line, redacted, and at most 300 characters. */
  text: string;
  /** As written, even if it holds a `${variable}`; null if it cannot be read. */
  policy: { namespace: string; name: string } | null;
  field: 'image' | 'tag' | 'name' | 'digest' | null;
  /** The scalar that it marks, redacted. */
  value: string | null;
  /** The YAML key of that scalar. */
  key: string | null;
  /** For a marker on an image's name or digest: the marker on the tag beside it, if that names another policy. */
  conflictingTagMarker: { line: number; policy: { namespace: string; name: string } } | null;
  /** For a marker on a tag: the image that a key beside it names. */
  beside: string | null;
  /** The Kubernetes object that it stands in. */
  object: { kind: string; name: string } | null;
  /** Null when the controller would act on it if the policy exists. */
  problem: {
    kind: 'malformed' | 'file-skipped';
    /** Shown to the user, as part of a sentence. */
    why: string;
  } | null;
};

/** An unmarked `image:`, `repository:` or `newName:`, for telling where a missing marker belongs. */
export type ImageLine = { file: string; line: number; image: string };

/** An unmarked line that may set an image's tag. `beside` is the image that a line near it names. */
export type TagLine = { file: string; line: number; value: string; beside: string | null };

export type MarkerIndex = {
  markers: Marker[];
  images: ImageLine[];
  tagLines: TagLine[];
  files: number;
  /** Every folder that holds a file at any depth, relative to the root, which is ''. */
  folders: string[];
  /** For each folder with a kustomization file, the folders that it names, and the files with a marker or a tag. */
  inclusions: ReadonlyMap<string, string[]>;
  /** Why the index may be incomplete: a limit was hit, a file was too large to read. */
  incomplete: string | null;
  /** The repository has a .sourceignore. */
  hasIgnoreFile: boolean;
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

/** By the GitRepository's `namespace/name`. */
export type Markers = ReadonlyMap<string, SourceReading>;
