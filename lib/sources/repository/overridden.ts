// Finds the markers that have no effect because an overlay or a patch overrides the tag on a line with no
// marker.
import { uniqBy } from 'es-toolkit';
import type { Override } from '@/lib/analysis/markers/file-facts';
import { folderOf, isKustomizeFile } from '@/lib/analysis/markers/inclusions';
import type { Marker, TagLine } from '@/lib/analysis/markers/marker';
import { tagLinesIn } from '@/lib/analysis/markers/tag-lines';
import { formatFileLine } from '@/lib/analysis/trace/marker-lookup';
import { groupBy } from '@/lib/model/group-by';
import { fields } from '@/lib/model/parse/fields';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { cached } from '@/lib/model/tracking/cached';
import { formatYaml } from '@/lib/text/yaml';
import type { AppliedFolder } from './planned-cluster';
import { PROBE, type Tree } from './tree';
import { walk } from './walk';

/**
 * An unmarked line that sets a tag. `isImageSetting` is true for a line under a kustomization's `images`
 * field, which overrides the tag in every resource of that kustomization.
 */
type OverrideCandidate = TagLine & { isImageSetting: boolean };

const linesByFile = cached(({ index }: Tree) => groupBy(index.tagLines, ({ file }) => file));

function imageIn({ value, beside }: Pick<Marker, 'value' | 'beside'>): string | undefined {
  const name =
    /[:/]/.test(value ?? '') && !value?.startsWith('sha256:')
      ? parseImageRef(value ?? '').name
      : beside;
  return name?.split('/').at(-1);
}

/**
 * Finds the unmarked tags that could override a marker in this build. They can be in the kustomization files,
 * in their patches, or in the Flux Kustomization.
 */
function findCandidates(tree: Tree, { walked, by }: AppliedFolder): OverrideCandidate[] {
  const resources = new Set(walked.resources.map(({ file }) => file));
  const inFiles = [...walked.files]
    .filter((file) => !resources.has(file))
    .flatMap((file) => linesByFile(tree).get(file) ?? []);
  const { images, patches } = fields(by.manifest.spec);
  const inSpec = (['images', 'patches'] as const).flatMap((key) =>
    tagLinesIn(by.file, formatYaml({ images, patches }[key] ?? []))
      .filter(({ value }) => !value.includes(PROBE))
      .map((line) => ({
        ...line,
        isImageSetting: key === 'images',
        line:
          linesByFile(tree)
            .get(by.file)
            ?.find(({ value }) => value === line.value)?.line ??
          tree.locate(by.file, by.object, ['spec', key]).line,
      })),
  );
  const isImageSetting = ({ file, line }: TagLine): boolean =>
    isKustomizeFile(file) &&
    /\b(newTag|digest)\b/.test(tree.textOf(file).split('\n')[line - 1] ?? '');
  return [...inFiles.map((line) => ({ ...line, isImageSetting: isImageSetting(line) })), ...inSpec];
}

function mayOverride(tree: Tree, candidate: OverrideCandidate, marker: Marker): boolean {
  const image = imageIn(candidate);
  if (image && image === imageIn(marker)) return true;
  // A patch may set only the tag, without the image name. It then matches by the YAML key and the object's
  // name.
  const isBareTag =
    !/[:/]/.test(candidate.value) && !candidate.beside?.includes('/') && !candidate.isImageSetting;
  const line = tree.textOf(candidate.file).split('\n')[candidate.line - 1] ?? '';
  return (
    isBareTag &&
    marker.object !== null &&
    line.includes(`${marker.key}:`) &&
    tree.textOf(candidate.file).includes(marker.object.name)
  );
}

/**
 * Finds the unmarked line that overrides a marker's tag. Returns null if the tag survives the build, or if
 * another marker overrides it.
 */
async function findOverride(
  tree: Tree,
  application: AppliedFolder,
  candidates: OverrideCandidate[],
  marker: Marker,
): Promise<OverrideCandidate | null> {
  const likely = candidates.filter((each) => mayOverride(tree, each, marker));
  if (likely.length === 0) return null;
  const built = await application.build?.();
  if (built && 'output' in built)
    return built.output.includes(tree.probes.get(marker) ?? '')
      ? null
      : (likely.find(({ value }) => built.output.includes(value)) ?? null);
  const takesIn = ({ file }: OverrideCandidate): boolean =>
    file !== marker.file &&
    (!isKustomizeFile(file) || walk(tree, [folderOf(file)]).files.has(marker.file));
  return likely.find((each) => each.isImageSetting && takesIn(each)) ?? null;
}

export async function findOverrides(
  tree: Tree,
  applications: AppliedFolder[],
): Promise<Override[]> {
  const markersIn = groupBy([...tree.probes.keys()], ({ file }) => file);
  const uses = await Promise.all(
    applications.flatMap((application) => {
      const markers = [...application.walked.files].flatMap((file) => markersIn.get(file) ?? []);
      const candidates = markers.length > 0 ? findCandidates(tree, application) : [];
      return markers.map(async (marker) => ({
        marker,
        by: await findOverride(tree, application, candidates, marker),
      }));
    }),
  );
  const working = new Set(uses.filter(({ by }) => !by).map(({ marker }) => marker));
  const overrides = uses.flatMap(({ marker, by }) =>
    by ? [{ marker, by, isIntentional: !by.isImageSetting && working.has(marker) }] : [],
  );
  return uniqBy(overrides, (each) => `${formatFileLine(each.by)} ${each.marker.policy?.name}`);
}
