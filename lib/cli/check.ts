import type { Markers } from '@/lib/analysis/markers/marker';
import type { Metrics } from '@/lib/analysis/series/series';
import type { Report } from '@/lib/model/finding';
import { APP_KINDS, IMAGE_KINDS } from '@/lib/model/kinds';
import type { Snapshot } from '@/lib/model/snapshot';
import { evaluate, filterEvaluation } from '@/lib/rules/evaluate';
import { markRequiredInputs } from '@/lib/rules/common/required-inputs';
import { checkoutsFor } from '@/lib/sources/config/checkouts';
import { organisationIn } from '@/lib/sources/config/config-file';
import {
  mergePrometheusSettings,
  rejectSettingsWithoutUrl,
} from '@/lib/sources/config/prometheus-settings';
import { buildDatedDump, reportOnDump } from '@/lib/sources/dump/evaluate-dump';
import { displayNameOfFile, readDump } from '@/lib/sources/dump/read-dump';
import { MarkerLibrary } from '@/lib/sources/markers/library';
import { PrometheusSource } from '@/lib/sources/metrics/prometheus-source';
import { readMetricsOnce } from '@/lib/sources/metrics/read-once';
import { InputError } from '@/lib/text/input-error';
import { listOf } from '@/lib/text/words';
import type { CheckOptions, SourceOptions } from './check-command';
import { toClusterOptions } from './cluster-options';
import { exitCodeFor, hasFailingFinding } from './exit-code';
import { formatReport } from './format-report';
import { requireKnownNames } from './require-known';

const NO_METRICS =
  'Metrics were not checked, because a dump does not contain any. Pass --prometheus-url to check them, or --no-metrics to skip them.';

async function metricsFor(options: CheckOptions, snapshot: Snapshot): Promise<Metrics | undefined> {
  const { config, prometheus, noMetrics } = toClusterOptions(options);
  const settings = mergePrometheusSettings(config?.prometheus, prometheus);
  if (noMetrics) return undefined;
  if (settings) return readMetricsOnce(new PrometheusSource(settings), snapshot);
  rejectSettingsWithoutUrl(prometheus);
  return { recent: [], week: [], problems: [NO_METRICS] };
}

export async function readMarkers(
  options: SourceOptions,
  snapshot: Snapshot,
): Promise<Markers | undefined> {
  const checkouts = checkoutsFor(toClusterOptions(options));
  return checkouts ? new MarkerLibrary(null, checkouts).readOnce(snapshot) : undefined;
}

async function checkDump(options: CheckOptions): Promise<Report> {
  const { filename, at, namespace } = options;
  const dump = buildDatedDump(await readDump(filename, process.stdin), at ?? null, namespace);
  const context = {
    snapshot: dump.snapshot,
    memory: null,
    metrics: await metricsFor(options, dump.snapshot),
    markers: await readMarkers(options, dump.snapshot),
    organisation: organisationIn(toClusterOptions(options).config),
  };
  const evaluation = evaluate(context);
  const hasImageObjects = [...IMAGE_KINDS, ...APP_KINDS].some(
    (kind) => dump.snapshot.objects[kind].size > 0,
  );
  if (!hasImageObjects && evaluation.findings.length === 0) {
    const where = namespace.length > 0 ? ` in namespace ${listOf(namespace)}` : '';
    throw new InputError(
      `Nothing to check in ${listOf(filename.map(displayNameOfFile))}: the dump has no ImageUpdateAutomation, ImageRepository or ImagePolicy, and no ResourceSetInputProvider for image tags${where}.`,
    );
  }
  requireKnownNames([{ context, ...evaluation }], options, options);
  const report = reportOnDump(dump, filterEvaluation(context, evaluation, options));
  // A partial dump is enough to prove a fault, but not to prove that there is none.
  if (hasFailingFinding(report, options)) return report;
  const blindSpots = markRequiredInputs(context, report.blindSpots, options).map((spot) =>
    spot.source === 'dump-time' && dump.hidesStalls
      ? { ...spot, checkFailed: true as const }
      : spot,
  );
  return { ...report, blindSpots };
}

/** Returns the exit code. */
export async function check(options: CheckOptions): Promise<number> {
  // The Kubernetes client is slow to load, and a dump has no need of it.
  const report =
    options.filename.length > 0
      ? await checkDump(options)
      : await (await import('./check-clusters')).checkClusters(options);
  const { stdout } = process;
  const useColour = stdout.isTTY && stdout.hasColors();
  stdout.write(
    options.output === 'json'
      ? `${JSON.stringify(report, null, 2)}\n`
      : formatReport(report, useColour),
  );

  return exitCodeFor(report, options, { showCluster: options.filename.length === 0 });
}
