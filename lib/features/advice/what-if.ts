import { sumBy } from 'es-toolkit';
import { z } from 'zod';
import type { Forecast, Scenario } from '@/lib/analysis/advice/forecast';
import { quantile } from '@/lib/analysis/series/quantile';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { groupBy } from '@/lib/model/group-by';
import { formatNumber, formatShare } from '@/lib/text/quantity';
import { formatDuration, parseDuration } from '@/lib/text/time';
import { count } from '@/lib/text/words';

const HOSTS_SHOWN = 5;

export type Figure = { value: string; detail: string };
/**
 * Compares a figure at the current intervals (`now`) and at the proposed ones (`then`). `ratio` is `then`
 * divided by `now`.
 */
export type WhatIfRow = { label: string; now: Figure; then: Figure; ratio: number };
export type WhatIf = {
  isChanged: boolean;
  sections: { title: string; basis: string; rows: WhatIfRow[] }[];
};

const interval = z
  .string()
  .transform((text) => parseDuration(text) || undefined)
  .optional()
  .catch(undefined);
export const scenarioQuery = z.object({ automation: interval, scan: interval, source: interval });

type Amount = Figure & { label: string; amount: number };

function sumByHost<Row extends { host: string }>(
  rows: Row[],
  amountOf: (row: Row) => number,
  detailOf: (rows: Row[]) => string,
  hosts: string[],
): Amount[] {
  return [...groupBy(rows, ({ host }) => (hosts.includes(host) ? host : 'Other hosts'))].map(
    ([label, similar]) => {
      const amount = sumBy(similar, amountOf);
      return { label, amount, value: formatNumber(amount), detail: detailOf(similar) };
    },
  );
}

function busiestHosts(rows: { host: string }[]): string[] {
  return [...groupBy(rows, ({ host }) => host)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, HOSTS_SHOWN)
    .map(([host]) => host);
}

function gitAmounts({ git }: Forecast): Amount[] {
  const detailOf = (rows: Forecast['git']): string =>
    `${formatNumber(sumBy(rows, ({ clones }) => clones))} clones, ${formatNumber(sumBy(rows, ({ listings }) => listings))} ls-remote`;
  return sumByHost(
    git,
    ({ clones, listings, pushes }) => clones + listings + pushes,
    detailOf,
    busiestHosts(git),
  );
}

function scanAmounts({ scans }: Forecast): Amount[] {
  return sumByHost(
    scans,
    (row) => row.scans,
    () => '',
    busiestHosts(scans),
  );
}

function occupancyAmounts({ occupancies }: Forecast): Amount[] {
  return occupancies.map(({ controller, share }) => ({
    label: controller,
    amount: share ?? 0,
    value:
      share === null ? 'No runs measured yet' : share < 0.005 ? 'Under 1%' : formatShare(share),
    detail: (share ?? 0) > 1 ? 'More work than the workers can handle' : '',
  }));
}

function delayAmounts({ delays }: Forecast): Amount[] {
  const figures: [string, number][] = [
    [
      'Typical delay for the median app',
      quantile(
        delays.map(({ expected }) => expected),
        0.5,
      ),
    ],
    [
      'Longest delay for the slowest app',
      quantile(
        delays.map(({ worst }) => worst),
        1,
      ),
    ],
  ];
  return delays.length === 0
    ? []
    : figures.map(([label, amount]) => ({
        label,
        amount,
        value: formatDuration(amount),
        detail: '',
      }));
}

function buildForecast(viewer: Viewer, scenario: Scenario): Forecast {
  const { clusters } = viewer;
  const forecasts = clusters.map(({ name, advice }) => {
    const forecast = advice.forecast(scenario);
    const occupancies = forecast.occupancies.map((each) => ({
      ...each,
      controller: clusters.length > 1 ? `${each.controller} on ${name}` : each.controller,
    }));
    return { ...forecast, occupancies };
  });
  return {
    git: forecasts.flatMap(({ git }) => git),
    scans: forecasts.flatMap(({ scans }) => scans),
    occupancies: forecasts.flatMap(({ occupancies }) => occupancies),
    delays: forecasts.flatMap(({ delays }) => delays),
  };
}

export function buildWhatIf(
  viewer: Viewer,
  { automation, scan, source }: z.infer<typeof scenarioQuery>,
): WhatIf {
  const isChanged = Boolean(automation ?? scan ?? source);
  const present = buildForecast(viewer, {});
  const changed = isChanged
    ? buildForecast(viewer, {
        ImageUpdateAutomation: automation,
        ImageRepository: scan,
        GitRepository: source,
      })
    : present;
  const rowsOf = (amountsOf: (forecast: Forecast) => Amount[]): WhatIfRow[] => {
    const after = amountsOf(changed);
    return amountsOf(present).map(({ label, ...now }, index) => {
      const then = after[index] ?? now;
      return { label, now, then, ratio: now.amount > 0 ? then.amount / now.amount : 1 };
    });
  };
  const hasRates = viewer.clusters.some(({ advice }) => advice.hasDailyRates);
  const sections = [
    {
      title: 'From push to deploy',
      basis: `Estimated for ${count(present.delays.length, 'app')}, up to the moment when Flux starts to apply the change`,
      rows: rowsOf(delayAmounts),
    },
    {
      title: 'Git operations per day',
      basis: hasRates
        ? 'Estimated from the intervals and the measured number of new tags and pushes'
        : 'Estimated from the intervals only, because no new tags or pushes have been recorded yet',
      rows: rowsOf(gitAmounts),
    },
    {
      title: 'Registry scans per day',
      basis: 'Estimated from the intervals',
      rows: rowsOf(scanAmounts),
    },
    {
      title: 'Share of time that workers are busy',
      basis: 'Estimated from the intervals and the measured run times',
      rows: rowsOf(occupancyAmounts),
    },
  ];
  return { isChanged, sections: sections.filter(({ rows }) => rows.length > 0) };
}
