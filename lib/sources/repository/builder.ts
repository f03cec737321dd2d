// Runs the real kustomize, kubectl or flux on a copy of the files, so that nothing is written into the checkout.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { mayHoldMarkers } from '@/lib/analysis/markers/file-names';
import { folderOf, isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import { LARGEST_ARCHIVE } from '@/lib/analysis/markers/limits';
import { ancestorsOf } from '@/lib/model/folders';
import { list, type Fields } from '@/lib/model/parse/fields';
import { redact } from '@/lib/text/redact';
import { MINUTE } from '@/lib/text/time';
import { messageOf } from '@/lib/text/words';
import { formatYaml } from '@/lib/text/yaml';
import type { Tree } from './tree';
import { isRemote, type Walk } from './walk';

const UNRESTRICTED = ['--load-restrictor', 'LoadRestrictionsNone', '.'];

/** The programs that can build a kustomization, with their arguments. The fastest program is listed first. */
const PROGRAMS = {
  kustomize: ['build', ...UNRESTRICTED],
  kubectl: ['kustomize', ...UNRESTRICTED],
  flux: [
    'build',
    'kustomization',
    'lint',
    '--dry-run',
    '--path=.',
    '--kustomization-file=flux.yaml',
  ],
};

const FLUX_KUSTOMIZATION = {
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name: 'lint', namespace: 'flux-system' },
  spec: { path: '.' },
};

export type Program = keyof typeof PROGRAMS;

export function programOnPath(): Program | null {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return (
    (Object.keys(PROGRAMS) as Program[]).find((name) =>
      folders.some((folder) => ['', '.exe'].some((end) => existsSync(join(folder, name + end)))),
    ) ?? null
  );
}

/**
 * `didNotFinish` is true if the program crashed, timed out or could not start. The files may then still be
 * valid.
 */
export type BuildFailure = { error: string; didNotFinish: boolean };
export type BuildResult = { output: string } | BuildFailure;

export class Builder {
  private readonly copied = new Set<string>();
  private readonly builds = new Map<string, Promise<BuildResult>>();
  /** One queue of builds for each CPU core. The builds in a queue run one after another. */
  private readonly queues: Promise<unknown>[] = Array.from(
    { length: Math.min(availableParallelism(), 8) },
    () => Promise.resolve(),
  );
  private readonly patchesDefinitions: boolean;

  /** `scratch` is an empty temporary folder, into which the files are copied for building. */
  constructor(
    private readonly program: Program,
    private readonly tree: Tree,
    private readonly scratch: string,
  ) {
    this.patchesDefinitions = [...tree.files.values()].some((content) =>
      /target:\s[^]{0,200}kind: CustomResourceDefinition/.test(content),
    );
  }

  /**
   * Builds `paths` with the settings in a Flux Kustomization's `spec`. Each object in the output has an
   * annotation that names its source file.
   */
  build(
    paths: string[],
    components: string[],
    spec: Fields,
    { files }: Walk,
  ): Promise<BuildResult> {
    const inCopy = (path: string): string => `../files/${path}`;
    const { patches, images, targetNamespace: namespace, namePrefix, nameSuffix } = spec;
    const wrapper = formatYaml({
      resources: paths.map(inCopy),
      components: components.map(inCopy),
      patches,
      images,
      namespace,
      namePrefix,
      nameSuffix,
      buildMetadata: ['originAnnotations'],
    });
    const known = this.builds.get(wrapper);
    if (known) return known;
    for (const file of files) this.copy(file);
    const [folder, queue] = [`build-${this.builds.size}`, this.builds.size % this.queues.length];
    this.write(`${folder}/kustomization.yaml`, wrapper);
    this.write(`${folder}/flux.yaml`, formatYaml(FLUX_KUSTOMIZATION));
    const built = Promise.resolve(this.queues[queue]).then(async () => {
      const first = await this.run(folder);
      return 'error' in first && this.copyNeighbours(files) ? this.run(folder) : first;
    });
    this.queues[queue] = built;
    this.builds.set(wrapper, built);
    return built;
  }

  private run(folder: string): Promise<BuildResult> {
    // Some kubectl wrappers contact the cluster to choose a kubectl version. Hiding the kubeconfig prevents
    // that.
    const env = {
      ...process.env,
      KUBECONFIG: join(this.scratch, 'none'),
      GIT_ALLOW_PROTOCOL: 'none',
      // Each core already runs one short build, so extra Go threads and garbage collections would only slow
      // it down.
      GOGC: '400',
      GOMAXPROCS: '1',
    };
    return promisify(execFile)(this.program, PROGRAMS[this.program], {
      cwd: join(this.scratch, folder),
      env,
      maxBuffer: LARGEST_ARCHIVE,
      timeout: 2 * MINUTE,
    }).then(
      ({ stdout }) => ({ output: stdout }),
      (error: { stderr?: string; code?: unknown }) => ({
        didNotFinish: error.code !== 1 || !error.stderr,
        error: redact(error.stderr || messageOf(error))
          .replace(/^E\d{4} .*?"command failed" err="(.*)"\s*$/s, '$1')
          .replaceAll(`${this.scratch}/files/`, '')
          .replaceAll('../files/', '')
          .trim()
          .slice(-600),
      }),
    );
  }

  /**
   * Copies more files before a failed build is retried, because `walk` can miss an input, such as a file that
   * a transformer refers to. It copies every file that may contain markers, and everything in or below the
   * folders of the build's files. Returns false if there was nothing more to copy.
   */
  private copyNeighbours(files: ReadonlySet<string>): boolean {
    const folders = new Set([...files].map(folderOf));
    const isNear = (file: string): boolean =>
      ancestorsOf(file).some((each) => each && folders.has(each));
    for (const file of this.tree.files.keys())
      if (mayHoldMarkers(file) || isNear(file)) this.copy(file);
    return this.copied.size > files.size;
  }

  private copy(file: string): void {
    if (this.copied.has(file)) return;
    this.copied.add(file);
    const content = this.tree.readContent(file);
    if (typeof content !== 'string') return this.write(`files/${file}`, content);
    const [spec = {}] = isKustomizeFile(file) ? this.tree.documentsIn(file) : [];
    if (Object.values(spec).flatMap(list).some(isRemote)) {
      const local = Object.entries(spec).map(([key, value]) => [
        key,
        Array.isArray(value) ? value.filter((each) => !isRemote(each)) : value,
      ]);
      return this.write(`files/${file}`, formatYaml(Object.fromEntries(local)));
    }
    // Remove the `spec` of each CRD, unless a patch targets CRDs. Their schemas take most of the build time,
    // and contain no images.
    const shortened = this.patchesDefinitions
      ? content
      : content
          .split(/^(?=---)/m)
          .map((document) =>
            /^kind: CustomResourceDefinition$/m.test(document)
              ? document.replace(/^spec:\n(?:(?:[ #].*)?\n)*/m, 'spec: {}\n')
              : document,
          )
          .join('');
    this.write(`files/${file}`, shortened);
  }

  private write(path: string, content: string | Buffer): void {
    const file = join(this.scratch, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}
