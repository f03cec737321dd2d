// Finds the files that a kustomize build would read, without running kustomize. The result decides whether a
// build is needed, and replaces the build when none can run.
import { baseName } from '@/lib/analysis/markers/file-names';
import { folderOf, isKustomizeFile, findReferencedPaths } from '@/lib/analysis/markers/inclusions';
import { normalisePath } from '@/lib/model/folders';
import { groupBy } from '@/lib/model/group-by';
import { fields, isFields, list, text, type Fields } from '@/lib/model/parse/fields';
import { cached } from '@/lib/model/tracking/cached';
import { isBrokenManifest } from './syntax';
import { isManifest, type Tree } from './tree';

export type Walk = {
  /** The manifest files, each with the namespace that a kustomization sets for it. */
  resources: { file: string; namespace: string }[];
  /**
   * Every file that the build reads: manifests, kustomization files, patches and any other referenced files.
   */
  files: Set<string>;
  /** The kustomization files that name something outside the repository. */
  remote: string[];
  /** The resources that a kustomization names, and that do not exist. */
  missing: string[];
  /** The kinds that a patch may change. `*` means any kind. */
  patched: Set<string>;
};

export function isRemote(entry: unknown): boolean {
  return /^(\w+:\/\/|git(@|::)|\/|(github|gitlab|bitbucket)\.\w+[/:])|\?ref=/.test(
    text(isFields(entry) ? entry.path : entry),
  );
}

export function patchedKinds(tree: Tree, folder: string, spec: Fields): string[] {
  const rewritesAny = [
    'namePrefix',
    'nameSuffix',
    'replacements',
    'transformers',
    'commonLabels',
    'labels',
  ].some((key) => spec[key]);
  const patches = [spec.patches, spec.patchesStrategicMerge, spec.patchesJson6902].flatMap(list);
  return [
    ...(rewritesAny ? ['*'] : []),
    ...patches.flatMap((patch) => {
      const { path = patch, target, patch: inline } = fields(patch);
      if (target) return text(fields(target).kind).match(/^\w+$/) ?? '*';
      const content =
        text(inline) || tree.textOf(normalisePath(`${folder}/${text(path)}`)) || text(patch);
      return [...content.matchAll(/^\s*kind: *["']?(\w+)/gm)].map(([, kind = '']) => kind);
    }),
  ];
}

const childrenIn = cached((tree: Tree) =>
  groupBy([...tree.files.keys(), ...tree.folders].filter(Boolean).sort(), folderOf),
);

/**
 * Flux generates a kustomization file for a folder that has none. This returns the resources that it would
 * list, leaving out YAML files that are not manifests.
 */
export function generatedResources(tree: Tree, folder: string): string[] {
  return (childrenIn(tree).get(folder) ?? []).flatMap((path) => {
    if (baseName(path).startsWith('.')) return [];
    if (tree.folders.has(path))
      return tree.kustomizeFileIn(path) ? [path] : generatedResources(tree, path);
    if (!/\.ya?ml$/.test(path) || isKustomizeFile(path)) return [];
    const documents = tree.documentsIn(path);
    // A file with a syntax error stays in, so that the build fails as it would in the cluster.
    const isBroken = documents.length === 0 && isBrokenManifest(tree, path);
    return documents.some(isManifest) || isBroken ? [path] : [];
  });
}

/** Each item of `paths` is either a manifest file or a folder with a kustomization file. */
export function walk(tree: Tree, paths: string[]): Walk {
  const found: Walk = {
    resources: [],
    files: new Set(),
    remote: [],
    missing: [],
    patched: new Set(),
  };
  const seen = new Set<string>();
  const visit = (path: string, namespace: string): void => {
    const kustomizeFile = tree.kustomizeFileIn(path);
    if (!kustomizeFile && !tree.files.has(path)) return void found.missing.push(path);
    if (seen.has(`${path} ${namespace}`)) return;
    seen.add(`${path} ${namespace}`);
    found.files.add(kustomizeFile ?? path);
    if (!kustomizeFile) return void found.resources.push({ file: path, namespace });
    const [spec = {}] = tree.documentsIn(kustomizeFile);
    for (const named of findReferencedPaths(kustomizeFile, tree.textOf(kustomizeFile)))
      if (tree.files.has(named)) found.files.add(named);
    for (const kind of patchedKinds(tree, path, spec)) found.patched.add(kind);
    if (Object.values(spec).flatMap(list).some(isRemote)) found.remote.push(kustomizeFile);
    for (const entry of [spec.resources, spec.bases, spec.components]
      .flatMap(list)
      .filter((each) => !isRemote(each)))
      visit(normalisePath(`${path}/${text(entry)}`), namespace || text(spec.namespace));
  };
  for (const path of paths) visit(path, '');
  return found;
}

/**
 * Returns the paths to build for a folder: the folder itself if it has a kustomization file, or else its
 * manifests.
 */
export function pathsOfFolder(tree: Tree, folder: string): string[] {
  return tree.kustomizeFileIn(folder) ? [folder] : generatedResources(tree, folder);
}
