import { z } from 'zod';
import { reportOf } from '@/lib/rules/evaluate';
import { SEVERITIES, type Report } from '@/lib/rules/finding';
import {
  admits,
  clustersAdmitted,
  listQuery,
  parseQuery,
  visibleClusters,
  type Query,
  type Viewer,
} from './viewer';

const reportQuery = z.object({
  cluster: listQuery,
  namespace: listQuery,
  code: listQuery,
  severity: listQuery.pipe(z.array(z.enum(SEVERITIES))),
});

export function reportView(viewer: Viewer, query: Query = {}): Report {
  const filter = parseQuery(reportQuery, query);
  const clusters = clustersAdmitted(viewer, filter.cluster).map(({ name }) => name);
  const report = reportOf(
    viewer.runtime.now(),
    'clock',
    visibleClusters(viewer).map(({ current }) => current),
  );
  return {
    ...report,
    findings: report.findings.filter(
      ({ object, code, severity }) =>
        clusters.includes(object.cluster) &&
        viewer.caller.sees(object.cluster, object.namespace) &&
        admits(filter.namespace, object.namespace) &&
        admits(filter.code, code) &&
        admits(filter.severity, severity),
    ),
    blindSpots: report.blindSpots.filter(({ cluster }) => clusters.includes(cluster)),
  };
}
