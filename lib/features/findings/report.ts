import { z } from 'zod';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import { ViewError } from '@/lib/auth/scope/view-error';
import { presentFindings } from '@/lib/features/changes/with-diffs';
import { filterClusters } from '@/lib/features/clusters';
import { requireKnownNamespaces } from '@/lib/features/filter-check';
import { readFiltered } from '@/lib/features/fleet-filter';
import { matchesList, listQuery, slicePage, pagingQuery } from '@/lib/features/query';
import { SEVERITIES, type BlindSpot, type Report } from '@/lib/model/finding';
import type { RichFinding } from '@/lib/model/rich-finding';
import { worstFirst } from '@/lib/rules/evaluate';
import { RULES } from '@/lib/rules/registry';
import { foldSymptoms } from '@/lib/rules/roots/fold';
import { formatTime } from '@/lib/text/time';
import { describeUnknownNames } from '@/lib/text/unknown-names';
import { reportSchema } from './schema';

/** Returns the findings of all these clusters, most severe first. */
export function findingsIn(clusters: readonly ClusterView[]): RichFinding[] {
  return ([] as RichFinding[]).concat(...clusters.map(({ findings }) => findings)).sort(worstFirst);
}

/**
 * Returns the blind spots of these clusters, plus one for each cluster where the caller's permissions could
 * not be checked.
 */
export function blindSpotsIn(clusters: readonly ClusterView[]): BlindSpot[] {
  const unchecked = clusters.flatMap(({ name, accessCheckError }) =>
    accessCheckError
      ? [
          {
            cluster: name,
            source: 'cluster',
            message: `Your permissions on ${name} cannot be checked, because ${accessCheckError}.`,
          },
        ]
      : [],
  );
  return [...unchecked, ...clusters.flatMap(({ blindSpots }) => blindSpots)];
}

export const getReport = readFiltered({
  name: 'getReport',
  path: '/api/v1/findings',
  summary: 'List the findings, and what Tagtrail could not check (blind spots)',
  input: z.object({
    cluster: listQuery,
    namespace: listQuery,
    code: listQuery,
    severity: listQuery.pipe(z.array(z.enum(SEVERITIES))),
    limit: z.coerce
      .number()
      .int()
      .min(0)
      .optional()
      .describe('The maximum number of findings to return. By default, all are returned'),
    offset: pagingQuery.shape.offset,
  }),
  output: reportSchema,
  run(viewer, filter): Report {
    const clusters = filterClusters(viewer, filter.cluster);
    requireKnownNamespaces(clusters, filter.namespace);
    const unknownCode = describeUnknownNames(
      'finding code',
      filter.code,
      RULES.map(({ code }) => code),
    );
    if (unknownCode) throw new ViewError(400, 'bad-request', unknownCode);
    const findings = foldSymptoms(
      findingsIn(clusters).filter(
        ({ object, code, severity }) =>
          matchesList(filter.namespace, object.namespace) &&
          matchesList(filter.code, code) &&
          matchesList(filter.severity, severity),
      ),
    );
    return {
      at: formatTime(viewer.now()),
      atSource: 'clock',
      total: findings.length,
      findings: presentFindings(
        viewer,
        slicePage(findings, {
          limit: filter.limit ?? Infinity,
          offset: filter.offset,
        }).items,
      ),
      blindSpots: blindSpotsIn(clusters),
    };
  },
});
