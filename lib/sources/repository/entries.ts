// Finds the folders that clusters start from.
import { baseName } from '@/lib/analysis/markers/file-names';
import { folderOf, isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import { ancestorsOf, isWithin, normalisePath, pathsOverlap } from '@/lib/model/folders';
import { groupBy } from '@/lib/model/group-by';
import { DEFAULT_FLUX_NAMESPACE, kindOf, KINDS } from '@/lib/model/kinds';
import { fields, text, type Fields } from '@/lib/model/parse/fields';
import { isBrokenManifest } from './syntax';
import { manifestKindPattern, type Tree } from './tree';
import { pathsOfFolder, walk } from './walk';

/** `parts` are built one by one. Without `folder`, no cluster was found, and they are all that the repository holds. */
export type EntryFolder = { folder: string | null; parts: string[][] };

const SYNCS = manifestKindPattern('Kustomization', 'FluxInstance');

/** A sync file with a syntax error still has to lead to its cluster, or the error would go unchecked. */
function readSyncDocuments(tree: Tree, file: string): Fields[] {
  const documents = tree.documentsIn(file);
  if (documents.length > 0 || !isBrokenManifest(tree, file)) return documents;
  return [...tree.textOf(file).matchAll(/^\s+path: *["']?([^\s"']+)/gm)]
    .filter(([, path = '']) => isWithin(file, normalisePath(path)))
    .map(([, path]) => ({
      apiVersion: `${KINDS.Kustomization.group}/v1`,
      kind: 'Kustomization',
      spec: { path, sourceRef: { name: DEFAULT_FLUX_NAMESPACE } },
    }));
}

/** The folder that each Flux Kustomization or FluxInstance applies, as its file spells it. */
export function findSyncs(tree: Tree): { file: string; folder: string; isInstance: boolean }[] {
  const files = [...tree.files].filter(
    ([file, content]) => !isKustomizeFile(file) && SYNCS.test(content),
  );
  return files.flatMap(([file]) =>
    readSyncDocuments(tree, file).flatMap(({ apiVersion, kind, spec }) => {
      const isInstance = kind === 'FluxInstance';
      const { path, sourceRef } = fields(isInstance ? fields(spec).sync : spec);
      // Every repository has a root, so that path means this one only for the source that a bootstrap makes.
      const mayBeHere =
        normalisePath(text(path)) !== '' ||
        isInstance ||
        fields(sourceRef).name === DEFAULT_FLUX_NAMESPACE;
      return path &&
        mayBeHere &&
        (isInstance || kindOf(text(apiVersion), text(kind)) === 'Kustomization')
        ? [{ file, folder: normalisePath(text(path)), isInstance }]
        : [];
    }),
  );
}

export function entryAt(tree: Tree, folder: string): EntryFolder {
  return { folder, parts: [pathsOfFolder(tree, folder)] };
}

/** What no kustomization includes, and no Flux Kustomization names. */
function findUnreferencedParts(tree: Tree, applied: string[]): string[][] {
  const kustomized = [...tree.folders].filter((folder) => {
    const file = tree.kustomizeFileIn(folder);
    return (
      file &&
      (tree.documentsIn(file).some(({ kind }) => kind !== 'Component') ||
        isBrokenManifest(tree, file))
    );
  });
  const included = new Set([
    ...kustomized.flatMap((folder) =>
      [...walk(tree, [folder]).files].filter((file) => file !== tree.kustomizeFileIn(folder)),
    ),
    ...applied
      .filter(Boolean)
      .flatMap((folder) => [...walk(tree, pathsOfFolder(tree, folder)).files]),
  ]);
  const tops = kustomized.filter((folder) => !included.has(tree.kustomizeFileIn(folder) ?? ''));
  const isLoose = (file: string): boolean =>
    /\.ya?ml$/.test(file) &&
    !included.has(file) &&
    !ancestorsOf(file).some(
      (folder) =>
        tree.kustomizeFileIn(folder) ?? tree.files.has(normalisePath(`${folder}/Chart.yaml`)),
    );
  return [...tops, ...[...tree.files.keys()].filter(isLoose).sort()].map((path) => [path]);
}

/** Such a folder cannot be applied whole, since every object would be there twice, so it is not a cluster's. */
function holdsBaseAndOverlays(tree: Tree, folder: string): boolean {
  const paths = pathsOfFolder(tree, folder).filter((path) => tree.folders.has(path));
  return paths.some((overlay) => {
    const { files } = walk(tree, [overlay]);
    return paths.some((base) => base !== overlay && files.has(tree.kustomizeFileIn(base) ?? ''));
  });
}

export function findEntries(tree: Tree): EntryFolder[] {
  const syncs = findSyncs(tree).filter(({ folder }) => tree.folders.has(folder));
  const filesOf = (folder: string): Set<string> => walk(tree, pathsOfFolder(tree, folder)).files;
  // A bootstrapped cluster applies the file that tells it what to apply.
  const certain = [...groupBy(syncs, ({ folder }) => folder)]
    .filter(([folder, own]) => {
      const files = filesOf(folder);
      // A broken kustomization file hides the files that it lists.
      const isHidden = (file: string): boolean =>
        [...files].some(
          (each) =>
            isKustomizeFile(each) &&
            isWithin(file, folderOf(each)) &&
            isWithin(file, folder) &&
            isBrokenManifest(tree, each),
        );
      return own.some(({ file, isInstance }) => isInstance || files.has(file) || isHidden(file));
    })
    .map(([folder]) => folder);
  const taken = new Set(certain.flatMap((folder) => [...filesOf(folder)]));
  const byName = [...tree.folders].filter(
    (folder) =>
      baseName(folderOf(folder)) === 'clusters' &&
      !certain.some((each) => pathsOverlap(each, folder)) &&
      !syncs.some((each) => each.folder === folder) &&
      !holdsBaseAndOverlays(tree, folder),
  );
  const files = new Map(byName.map((folder) => [folder, [...filesOf(folder)]]));
  const isShared = (folder: string, own: string[]): boolean =>
    own.every(
      (file) =>
        taken.has(file) ||
        [...files].some(([other, theirs]) => other !== folder && theirs.includes(file)),
    );
  const folders = [
    ...certain,
    ...[...files].filter(([folder, own]) => !isShared(folder, own)).map(([folder]) => folder),
  ].sort();
  return folders.length > 0
    ? folders.map((folder) => entryAt(tree, folder))
    : [
        {
          folder: null,
          parts: findUnreferencedParts(
            tree,
            syncs.map(({ folder }) => folder),
          ),
        },
      ];
}
