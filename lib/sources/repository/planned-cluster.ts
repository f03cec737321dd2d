// Follows a cluster's Kustomizations from its entry folder, as kustomize-controller would.
import { normalisePath, showFolder } from '@/lib/model/folders';
import { canonicalGitUrl } from '@/lib/model/hosts';
import type { Ref } from '@/lib/model/identity';
import { DEFAULT_FLUX_NAMESPACE, isFluxKind, kindOf, KINDS, type Kind } from '@/lib/model/kinds';
import {
  idOf,
  isImageObject,
  keyOf,
  type ClusterObject,
  type GitRepository,
} from '@/lib/model/objects';
import { parseObject } from '@/lib/model/parse';
import { fields, text, textMap, type Fields } from '@/lib/model/parse/fields';
import { resolveSourceChain } from '@/lib/model/source-chain';
import { buildDumpSnapshot } from '@/lib/sources/dump/evaluate-dump';
import { listOf } from '@/lib/text/words';
import type { Builder } from './builder';
import type { EntryFolder } from './entries';
import { render, type DeclaredManifest, type Rendered } from './render';
import type { Tree } from './tree';
import { substitute, collectPostBuildVariables, type Variables } from './variables';
import { pathsOfFolder } from './walk';

const BOOTSTRAP = { namespace: DEFAULT_FLUX_NAMESPACE, name: DEFAULT_FLUX_NAMESPACE };
/** Used as this repository's URL when no manifest gives the real one. It is never contacted. */
const PLACEHOLDER_URL = 'ssh://localhost/this-repository';

export type PlannedObject = DeclaredManifest & { object: ClusterObject };
/** The result of building one folder for one Flux Kustomization, which is in `by`. */
export type AppliedFolder = Rendered & { by: PlannedObject };

/**
 * Declares an object that exists in the cluster but not in Git, such as the source that the cluster was
 * bootstrapped with.
 */
function declareImpliedObject(
  kind: Kind,
  { namespace, name }: Ref,
  spec: object,
  file: string,
): DeclaredManifest {
  const { group, versions } = KINDS[kind];
  return {
    manifest: { apiVersion: `${group}/${versions[0]}`, kind, metadata: { namespace, name }, spec },
    file,
    isUnfinished: false,
    isImplied: true,
  };
}

export class PlannedCluster {
  /** The objects that the cluster would have, keyed by `idOf`. */
  readonly objects = new Map<string, PlannedObject>();
  readonly appliedFolders: AppliedFolder[] = [];
  /** Messages about the parts of the cluster that could not be checked. Each becomes a blind spot. */
  readonly gaps = new Set<string>();
  /** The Kustomizations whose path does not exist in this repository. */
  readonly missingPaths: { by: PlannedObject; folder: string }[] = [];
  /** True if the cluster may also have objects that are not in this repository. */
  mayHaveOtherObjects: boolean;
  /** This repository's URL, as written in the cluster's GitRepository. It is null until one is found. */
  private url: string | null = null;
  /**
   * The source of the Kustomization that applies the entry folder. It certainly refers to this repository and
   * branch.
   */
  private ownSource: PlannedObject | undefined;
  private readonly followed = new Set<string>();

  constructor(
    private readonly tree: Tree,
    private readonly builder: Builder | null,
    readonly entry: EntryFolder,
  ) {
    this.mayHaveOtherObjects = entry.folder === null;
  }

  get name(): string {
    return this.entry.folder || '.';
  }

  async read(): Promise<this> {
    const {
      tree,
      builder,
      entry: { folder, parts },
    } = this;
    const roots = await Promise.all(
      parts.map((paths) => render(tree, builder, paths, folder ?? '', {})),
    );
    const found = roots.flatMap(({ objects }) => objects);
    const file = [...(roots[0]?.walked.files ?? [])][0] ?? '';
    const selfSync = found.find(({ manifest }) => {
      const { path } = fields(
        substitute(
          manifest,
          collectPostBuildVariables(fields(manifest.spec), () => undefined),
        ).spec,
      );
      return (
        manifest.kind === 'Kustomization' &&
        folder !== null &&
        path !== undefined &&
        normalisePath(text(path)) === folder
      );
    });
    const root = this.parse(
      selfSync ??
        declareImpliedObject(
          'Kustomization',
          { ...BOOTSTRAP, name: 'entry' },
          { path: folder ?? '', sourceRef: { kind: 'GitRepository', ...BOOTSTRAP } },
          file,
        ),
    );
    if (root?.object.kind !== 'Kustomization') return this;
    this.followed.add(idOf(root.object));
    if (folder !== null) this.objects.set(idOf(root.object), root);
    const rendered = selfSync
      ? [await render(tree, builder, parts.flat(), folder ?? '', fields(selfSync.manifest.spec))]
      : roots;
    this.addAppliedFolders(rendered.map((each) => ({ ...each, by: root })));
    const source = this.objects.get(idOf(root.object.source))?.object;
    if (source?.kind === 'GitRepository') this.url = source.url;
    if (selfSync) this.ownSource = this.objects.get(idOf(root.object.source));
    for (let next = this.unfollowed(); next.length > 0; next = this.unfollowed())
      this.addAppliedFolders((await Promise.all(next.map((each) => this.follow(each)))).flat());
    if (folder !== null || this.url === null) this.implySource(root.object.source, file);
    return this;
  }

  /** Whether a GitRepository refers to the repository that is being linted. */
  isThisRepository({ location, url }: GitRepository): boolean {
    return this.url === null || url === PLACEHOLDER_URL || location === canonicalGitUrl(this.url);
  }

  private implySource(ref: Ref, file: string): void {
    if (!this.objects.has(idOf({ kind: 'GitRepository', ...ref })))
      this.add(
        declareImpliedObject(
          'GitRepository',
          ref,
          { url: this.url ?? PLACEHOLDER_URL, ref: { branch: 'main' } },
          file,
        ),
      );
  }

  private unfollowed(): PlannedObject[] {
    return [...this.objects]
      .filter(([id, { object }]) => object.kind === 'Kustomization' && !this.followed.has(id))
      .map(([, planned]) => planned);
  }

  /**
   * Returns the folders of this repository that a Kustomization builds, or none if it uses another
   * repository.
   */
  private foldersOf({ object, file }: PlannedObject): string[] {
    if (object.kind !== 'Kustomization') return [];
    const { source, folder } = object;
    const found = this.objects.get(idOf(source))?.object;
    if (source.kind === 'ExternalArtifact')
      return resolveSourceChain(
        buildDumpSnapshot(
          [...this.objects.values()].map((each) => each.object),
          0,
        ),
        object,
      ).folders.filter((each) => this.tree.folders.has(each));
    const isHere = this.tree.folders.has(folder);
    if (found?.kind === 'GitRepository' && this.url !== null)
      return this.isThisRepository(found) ? [folder] : [];
    if (
      !found &&
      source.kind === 'GitRepository' &&
      (isHere || keyOf(source) === keyOf(BOOTSTRAP))
    ) {
      this.implySource(source, file);
      return [folder];
    }
    // It is unknown whether the source refers to this repository. Assume that it does if the path exists
    // here.
    if (!isHere || folder === '') return [];
    if (found?.kind === 'GitRepository') this.url = found.url;
    return [folder];
  }

  /**
   * Whether a missing folder is certainly an error. It is not if the folder could come from a Git submodule,
   * or from the GitRepository's `include` field.
   */
  private mustExistHere({ object, isUnfinished }: PlannedObject, folder: string): boolean {
    const { ownSource, tree } = this;
    return (
      ownSource !== undefined &&
      object.kind === 'Kustomization' &&
      idOf(object.source) === idOf(ownSource.object) &&
      !(isUnfinished || object.suspended || folder.includes('$')) &&
      !(fields(ownSource.manifest.spec).include ?? tree.files.has('.gitmodules'))
    );
  }

  private async follow(by: PlannedObject): Promise<AppliedFolder[]> {
    const { object, manifest } = by;
    this.followed.add(idOf(object));
    const folders = this.foldersOf(by);
    const missing = folders.find((folder) => !this.tree.folders.has(folder));
    if (folders.length === 0 || missing !== undefined) {
      this.mayHaveOtherObjects ||=
        missing === undefined || missing.includes('$') || by.isUnfinished;
      if (missing !== undefined && this.mustExistHere(by, missing))
        this.missingPaths.push({ by, folder: missing });
      else
        this.gaps.add(
          `Kustomization ${keyOf(object)} ${by.isUnfinished ? 'depends on a patch or a variable that could not be applied' : missing === undefined ? 'applies files from outside this repository' : `applies ${showFolder(missing)}, which is not a folder in this repository`}, so its files were not checked.`,
        );
      return [];
    }
    return Promise.all(
      folders.map(async (folder) => ({
        ...(await render(
          this.tree,
          this.builder,
          pathsOfFolder(this.tree, folder),
          folder,
          fields(manifest.spec),
        )),
        by,
      })),
    );
  }

  private addAppliedFolders(applications: AppliedFolder[]): void {
    // Collect all ConfigMaps first, because one Kustomization may read variables from a ConfigMap that
    // another applies.
    for (const each of applications.flatMap(({ objects }) => objects)) {
      const { namespace, name } = fields(each.manifest.metadata);
      if (each.manifest.kind === 'ConfigMap')
        this.configMaps.set(`${text(namespace)}/${text(name)}`, each.manifest);
    }
    for (const application of applications) {
      const { by, objects, walked } = application;
      const spec = fields(by.manifest.spec);
      this.appliedFolders.push(application);
      for (const file of walked.remote)
        this.gaps.add(
          `${file} refers to a resource outside this repository. That resource was not downloaded or checked.`,
        );
      const variables = collectPostBuildVariables(spec, (name) =>
        this.configMaps.get(`${by.object.namespace}/${name}`),
      );
      for (const declared of objects)
        this.apply(declared, variables, {
          ...ownerLabelsOf(by.object),
          ...textMap(fields(spec.commonMetadata).labels),
        });
    }
  }

  private readonly configMaps = new Map<string, Fields>();

  private apply(
    declared: DeclaredManifest,
    variables: Variables | null,
    labels: Record<string, string>,
  ): void {
    const unknown = new Set<string>();
    const manifest = substitute(declared.manifest, variables, (name) => unknown.add(name));
    const metadata = fields(manifest.metadata);
    const planned = this.add({
      ...declared,
      manifest: {
        ...manifest,
        metadata: { ...metadata, labels: { ...textMap(metadata.labels), ...labels } },
      },
      isUnfinished: declared.isUnfinished || unknown.size > 0,
    });
    const object = planned?.object;
    if (object && unknown.size > 0 && isImageObject(object))
      this.gaps.add(
        `${declared.file} uses ${listOf([...unknown].map((name) => `\${${name}}`))}, whose value is not in the repository.`,
      );
    if (object?.kind === 'ResourceSet') {
      this.mayHaveOtherObjects = true;
      this.gaps.add(
        `ResourceSet ${keyOf(object)} generates objects from templates. Lint does not render the templates, so those objects were not checked.`,
      );
    }
    if (object?.kind === 'ArtifactGenerator')
      for (const { name } of object.outputs)
        this.add(
          declareImpliedObject(
            'ExternalArtifact',
            { namespace: object.namespace, name },
            { sourceRef: { kind: object.kind, name: object.name } },
            declared.file,
          ),
        );
  }

  private parse(declared: DeclaredManifest): PlannedObject | null {
    const { apiVersion, kind: written } = declared.manifest;
    const kind = kindOf(text(apiVersion), text(written));
    const object = kind && parseObject(kind, { ...declared.manifest, status: undefined });
    return object && (isFluxKind(object.kind) || object.kind === 'Deployment')
      ? { ...declared, object }
      : null;
  }

  private add(declared: DeclaredManifest): PlannedObject | null {
    const planned = this.parse(declared);
    if (planned) this.objects.set(idOf(planned.object), planned);
    return planned;
  }
}

function ownerLabelsOf({ namespace, name }: Ref): Record<string, string> {
  return {
    'kustomize.toolkit.fluxcd.io/name': name,
    'kustomize.toolkit.fluxcd.io/namespace': namespace,
  };
}
