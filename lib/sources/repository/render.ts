// The objects that one Kustomization would apply: from a real build if one is needed and can run, else from the files.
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

/** A folder that declares one of these has to be built. A HelmRelease alone is no reason to, and Git holds no ExternalArtifacts. */
const KINDS_READ = ALL_FLUX_KINDS.filter(
  (kind) => kind !== 'HelmRelease' && kind !== 'ExternalArtifact',
);
const WORTH_BUILDING = manifestKindPattern(...KINDS_READ);
const WORTH_READING = manifestKindPattern(...KINDS_READ, 'ConfigMap', 'HelmRelease');
const ORIGIN = 'config.kubernetes.io/origin';

/** `isUnfinished`: a patch or a variable that could not be applied may still change it. */
export type DeclaredManifest = {
  manifest: Fields;
  file: string;
  isUnfinished: boolean;
  /** No file declares this object. */
  isImplied?: true;
};

export type Rendered = {
  objects: DeclaredManifest[];
  walked: Walk;
  /** Null without a program. */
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

/** Whether a build takes in a Flux object or a marker. */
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

/** `spec` is that of the Flux Kustomization, and `folder` its path. */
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
    // A single unpatched file can fail only by its syntax.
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
