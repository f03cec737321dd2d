import { MEMORY_MEASURES } from '@/lib/analysis/health/memory-trend';
import { POD_METRICS } from '@/lib/analysis/series/catalogue';
import type { ClusterView } from '@/lib/auth/scope/cluster-view';
import type { Viewer } from '@/lib/auth/scope/viewer';
import type { Controller } from '@/lib/model/controller-objects';
import { findControllerForSubject } from '@/lib/model/controllers';
import type { Ref } from '@/lib/model/identity';
import { limitsOf } from '@/lib/model/pods';
import { find } from '@/lib/model/snapshot';
import type { TimeRange } from '@/lib/store/history-store';
import { formatRoughly, HOUR } from '@/lib/text/time';
import { LineReader, type LinePoint } from './chart-lines';

export type ChartSeries = {
  label: string;
  role: 'main' | 'second' | 'forecast';
  points: LinePoint[];
};

export type Chart = TimeRange & {
  title: string;
  unit: 'count' | 'bytes' | 'cores' | 'share' | 'seconds';
  lines: ChartSeries[];
  limit: number | null;
  /** The message that the chart shows when it has no lines. */
  whenEmpty: string;
};

type ChartParts = Pick<Chart, 'title' | 'unit' | 'lines'> & Partial<Chart>;

/** How far a forecast extends into the future, as a fraction of the chart's time range. */
const FORECAST_SHARE = 0.6;

function buildChart(range: TimeRange, { lines, ...parts }: ChartParts): Chart {
  const cut = lines.map((line) => ({
    ...line,
    points: line.points.filter(({ at }) => at >= range.from),
  }));
  return {
    ...range,
    limit: null,
    whenEmpty: 'No samples in this range',
    ...parts,
    lines: cut.filter(({ points }) => points.length > 0),
  };
}

const main = (points: LinePoint[], label = ''): ChartSeries => ({ label, role: 'main', points });
const second = (points: LinePoint[], label: string): ChartSeries => ({
  label,
  role: 'second',
  points,
});

function buildForecastLine(
  { controllers, snapshot }: ClusterView,
  controller: Controller,
  { from, to }: TimeRange,
  pod?: string,
): ChartSeries | null {
  const trend = controllers.memoryTrendOf(controller);
  const { now } = snapshot;
  if (!trend || to < now || (pod && pod !== trend.pod)) return null;
  const { growth, timeLeft } = trend;
  const floorAt = (at: number): LinePoint => ({
    at,
    value: growth.last + growth.rate * (at - now),
  });
  const end = now + Math.min(timeLeft ?? Infinity, (to - from) * FORECAST_SHARE);
  const label =
    timeLeft === null ? 'Trend' : `Trend: reaches the limit in ${formatRoughly(timeLeft)}`;
  return { label, role: 'forecast', points: [floorAt(Math.max(from, growth.from)), floorAt(end)] };
}

function memoryChart(
  reader: LineReader,
  limit: number | null,
  forecast: ChartSeries | null,
  { to }: TimeRange,
): ChartParts {
  const measured = (['workingSet', 'resident'] as const).map((metric) =>
    main(reader.gauge(metric), MEMORY_MEASURES[metric]),
  );
  return {
    title: 'Memory',
    unit: 'bytes',
    limit,
    to: Math.max(to, forecast?.points.at(-1)?.at ?? 0),
    lines: [
      ...measured.filter(({ points }) => points.length > 0).slice(0, 1),
      second(reader.gauge('heap'), 'Heap'),
      ...(forecast ? [forecast] : []),
    ],
  };
}

function cpuChart(reader: LineReader, limit: number | null): ChartParts {
  return {
    title: 'CPU cores',
    unit: 'cores',
    limit,
    lines: [main(reader.perSecond('cpuSeconds'), 'Used')],
  };
}

function workersChart(reader: LineReader, { flags }: Controller): ChartParts {
  return {
    title: 'Workers',
    unit: 'count',
    limit: flags.concurrent,
    lines: [
      main(reader.gauge('busyWorkers'), 'Busy'),
      second(reader.gauge('queueDepth'), 'Queued'),
    ],
  };
}

function longestRunChart(reader: LineReader): ChartParts {
  return {
    title: 'Longest run in progress',
    unit: 'seconds',
    lines: [main(reader.gauge('longestRun'))],
  };
}

export function controllerCharts(
  viewer: Viewer,
  cluster: ClusterView,
  controller: Controller,
  range: TimeRange,
  pod?: string,
): Chart[] {
  const reader = new LineReader(viewer, cluster, controller, POD_METRICS, range, pod);
  const { cpu, memory } = limitsOf(cluster.snapshot, controller);
  const charts: ChartParts[] = [
    memoryChart(reader, memory, buildForecastLine(cluster, controller, range, pod), range),
    workersChart(reader, controller),
    longestRunChart(reader),
    { title: 'Goroutines', unit: 'count', lines: [main(reader.gauge('goroutines'))] },
    { title: 'Open file descriptors', unit: 'count', lines: [main(reader.gauge('descriptors'))] },
    cpuChart(reader, cpu),
    {
      title: 'CPU periods throttled',
      unit: 'share',
      lines: [main(reader.ratio('throttledPeriods', 'periods'))],
      whenEmpty:
        cpu === null
          ? 'The controller has no CPU limit'
          : 'This chart needs cAdvisor’s metrics in Prometheus',
    },
  ];
  return charts.map((parts) => buildChart(range, parts));
}

/** Builds an automation's charts, and omits those with no data. It also works for a deleted automation. */
export function automationCharts(
  viewer: Viewer,
  cluster: ClusterView,
  automation: Ref,
  range: TimeRange,
): Chart[] {
  const { snapshot } = cluster;
  const interval = find(snapshot, 'ImageUpdateAutomation', automation)?.interval ?? HOUR;
  const runs = new LineReader(viewer, cluster, automation, ['runSeconds', 'runs'], range);
  const charts: ChartParts[] = [
    {
      title: 'Run duration',
      unit: 'seconds',
      lines: [main(runs.ratio('runSeconds', 'runs', interval))],
    },
  ];
  const controller = findControllerForSubject(snapshot, {
    ...automation,
    kind: 'ImageUpdateAutomation',
  });
  if (controller) {
    const reader = new LineReader(
      viewer,
      cluster,
      controller,
      ['busyWorkers', 'queueDepth', 'cpuSeconds'],
      range,
    );
    charts.push(
      { ...workersChart(reader, controller), title: 'Controller’s workers' },
      { ...cpuChart(reader, limitsOf(snapshot, controller).cpu), title: 'Controller’s CPU cores' },
    );
  }
  return charts.map((parts) => buildChart(range, parts)).filter(({ lines }) => lines.length > 0);
}
