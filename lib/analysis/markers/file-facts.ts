// What `tagtrail lint` knows of a repository, beyond its objects and markers.
import type { Subject } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import type { Marker } from './marker';

export type FileLine = { file: string; line: number };

/**
 * A marked value that another line overrides. `isIntentional` is true when a patch pins one environment while
 * the marker still works in another.
 */
export type Override = { marker: Marker; by: FileLine; isIntentional: boolean };

/** A file that cannot be read, parsed or built. `kustomization` is the one that applies it, if that is known. */
export type BrokenFile = FileLine & {
  problem: 'unreadable' | 'invalid' | 'build';
  detail: string;
  kustomization: Subject | null;
};

export type FileFacts = {
  /** Finds the file and line where an object, or one of its fields, is defined. */
  locate(object: Subject, ...field: string[]): FileLine | undefined;
  /** True if a variable or patch could not be applied to the object, so its real spec may be different. */
  isPartlyRendered(object: Subject): boolean;
  /** The markers on lines that are commented out. */
  commentedOut: (FileLine & { policy: Ref })[];
  overrides: Override[];
  broken: BrokenFile[];
};
