import { createHash } from 'node:crypto';
import type { Subject } from './finding';
import { idOf } from './objects';

/** `facet` tells apart several findings of one code on one object. */
export function findingId(cluster: string, code: string, subject: Subject, facet = ''): string {
  return createHash('sha256')
    .update(`${cluster}\n${code}\n${idOf(subject)}${facet}`)
    .digest('hex')
    .slice(0, 16);
}
