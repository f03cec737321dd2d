// Works out which objects a Kustomization would apply. It runs a real build when one is needed and possible,
// and otherwise reads the files directly.
import { isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import { normalisePath } from '@/lib/model/folders';
import { ALL_FLUX_KINDS } from '@/lib/model/kinds';
import { fields, isFields, list, text, type Fields } from '@/lib/model/parse/fields';
import { cached } from '@/lib/model/tracking/cached';
import { parseYaml } from '@/lib/text/yaml';
import type { Builder, BuildFailure, BuildResult } from './builder';
import { findSyntaxError } from './syntax';
import { manifestKindPattern, isManifest, type Tree } from './tree';
import { patchedKinds, walk, type Walk } from './walk';

/**
 * A folder is built if it declares one of these kinds. A HelmRelease alone does not need a build, and
 * ExternalArtifacts are never stored in Git.
 */
const KINDS_READ = ALL_FLUX_KINDS.filter(
  (kind) => kind !== 'HelmRelease' && kind !== 'ExternalArtifact',
);
const WORTH_BUILDING = manifestKindPattern(...KINDS_READ);
const WORTH_READING = manifestKindPattern(...KINDS_READ, 'ConfigMap', 'HelmRelease');
const ORIGIN = 'config.kubernetes.io/origin';

/**
 * `isUnfinished` is true if a patch or a variable could not be applied, so the cluster may get a different
 * object.
 */
export type DeclaredManifest = {
  manifest: Fields;
  file: string;
  isUnfinished: boolean;
  /** True if no file declares this object, and Tagtrail only assumes that the cluster has it. */
  isImplied?: true;
};

export type Rendered = {
  objects: DeclaredManifest[];
  walked: Walk;
  /** Runs the build. It is null if kustomize, kubectl and flux are all missing. */
  build: (() => Promise<BuildResult>) | null;
  failure: BuildFailure | null;
};

const outputs = new WeakMap<BuildResult, DeclaredManifest[]>();

function parseBuildOutput(built: { output: string }): DeclaredManifest[] {
  const documents = outputs.has(built)
    ? []
    : built.output
        .split(/^---$/m)
        .filter((each) => WORTH_READING.test(each) || each.includes('fluxcd/'));
  const objects =
    outputs.get(built) ??
    documents
      .flatMap(parseYaml)
      .filter(isFields)
      .map((manifest) => {
        const origin = fields(
          parseYaml(text(fields(fields(manifest.metadata).annotations)[ORIGIN]))[0],
        );
        return {
          manifest,
          file: normalisePath(text(origin.path ?? origin.configuredIn)).replace(/^files\//, ''),
          isUnfinished: false,
        };
      });
  outputs.set(built, objects);
  return objects;
}

function readWithoutBuilding(
  tree: Tree,
  { resources, patched }: Walk,
  spec: Fields,
): DeclaredManifest[] {
  const uncertain = new Set([...patched, ...patchedKinds(tree, '', spec)]);
  return resources
    .filter(({ file }) => WORTH_READING.test(tree.textOf(file)))
    .flatMap(({ file, namespace }) =>
      tree
        .documentsIn(file)
        .filter(isManifest)
        .map((manifest) => {
          const metadata = fields(manifest.metadata);
          return {
            manifest: {
              ...manifest,
              metadata: {
                ...metadata,
                namespace: spec.targetNamespace ?? (namespace || metadata.namespace),
              },
            },
            file,
            isUnfinished: uncertain.has('*') || uncertain.has(text(manifest.kind)),
          };
        }),
    );
}

function declaresFluxObject(tree: Tree, { resources }: Walk): boolean {
  return resources.some(({ file }) => WORTH_BUILDING.test(tree.textOf(file)));
}

/** Whether a build includes a Flux object or a marker. */
export function concernsFlux(tree: Tree, walked: Walk): boolean {
  return (
    declaresFluxObject(tree, walked) ||
    [...walked.files].some((file) => markedFilesIn(tree).has(file))
  );
}

/** The YAML files of a build that do not parse. */
export function findInvalidFiles(tree: Tree, { resources, files }: Walk): string[] {
  const manifests = new Set(resources.map(({ file }) => file));
  return [...files].filter(
    (file) =>
      (manifests.has(file) || isKustomizeFile(file) || /\.ya?ml$/.test(file)) &&
      findSyntaxError(tree, file),
  );
}

const markedFilesIn = cached(({ index }: Tree) => new Set(index.markers.map(({ file }) => file)));

/** `spec` is the Flux Kustomization's spec, and `folder` is the folder in its `spec.path`. */
export async function render(
  tree: Tree,
  builder: Builder | null,
  paths: string[],
  folder: string,
  spec: Fields,
): Promise<Rendered> {
  const components = list(spec.components)
    .map((each) => normalisePath(`${folder}/${text(each)}`))
    .filter((each) => tree.folders.has(each));
  const walked = walk(tree, [...paths, ...components]);
  const build = builder && (() => builder.build(paths, components, spec, walked));
  const isWorthBuilding = (): boolean =>
    // A single file with no patches needs a build only if it declares a Flux object or has a syntax error.
    (walked.files.size > 1 || spec.patches
      ? concernsFlux(tree, walked)
      : declaresFluxObject(tree, walked)) ||
    walked.missing.length > 0 ||
    findInvalidFiles(tree, walked).length > 0;
  const built = build && isWorthBuilding() ? await build() : null;
  return built && 'output' in built
    ? { objects: parseBuildOutput(built), walked, build, failure: null }
    : { objects: readWithoutBuilding(tree, walked, spec), walked, build, failure: built };
}
