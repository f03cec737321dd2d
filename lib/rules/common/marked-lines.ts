import type { Context } from '@/lib/analysis/context';
import { predictScanFailure } from '@/lib/analysis/failures/predicted';
import { formatFileLine } from '@/lib/analysis/trace/marker-lookup';
import { suggestMarkerField, workingMarkersOf } from '@/lib/analysis/trace/policy-markers';
import { canonicalImage } from '@/lib/model/hosts';
import { repositoryOf } from '@/lib/model/links';
import { dataOf, named } from '@/lib/model/mentions';
import type { ImagePolicy } from '@/lib/model/objects';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import type { Verdict } from '@/lib/rules/rule';
import { say } from '@/lib/text/spans';
import { buildMarkerEvidence, buildMarkerVerdicts } from './marker-sources';

// The checks of `marker-problem` for manifests alone. On a cluster, the workload itself shows these faults.

const lastPathSegment = (image: string): string | undefined => image.split('/').at(-1);

export function wrongImage(context: Context, policy: ImagePolicy): Verdict<'wrong-image'>[] {
  const repository = repositoryOf(context.snapshot, policy);
  if (
    !repository ||
    predictScanFailure(repository) ||
    [policy, repository].some((each) => context.files?.isPartlyRendered(each))
  )
    return [];
  const scanned = canonicalImage(repository.image);
  const markers = workingMarkersOf(context, policy)
    .map(({ marker }) => marker)
    .filter((marker) => !suggestMarkerField(marker) && !marker.conflictingTagMarker);
  return buildMarkerVerdicts(context, markers, (marker) => {
    const isTag = marker.field === 'tag';
    const written = isTag
      ? marker.beside
      : marker.field !== 'digest' && parseImageRef(marker.value ?? '').name;
    // A tag alone may well be pulled through a mirror, under another host.
    const differs =
      written &&
      !written.includes('$') &&
      (isTag
        ? lastPathSegment(written) !== lastPathSegment(scanned)
        : canonicalImage(written) !== scanned);
    if (!differs) return null;
    const [own, other] = [dataOf(repository, repository.image), dataOf(policy, written)];
    return {
      cause: 'wrong-image',
      severity: 'warning',
      title: 'Marked line holds another image than its policy',
      summary: say`The line at ${dataOf(policy, formatFileLine(marker))} is for ${other}, but policy ${named(policy)} follows ${own}. ${isTag ? 'It would get a tag of that image.' : 'The automation would replace the image, not only its tag.'}`,
      since: null,
      location: marker,
      evidence: buildMarkerEvidence(policy, [marker]),
      fix: {
        text: say`Name the policy that follows ${other}, or correct the image here or in the ImageRepository.`,
      },
    };
  });
}

export function overridden(context: Context, policy: ImagePolicy): Verdict<'overridden'>[] {
  const own = new Set(
    workingMarkersOf(context, policy).map(({ marker }) => formatFileLine(marker)),
  );
  return (context.files?.overrides ?? [])
    .filter(({ marker }) => own.has(formatFileLine(marker)))
    .map(({ marker, by, isIntentional }) => ({
      facet: formatFileLine(by),
      cause: 'overridden',
      severity: isIntentional ? 'info' : 'warning',
      title: 'Marked line is overridden',
      summary: say`The line at ${dataOf(policy, formatFileLine(by))} overrides the marked one at ${dataOf(policy, formatFileLine(marker))}, so the tags of policy ${named(policy)} do not reach that workload.`,
      since: null,
      location: by,
      evidence: buildMarkerEvidence(policy, [marker]),
      fix: {
        text: say`Leave it if that is a pin. Otherwise remove the setting, or give its line a marker too.`,
      },
    }));
}
