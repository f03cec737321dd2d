// Turns a Git repository's test files into a Flux artifact or an index of markers.
import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import type { Markers } from '@/lib/analysis/markers/marker';
import { readArchive } from '@/lib/sources/markers/read-archive';

export type Files = Record<string, string>;

export async function artifactOf(files: Files) {
  const archive = pack();
  for (const [name, text] of Object.entries(files)) archive.entry({ name }, text);
  archive.finalize();
  const bytes = gzipSync(await buffer(archive));
  return { bytes, digest: `sha256:${createHash('sha256').update(bytes).digest('hex')}` };
}

/**
 * Returns the markers in the files of GitRepository apps/config. They are read as from a checkout or, if
 * `commit` is given, from the artifact of that commit.
 */
export async function markersOf(files: Files, commit?: string): Promise<Markers> {
  const { bytes, digest } = await artifactOf(files);
  const index = await readArchive(new Blob([bytes]).stream(), digest);
  const origin = commit
    ? ({ from: 'artifact', digest: `sha256:${commit.padEnd(64, '0')}` } as const)
    : ({ from: 'checkout', digest: null } as const);
  return new Map([['apps/config', { ...origin, index, error: null }]]);
}
