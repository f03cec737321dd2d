import { createHash } from 'node:crypto';
import type { Subject } from './finding';
import { idOf } from './objects';

/** Returns a stable id for a finding. `facet` distinguishes findings that have the same code and object. */
export function findingId(cluster: string, code: string, subject: Subject, facet = ''): string {
  return createHash('sha256')
    .update(`${cluster}\n${code}\n${idOf(subject)}${facet}`)
    .digest('hex')
    .slice(0, 16);
}
