// The metrics that Tagtrail reads. Do not rename the keys, because they are stored in the database.

/**
 * What a series describes: a controller's process, its container, one of its work queues, an
 * automation, or the webhook requests that got one HTTP status.
 */
export type MetricScope = 'process' | 'container' | 'queue' | 'automation' | 'status';

type MetricInfo = {
  name: string;
  scope: MetricScope;
  /** Set for metrics that are checked for leaks. These need each time step's minimum as well as its maximum. */
  isTrend?: true;
};

const CATALOGUE = {
  goroutines: { name: 'go_goroutines', scope: 'process', isTrend: true },
  descriptors: { name: 'process_open_fds', scope: 'process', isTrend: true },
  descriptorLimit: { name: 'process_max_fds', scope: 'process' },
  resident: { name: 'process_resident_memory_bytes', scope: 'process', isTrend: true },
  heap: { name: 'go_memstats_heap_inuse_bytes', scope: 'process', isTrend: true },
  startTime: { name: 'process_start_time_seconds', scope: 'process' },
  cpuSeconds: { name: 'process_cpu_seconds_total', scope: 'process' },
  workingSet: { name: 'container_memory_working_set_bytes', scope: 'container', isTrend: true },
  periods: { name: 'container_cpu_cfs_periods_total', scope: 'container' },
  throttledPeriods: { name: 'container_cpu_cfs_throttled_periods_total', scope: 'container' },
  busyWorkers: { name: 'controller_runtime_active_workers', scope: 'queue' },
  queueDepth: { name: 'workqueue_depth', scope: 'queue' },
  longestRun: { name: 'workqueue_longest_running_processor_seconds', scope: 'queue' },
  deliveries: { name: 'gotk_receiver_http_request_duration_seconds_count', scope: 'status' },
  runSeconds: { name: 'gotk_reconcile_duration_seconds_sum', scope: 'automation' },
  runs: { name: 'gotk_reconcile_duration_seconds_count', scope: 'automation' },
} satisfies Record<string, MetricInfo>;

export type Metric = keyof typeof CATALOGUE;

export const METRICS: Record<Metric, MetricInfo> = CATALOGUE;
export const ALL_METRICS = Object.keys(METRICS) as Metric[];
export const POD_METRICS = ALL_METRICS.filter((metric) => METRICS[metric].scope !== 'automation');
export const TREND_METRICS = ALL_METRICS.filter((metric) => METRICS[metric].isTrend);
