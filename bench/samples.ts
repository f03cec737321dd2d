// Generates the metrics that Prometheus would scrape from healthy controllers.
import { METRICS, type Metric } from '@/lib/analysis/series/catalogue';
import { MIB } from '@/lib/text/quantity';
import { DAY, MINUTE, SECOND } from '@/lib/text/time';
import type { Labelled } from '@/tests/lab/prometheus';
import type { Team } from '@/tests/support/team';

export const CONTROLLERS = [
  'image-automation-controller',
  'image-reflector-controller',
  'source-controller',
];

const QUEUES = ['imageupdateautomation', 'imagerepository', 'gitrepository'];
const STARTED_AT = Date.now() - DAY;
const RUN_SECONDS = 0.1;

const minutesUp = (at: number) => Math.floor((at - STARTED_AT) / MINUTE);

export function samplesBetween(times: number[], teams: Team[]): Labelled[] {
  const series = (metric: Metric, labels: object, value: (at: number) => number): Labelled => ({
    labels: {
      __name__: METRICS[metric].name,
      namespace: 'flux-system',
      container: 'manager',
      ...labels,
    },
    samples: times.map((at) => [at, value(at)]),
  });
  const ofPods = CONTROLLERS.flatMap((controller, index) => {
    const [pod, queue] = [`${controller}-0`, QUEUES[index]];
    return [
      series('goroutines', { pod }, () => 90),
      series('descriptors', { pod }, () => 12),
      series('descriptorLimit', { pod }, () => 1_048_576),
      series('resident', { pod }, () => 95 * MIB),
      series('workingSet', { pod }, () => 90 * MIB),
      series('heap', { pod }, () => 65 * MIB),
      series('startTime', { pod }, () => STARTED_AT / SECOND),
      series('cpuSeconds', { pod }, minutesUp),
      series('periods', { pod }, (at) => 600 * minutesUp(at)),
      series('throttledPeriods', { pod }, () => 0),
      series('busyWorkers', { pod, controller: queue }, () => 1),
      series('queueDepth', { pod, name: queue }, () => 0),
      series('longestRun', { pod, name: queue }, () => RUN_SECONDS),
    ];
  });
  const ofRuns = teams.flatMap(({ namespace }) => {
    const labels = {
      pod: `${CONTROLLERS[0]}-0`,
      kind: 'ImageUpdateAutomation',
      exported_namespace: namespace,
      name: 'images',
    };
    return [
      series('runs', labels, minutesUp),
      series('runSeconds', labels, (at) => RUN_SECONDS * minutesUp(at)),
    ];
  });
  return [...ofPods, ...ofRuns];
}
