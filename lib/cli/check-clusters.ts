import type { Report } from '@/lib/model/finding';
import { evaluate, filterEvaluation, buildCheckReport } from '@/lib/rules/evaluate';
import { markRequiredInputs } from '@/lib/rules/common/required-inputs';
import type { CheckOptions } from './check-command';
import { toClusterOptions } from './cluster-options';
import { readClusters } from './read-clusters';
import { requireKnownNames } from './require-known';

export async function checkClusters(options: CheckOptions): Promise<Report> {
  const { at } = options;
  const { contexts, readErrors } = await readClusters(toClusterOptions(options), at);
  const clusters = contexts.map((context) => ({ context, ...evaluate(context) }));
  // A name may exist on a cluster that could not be read, and that failure is the one to report.
  if (readErrors.length === 0) requireKnownNames(clusters, options, options);
  const evaluations = clusters.map(({ context, ...evaluation }) => {
    const filtered = filterEvaluation(context, evaluation, options);
    return { ...filtered, blindSpots: markRequiredInputs(context, filtered.blindSpots, options) };
  });
  const now = contexts[0]?.snapshot.now ?? Date.now();
  return buildCheckReport(now, at === undefined ? 'clock' : 'flag', evaluations);
}
