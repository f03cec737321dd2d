// A backup still holds the links that were revoked after it was made. Revocations are therefore also listed in a
// file beside the database, which restoring the backup leaves in place.
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import type { Database } from 'better-sqlite3';

/**
 * Deletes every link that is in the revocation file. From then on, any link that is deleted before it expires
 * is added to that file.
 */
export function enforceRevocations(database: Database, file: string): void {
  const list = `${file.replace(/\.db$/, '')}.revoked-links`;
  const revoked = (existsSync(list) ? readFileSync(list, 'utf8') : '')
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([, expiresAt]) => Number(expiresAt) > Date.now());
  const [find, remove] = [
    database.prepare('SELECT 1 FROM shares WHERE hash = ?'),
    database.prepare('DELETE FROM shares WHERE hash = ?'),
  ];
  for (const [hash] of revoked) if (find.get(hash)) remove.run(hash);
  if (revoked.length === 0) rmSync(list, { force: true });

  database.function('list_as_revoked', (hash: unknown, expiresAt: unknown) => {
    // Start with a line break, so that a line that was cut short by a crash cannot corrupt this one.
    if (Number(expiresAt) > Date.now())
      appendFileSync(list, `\n${String(hash)} ${Number(expiresAt)}`, { mode: 0o600, flush: true });
    return null;
  });
  database.exec(`CREATE TEMP TRIGGER link_revoked AFTER DELETE ON shares BEGIN
    SELECT list_as_revoked(old.hash, old.expires_at);
  END`);
}
