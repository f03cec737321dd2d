// The Git commands that `lint` runs. None of them writes to the checkout or uses the network.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { baseName, mayHoldMarkers, SOURCE_IGNORE } from '@/lib/analysis/markers/file-names';
import { LARGEST_UNPACKED } from '@/lib/analysis/markers/limits';
import { normalisePath } from '@/lib/model/folders';
import { InputError } from '@/lib/text/input-error';

function git(folder: string, args: string[], input = ''): Buffer | null {
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' };
  const { status, stdout } = spawnSync('git', args, {
    cwd: folder,
    input,
    env,
    maxBuffer: LARGEST_UNPACKED,
  });
  return status === 0 ? stdout : null;
}

function listGitOutput(folder: string, ...args: string[]): string[] {
  return (git(folder, args)?.toString() ?? '').split('\0').filter(Boolean);
}

/** Returns the root of the Git repository that contains `folder`, or null if there is none. */
export function findGitRoot(folder: string): string | null {
  return git(folder, ['rev-parse', '--show-toplevel'])?.toString().trim() ?? null;
}

export function listIgnoredPaths(folder: string): Set<string> {
  return new Set(
    listGitOutput(
      folder,
      'ls-files',
      '-z',
      '--others',
      '--ignored',
      '--exclude-standard',
      '--directory',
    ).map(normalisePath),
  );
}

/**
 * Writes into `target` the contents of `folder` at the merge base of HEAD and `ref`. Files that cannot
 * contain markers are written empty, apart from .sourceignore.
 */
export function extractBase(folder: string, ref: string, target: string): void {
  if (!findGitRoot(folder))
    throw new InputError(
      `--base requires that git is installed and that ${folder} is in a Git repository.`,
    );
  const commitOf = (...args: string[]): string | undefined => git(folder, args)?.toString().trim();
  const tip = commitOf('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
  if (!tip)
    throw new InputError(
      `Git cannot find the ref "${ref}". If this is a shallow clone, fetch the ref first.`,
    );
  const entries = listGitOutput(
    folder,
    'ls-tree',
    '-r',
    '-z',
    commitOf('merge-base', tip, 'HEAD') ?? tip,
  ).flatMap((entry) => {
    const [, mode, id, path] = /^(\d+) blob (\w+)\t(.+)$/s.exec(entry) ?? [];
    return path && path === normalisePath(path) ? [{ id, path, isLink: mode === '120000' }] : [];
  });
  const isWanted = (path: string): boolean =>
    mayHoldMarkers(path) || baseName(path) === SOURCE_IGNORE;
  const wanted = entries.filter(({ path }) => isWanted(path));
  const blobs = git(folder, ['cat-file', '--batch'], wanted.map(({ id }) => `${id}\n`).join(''));
  if (!blobs) throw new InputError(`Git cannot read the files of "${ref}".`);
  const links: [string, string][] = [];
  let offset = 0;
  for (const { path, isLink } of entries) {
    const file = join(target, path);
    mkdirSync(dirname(file), { recursive: true });
    if (!isWanted(path)) {
      writeFileSync(file, '');
      continue;
    }
    // `git cat-file --batch` prints each file as a `<id> blob <size>` line, then the content, then a line
    // break.
    const start = blobs.indexOf('\n', offset) + 1;
    const size = Number(blobs.toString('latin1', offset, start).split(' ')[2]);
    if (Number.isNaN(size))
      throw new InputError(
        `This partial clone does not contain ${path} at "${ref}". Fetch again without --filter.`,
      );
    const content = blobs.subarray(start, start + size);
    offset = start + size + 1;
    if (isLink) links.push([content.toString(), file]);
    else writeFileSync(file, content);
  }
  // Symlinks are created last, so that no file is written through a link to somewhere outside `target`.
  for (const [to, file] of links) symlinkSync(to, file);
}
