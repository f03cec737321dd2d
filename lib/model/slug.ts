import { createHash } from 'node:crypto';

/**
 * Converts a cluster's name to the form used in URLs. The result depends only on the name, so links keep
 * working when other clusters are added or removed.
 */
export function slugOf(name: string): string {
  if (/^[a-z0-9][\w.-]*$/i.test(name)) return name;
  const readable = name
    .replace(/[^a-z0-9]+/gi, '-')
    .slice(-40)
    .replace(/^-|-$/g, '');
  return [readable, createHash('sha256').update(name).digest('hex').slice(0, 6)]
    .filter(Boolean)
    .join('-');
}
