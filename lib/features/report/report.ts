import { z } from 'zod';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { PERIODS } from '@/lib/features/choices';
import { readFiltered } from '@/lib/features/fleet-filter';
import { appPath } from '@/lib/features/paths';
import { fetchListPage, pageNumberQuery, type ListPage } from '@/lib/features/query';
import { keyOf } from '@/lib/model/objects';
import type { FleetFilter } from '@/lib/model/organisation';
import { slugOf } from '@/lib/model/slug';
import type { TimeRange } from '@/lib/store/history-store';
import { leadTimeOf } from '@/lib/store/release-blocks';
import { ROLLUPS_KEPT_FOR, type Release } from '@/lib/store/rollup-store';
import type { Paged, Paging } from '@/lib/store/statements';
import { DAY, formatTime, parseDuration, parseTime, SECOND } from '@/lib/text/time';
import { loadFleetReport } from './figures';
import { renderReportCsv, renderReportMarkdown } from './report-files';
import { fleetReportSchema, type FleetReport } from './schema';

const DEFAULT_PERIOD = 30 * DAY;
const RELEASES_SHOWN = 10;

const dayOf = (text: string): number | null =>
  /^\d{4}-\d\d-\d\d$/.test(text) ? parseTime(`${text}T00:00:00Z`) : null;

/**
 * Parses the `from` or `to` parameter. A date with no time means midnight UTC plus `dayLength`, which lets
 * `to` include the whole day.
 */
const periodBoundQuery = (dayLength: number): z.ZodType<number | undefined, string | undefined> =>
  z
    .string()
    .transform((text) => {
      const day = dayOf(text);
      // An unescaped "+" in a URL is decoded as a space, so restore it in the time zone offset.
      return day === null ? parseTime(text.replace(/ (?=\d\d:?\d\d$)/, '+')) : day + dayLength;
    })
    .pipe(z.number('expected a date such as 2026-01-31, or a time with a time zone'))
    .optional();

const periodQuery = z.object({
  from: periodBoundQuery(0),
  to: periodBoundQuery(DAY),
  last: z
    .enum(PERIODS)
    .optional()
    .describe('The length of the period, ending at `to`. Use it instead of `from`'),
});

function resolvePeriod(viewer: Viewer, given: z.output<typeof periodQuery>): TimeRange {
  const to = Math.min(given.to ?? Infinity, Math.ceil(viewer.now() / SECOND) * SECOND + SECOND);
  const from = given.from ?? to - (parseDuration(given.last ?? '') ?? DEFAULT_PERIOD);
  if (from >= to)
    throw new ViewError(
      400,
      'bad-request',
      'Parameter "from": must be in the past and earlier than "to".',
    );
  // Limit the period to the time for which data is kept. The report has a row for each day, so a longer
  // period would only add empty rows.
  return { from: Math.max(from, to - ROLLUPS_KEPT_FOR), to };
}

export const getFleetReport = readFiltered({
  name: 'getFleetReport',
  path: '/api/v1/report',
  summary: 'Get the releases, lead times and incidents of a period',
  input: periodQuery.extend({ format: z.enum(['json', 'csv', 'markdown']).default('json') }),
  output: fleetReportSchema,
  async run(viewer, { format, ...period }): Promise<FleetReport | Response> {
    const report = await loadFleetReport(viewer, resolvePeriod(viewer, period));
    if (format === 'json') return report;
    const [body, ending] =
      format === 'csv' ? [renderReportCsv(report), 'csv'] : [renderReportMarkdown(report), 'md'];
    return new Response(body, {
      headers: {
        'content-type': `text/${format}; charset=utf-8`,
        'content-disposition': `attachment; filename="tagtrail-${report.from.slice(0, 10)}-${report.to.slice(0, 10)}.${ending}"`,
      },
    });
  },
});

export type ReleaseRow = {
  app: string;
  href: string;
  tag: string;
  at: string;
  environments: string[];
  seconds: number | null;
};

/** Uses the report's daily counts to skip whole days, so that a late page costs no more than the first. */
function readReleasePage(
  { rollups }: Viewer,
  { days }: FleetReport,
  { from, to }: TimeRange,
  { limit, offset }: Paging,
): Release[] {
  let skipped = 0;
  for (const { day, releases } of days.toReversed()) {
    if (skipped + releases > offset) {
      const range = { from, to: Math.min(to, Date.parse(day) + DAY) };
      return rollups.releases(range, { limit, offset: offset - skipped });
    }
    skipped += releases;
  }
  return [];
}

function toReleaseRow({ cluster, tag, at, placements, took, ...app }: Release): ReleaseRow {
  const leadTime = leadTimeOf(took);
  return {
    app: keyOf(app),
    href: appPath(slugOf(cluster), app),
    tag,
    at: formatTime(at),
    environments: [...new Set(placements.flatMap(({ environment }) => environment ?? []))],
    seconds: leadTime === null ? null : leadTime / SECOND,
  };
}

/** `problem` is set when the requested period is invalid. The page then shows the default period instead. */
export type ReportPage = {
  report: FleetReport;
  problem: string | null;
  fleetFilter: FleetFilter;
  releases: ListPage<ReleaseRow>;
};

export const reportPage = readFiltered({
  name: 'report',
  input: z.object({
    from: z.string().optional().catch(undefined),
    to: z.string().optional().catch(undefined),
    last: z.enum(PERIODS).optional().catch(undefined),
    page: pageNumberQuery,
  }),
  async run(viewer, { page, ...given }): Promise<ReportPage> {
    const asked = periodQuery.safeParse(given).data;
    const isValid =
      asked !== undefined && (asked.from ?? 0) < Math.min(asked.to ?? Infinity, viewer.now());
    const range = resolvePeriod(viewer, isValid ? asked : periodQuery.parse({}));
    const report = await loadFleetReport(viewer, range);
    const fetch = (paging: Paging): Paged<Release> => ({
      items: readReleasePage(viewer, report, range, paging),
      total: report.releases,
    });
    return {
      report,
      problem: isValid
        ? null
        : 'The start date must be a valid date in the past, and must not be later than the end date.',
      fleetFilter: viewer.fleetFilter,
      releases: fetchListPage(fetch, page, toReleaseRow, RELEASES_SHOWN),
    };
  },
});
