import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { idOf, type ClusterObject } from '@/lib/model/objects';
import { decodeText } from '@/lib/text/decode';
import { InputError } from '@/lib/text/input-error';
import { messageOf } from '@/lib/text/words';
import { parseDocuments } from './documents';
import { parseDumpObjects, type DumpedObject } from './manifests';

const LARGEST_FILE_MIB = 256;
const LARGEST_FILE = LARGEST_FILE_MIB * 1024 * 1024;
export const STANDARD_INPUT = '-';

function tooLarge(): Error {
  return new Error(
    `it is larger than ${LARGEST_FILE_MIB} MiB; dump fewer kinds, or split it into a folder`,
  );
}

export function toReadError(name: string, error: unknown): InputError {
  const reason = messageOf(error).replace(/^E[A-Z]+: (.*?),.*$/s, '$1');
  return new InputError(`Cannot read ${name}: ${reason}.`);
}

async function filesUnder(folder: string, visited: Set<string>): Promise<string[]> {
  const real = await realpath(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  const files: string[] = [];
  for (const name of (await readdir(folder)).filter((entry) => !entry.startsWith('.')).sort()) {
    const path = join(folder, name);
    const entry = await stat(path).catch(() => null);
    if (entry?.isDirectory()) files.push(...(await filesUnder(path, visited)));
    else if (/\.(ya?ml|json)$/i.test(name)) files.push(path);
  }
  return files;
}

async function expandPath(path: string): Promise<string[]> {
  try {
    if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
    const files = await filesUnder(path, new Set());
    if (files.length === 0) throw new Error('the folder has no .yaml, .yml or .json file');
    return files;
  } catch (error) {
    throw toReadError(path, error);
  }
}

async function readBytes(path: string, stdin: Readable): Promise<Buffer> {
  if (path !== STANDARD_INPUT && (await stat(path)).size > LARGEST_FILE) throw tooLarge();
  // A pipe reports no size, so also count the bytes as they arrive.
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === STANDARD_INPUT
    ? stdin
    : createReadStream(path)) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > LARGEST_FILE) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function displayNameOfFile(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : path;
}

/** Reads files, folders and standard input (`-`). If an object appears twice, the newer copy is kept. */
export async function readDump(
  paths: readonly string[],
  stdin: Readable,
): Promise<ClusterObject[]> {
  const files = new Set((await Promise.all(paths.map(expandPath))).flat());
  const objects = new Map<string, DumpedObject & { file: string }>();
  for (const path of files) {
    const file = displayNameOfFile(path);
    try {
      for (const dumped of parseDumpObjects(
        parseDocuments(decodeText(await readBytes(path, stdin))),
      )) {
        const { object, resourceVersion } = dumped;
        const other = objects.get(idOf(object));
        if (other?.object.uid && object.uid && other.object.uid !== object.uid) {
          throw new Error(
            `${other.file} has a different ${idOf(object)}; check one cluster at a time`,
          );
        }
        if (resourceVersion >= (other?.resourceVersion ?? 0))
          objects.set(idOf(object), { ...dumped, file });
      }
    } catch (error) {
      throw toReadError(file, error);
    }
  }
  return [...objects.values()].map(({ object }) => object);
}
