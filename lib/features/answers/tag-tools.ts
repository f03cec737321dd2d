// The tools that answer questions about one app's tags.
import { z } from 'zod';
import { isPinned } from '@/lib/analysis/tags/newer';
import { selectTag } from '@/lib/analysis/tags/select-tag';
import { admitsTag, findExclusion, tagPolicyOf, tagsSeenBy } from '@/lib/analysis/trace/choice';
import { describeUnseenCommit } from '@/lib/analysis/trace/commit-progress';
import { notFound, ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { listAppFindings } from '@/lib/features/apps/app';
import {
  commitQuery,
  findAppsWithCommit,
  requireOneCommit,
  traceCommit,
  type AppWithCommit,
} from '@/lib/features/apps/commit-lookup';
import { buildTagChoice } from '@/lib/features/apps/tag-choice';
import { proposeAccept } from '@/lib/features/apps/tag-edits';
import { searchRegistryTags } from '@/lib/features/apps/tag-verdicts';
import { buildTracedApp } from '@/lib/features/apps/traced-app';
import { showProposal } from '@/lib/features/changes/changes';
import { appsIn, type InCluster } from '@/lib/features/clusters';
import { blindSpotsIn } from '@/lib/features/findings/report';
import { describeNearestApp } from '@/lib/features/nearest-app';
import { describeEdit, toPatchEdit } from '@/lib/model/field-edits';
import { keyOf, type App } from '@/lib/model/objects';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { groupByFault } from '@/lib/rules/roots/fold';
import { parseCommitId, TAG_AND_COMMIT } from '@/lib/text/builds';
import { count } from '@/lib/text/words';
import { describeTrace } from './describe-trace';
import { describeOmitted, joinLines, MAX_ITEMS, type Line } from './lines';
import { describeFindings } from './describe-findings';
import { defineTool, optionalText } from './define-tool';

/** Returns the diff that makes an app accept a tag that its rules reject. */
function describeAcceptingDiff(app: InCluster<App>, tag: string): Line[] {
  const isExcluded = findExclusion(app.cluster.snapshot, app.object, tag) !== null;
  if (!tag || (admitsTag(app.object, tag) && !isExcluded)) return [];
  const proposal = proposeAccept(buildTagChoice(buildTracedApp(app)), tag);
  if ('refusal' in proposal) return [];
  const { diffs, edits } = showProposal(app.cluster, proposal.edits.map(toPatchEdit));
  return [
    `This change in Git accepts ${tag}. ${proposal.effects}`,
    ...edits.flatMap(describeEdit),
    ...diffs.map(({ diff }) => ({ diff })),
  ];
}

/** Finds apps by `namespace/name`, by name alone, or by image name. Throws a 404 if none matches. */
function findAppsByName(viewer: Viewer, nameOrImage: string): InCluster<App>[] {
  const { name } = parseImageRef(nameOrImage.trim());
  const following = viewer.clusters.flatMap((cluster) =>
    cluster.apps.appsUsingImage(name).map((object) => ({ cluster, object })),
  );
  const named = appsIn(viewer.clusters).filter(
    ({ object }) => keyOf(object) === name || (following.length === 0 && object.name === name),
  );
  const apps = named.length > 0 ? named : following;
  if (apps.length === 0)
    throw notFound(
      `No app is named ${name}, and no app uses an image with that name.${describeNearestApp(viewer.clusters, { image: name, app: name })} ${blindSpotsIn(viewer.clusters)[0]?.message ?? ''}`.trim(),
    );
  return apps.sort((a, b) => keyOf(a.object).localeCompare(keyOf(b.object)));
}

export const whereIsTag = defineTool(
  'where_is_tag',
  'Shows how far an image tag or a Git commit has progressed from the registry to each environment, and why it is not running yet.',
  {
    image: optionalText(
      'IMAGE:TAG, such as web:1.4.0. Omit the tag to trace the newest tag. You can also name an app as NAMESPACE/NAME. Optional with a commit',
    ),
    commit: commitQuery,
  },
  (viewer, { image = '', commit = parseCommitId(image) ?? undefined }) => {
    if (!image && !commit) throw new ViewError(400, 'bad-request', 'Give an image or a commit.');
    const name = parseCommitId(image) ? '' : image.trim();
    const { tag } = parseImageRef(name);
    if (commit && tag) throw new ViewError(400, 'bad-request', TAG_AND_COMMIT);
    const named = name ? findAppsByName(viewer, name) : null;
    const apps: (InCluster<App> | AppWithCommit)[] = commit
      ? requireOneCommit(findAppsWithCommit(viewer, commit, named ?? undefined))
      : (named ?? []);
    return joinLines(
      commit && apps.length === 0 && describeUnseenCommit(commit),
      apps.slice(0, MAX_ITEMS).flatMap((app) => {
        const tracedApp = 'match' in app ? traceCommit(app) : buildTracedApp(app, tag);
        const findings =
          tracedApp.trace.status.stage === null && tracedApp.state !== 'stuck'
            ? []
            : groupByFault(listAppFindings(app))
                .slice(0, 3)
                .map(([root]) => root);
        return [
          ...describeTrace(tracedApp),
          ...(apps.length === 1 ? describeAcceptingDiff(app, tag) : []),
          ...describeFindings(viewer, findings),
        ];
      }),
      describeOmitted(apps.length),
    );
  },
);

export const whyThisTag = defineTool(
  'why_this_tag',
  'Explains why an image policy selected its current tag, and why it did not select the other tags.',
  {
    app: z.string().max(1000).describe('The policy as NAMESPACE/NAME, or the name of its image'),
    tag: optionalText('Another tag to check against the policy'),
  },
  (viewer, { app, tag = parseImageRef(app).tag }) => {
    const apps = findAppsByName(viewer, app);
    return joinLines(
      apps.slice(0, 3).flatMap(({ cluster, object }) => {
        const { ordering, filter, selected } = object;
        const rules = tagPolicyOf(object);
        if (tag) cluster.registry.refresh(object);
        const { list, whyMissing } = cluster.registry.describeList(object);
        const best = searchRegistryTags({ cluster, object }, {})?.rows.items.flatMap((each) =>
          each.outcome === 'excluded' ? [] : each.tag,
        );
        const exclusion = tag ? findExclusion(cluster.snapshot, object, tag) : null;
        const tags = [
          selected?.tag ?? [],
          tag && exclusion === null ? tag : [],
          best ?? tagsSeenBy(cluster.snapshot, object),
        ].flat();
        const { verdicts = [], error = 'The policy has no spec.policy field.' } = rules
          ? selectTag(rules, tags)
          : {};
        return [
          `${keyOf(object)} orders tags by ${ordering}${filter ? `, among tags that match ${filter.pattern}` : ''}. It has selected ${selected?.tag ?? 'nothing'}. ${error ?? ''}`,
          ...(isPinned(object)
            ? [
                'The policy is pinned to that tag, so it selects no other tag until the pin is removed.',
              ]
            : []),
          ...(exclusion === null
            ? []
            : [
                `- ${tag}: The image repository leaves this tag out of its scans, because it matches ${exclusion} in spec.exclusionList.`,
              ]),
          ...verdicts.map((each) => `- ${each.tag}: ${each.reason}`),
          ...describeAcceptingDiff({ cluster, object }, tag),
          list && best
            ? `The registry had ${count(list.tagCount, 'tag')} at ${list.readAt}, and the best are listed above.${tag ? ` It ${cluster.registry.findTags(object, tag).includes(tag) ? 'had' : 'did not have'} ${tag}.` : ''}`
            : `Flux lists only ten of the tags that it has scanned, so the registry may have more. ${whyMissing ?? ''}`,
        ];
      }),
      apps.length > 3 &&
        'More policies use this image. To see a specific policy, name it as NAMESPACE/NAME.',
    );
  },
);
