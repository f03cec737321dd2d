// Fills a store with the history of a large cluster, oldest entries first.
import { POD_METRICS } from '@/lib/analysis/series/catalogue';
import {
  COARSE_TIER,
  FINE_TIER,
  MEDIUM_TIER,
  type Point,
  type SeriesKey,
} from '@/lib/analysis/series/series';
import type { ObjectKey } from '@/lib/model/finding';
import type { TimelineEntry, EntryType } from '@/lib/store/entry';
import { gapOwner } from '@/lib/store/history-store';
import type { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE, SECOND } from '@/lib/text/time';
import { CLUSTER, type Samples } from './history-samples';

export const AUTOMATIONS = 1000;
const APPS_EACH = 5;
/**
 * New tags per day for each automation. Every tenth automation is busy. On average, each app gets one tag a
 * day.
 */
const TAGS_A_DAY = { busy: 20, other: 10 / 3 };
/** How often each automation fails. A failure lasts ten runs, and opens an incident. */
const FAILS_EVERY = 7 * DAY;
const CONTROLLERS = ['image-automation', 'image-reflector', 'source', 'kustomize', 'helm'].map(
  (name) => `${name}-controller`,
);

const isBusy = (index: number): boolean => index % 10 === 0;

export function automationKey(index: number): ObjectKey {
  const namespace = `team-${index}`;
  return { cluster: CLUSTER, kind: 'ImageUpdateAutomation', namespace, name: 'images' };
}

function appKey(index: number, app: number, kind = 'ImagePolicy'): ObjectKey {
  return { ...automationKey(index), kind, name: `service-${app}` };
}

/**
 * Returns the times in [from, to) at which a periodic event occurs. `index` shifts the times, so that the
 * automations do not all act at once.
 */
function timesIn(from: number, to: number, period: number, index: number): number[] {
  const phase = Math.round(((index * 0.618) % 1) * period);
  const times: number[] = [];
  for (let at = Math.ceil((from - phase) / period) * period + phase; at < to; at += period)
    times.push(at);
  return times;
}

function dated(sample: TimelineEntry, key: string, at: number, length = 0): TimelineEntry {
  const count = 1 + Math.floor(length / MINUTE);
  return { ...sample, key: `${sample.type}:${key}`, at, until: at + length, count };
}

function fillAutomation(
  store: Store,
  samples: Samples,
  index: number,
  from: number,
  to: number,
): void {
  const automation = automationKey(index);
  const put = (type: EntryType, key: string, at: number, length = 0, also?: ObjectKey): void => {
    const entry = dated(samples.entry(type), key, at, length);
    for (const owner of also ? [also, automation] : [automation]) store.history.put(owner, entry);
  };
  const period = DAY / (isBusy(index) ? TAGS_A_DAY.busy : TAGS_A_DAY.other);
  for (const at of timesIn(from, to, period, index)) {
    const policy = appKey(index, Math.floor(at / period) % APPS_EACH);
    put('tag', `${policy.name}:${at}`, at, 0, policy);
    put('push', (at % 0xfffffff).toString(16).padStart(7, '0'), at + 3 * SECOND);
    put('deploy', `${policy.name}:${at}`, at + 50 * SECOND, 0, policy);
    put('run', `${at}:${at}`, at + MINUTE, period - 2 * MINUTE);
  }
  for (const at of timesIn(from, to, FAILS_EVERY, index)) {
    const resolvedAt = at + 10 * MINUTE;
    put('failure', `${at}`, at, 9 * MINUTE);
    put('recovery', `${resolvedAt}`, resolvedAt);
    put('run', `${resolvedAt}:${resolvedAt}`, resolvedAt, HOUR);
    const incident = samples.incident();
    const members = incident.members.map(({ finding, ...member }) => ({
      ...member,
      finding: { ...finding, object: automation },
      startedAt: at,
      periods: [{ openedAt: at, end: { at: resolvedAt, outcome: 'recovered' as const } }],
    }));
    const log = incident.log.filter(({ type }) => type !== 'note');
    const id = `${index}-${at.toString(36)}`;
    store.incidents.put({ ...incident, id, openedAt: at, resolvedAt, members, log });
  }
}

/** Writes the history that all automations share: a daily restart of both image controllers and of Tagtrail. */
function fillShared(store: Store, samples: Samples, from: number, to: number): void {
  for (const at of timesIn(from, to, DAY, 1)) {
    for (const name of CONTROLLERS.slice(0, 2)) {
      const key = { cluster: CLUSTER, kind: 'Deployment', namespace: 'flux-system', name };
      store.history.put(key, dated({ ...samples.entry('stall'), type: 'restart' }, `${at}`, at));
    }
    const gap = { ...samples.entry('run'), type: 'gap' } as const;
    store.history.put(gapOwner(CLUSTER, null), dated(gap, `${at}`, at, 30 * SECOND));
  }
}

const SERIES: SeriesKey[] = [
  ...Array.from({ length: AUTOMATIONS }, (_, index) => automationKey(index)).flatMap(
    ({ namespace, name }) =>
      (['runs', 'runSeconds'] as const).map((metric) => ({
        metric,
        namespace,
        owner: name,
        pod: '',
        queue: '',
      })),
  ),
  ...CONTROLLERS.flatMap((owner) =>
    POD_METRICS.map((metric) => ({
      metric,
      namespace: 'flux-system',
      owner,
      pod: owner,
      queue: '',
    })),
  ),
];

/** Writes counter metrics that increase by one run a minute and reset each month. */
export function fillMetrics(store: Store, from: number, to: number, step: number): void {
  for (const key of SERIES) {
    const scale = key.metric === 'runs' ? 1 : Math.E;
    const points = timesIn(from, to, step, 0).map((at): Point => {
      const runs = (at % (30 * DAY)) / MINUTE;
      return { at, low: (runs - step / MINUTE + 1) * scale, high: runs * scale };
    });
    store.series.add(CLUSTER, step, { ...key, points });
  }
}

/**
 * Writes one hour more history than is retained, which is what the store holds just before its hourly
 * pruning.
 */
export function fillHistory(store: Store, samples: Samples, now: number, length: number): void {
  const start = now - length - HOUR;
  store.transaction(() => {
    for (let index = 0; index < AUTOMATIONS; index += 1) {
      const apps = ['ImagePolicy', 'ImageRepository'].flatMap((kind) =>
        Array.from({ length: APPS_EACH }, (_, app) => appKey(index, app, kind)),
      );
      for (const key of [automationKey(index), ...apps])
        store.history.saveTrack(key, samples.track(key.kind));
    }
    for (const at of [start, now]) store.history.markWatched(CLUSTER, null, at);
  });
  for (let from = start; from < now;) {
    const tier =
      [FINE_TIER, MEDIUM_TIER].find(({ keptFor }) => from >= now - keptFor - HOUR) ?? COARSE_TIER;
    const to = Math.min(from + (from < now - 2 * DAY ? DAY : 6 * HOUR), now);
    store.transaction(() => {
      for (let index = 0; index < AUTOMATIONS; index += 1)
        fillAutomation(store, samples, index, from, to);
      fillShared(store, samples, from, to);
      fillMetrics(store, from, to, tier.step);
    });
    from = to;
  }
}
