import { ownWords, type Words } from './words';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3, // The Greek letter, where the one above is the micro sign.
  ms: 1,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
  d: DAY,
};
const DURATION_PART = /(?:^\+)?(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)/gy;
const LONGEST_DURATION = 290 * 365 * DAY; // Go's limit

/** Reads a Go duration such as `1m30s`, with `d` for days as well, into milliseconds. */
export function parseDuration(text: string): number | null {
  if (text === '0') return 0;
  let total = 0;
  let consumed = 0;
  for (const [part, amount, unit = ''] of text.matchAll(DURATION_PART)) {
    total += Number(amount) * (UNITS[unit] ?? NaN);
    consumed += part.length;
  }
  return consumed > 0 && consumed === text.length && total <= LONGEST_DURATION ? total : null;
}

/** Formats a duration using its two largest units, for example `11h 4m`. */
export function formatDuration(duration: number): Words {
  const seconds = Math.max(0, Math.floor(duration / SECOND));
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ];
  const first = parts.findIndex(([amount]) => amount > 0);
  if (first < 0) return ownWords('0s');
  return ownWords(
    parts
      .slice(first, first + 2)
      .filter(([amount]) => amount > 0)
      .map(([amount, unit]) => `${amount}${unit}`)
      .join(' '),
  );
}

/**
 * Like `formatDuration`, but drops the seconds after the first minute, so that the text does not change every
 * second.
 */
export function formatAge(age: number): Words {
  return formatDuration(age < MINUTE ? age : age - (age % MINUTE));
}

const ROUGH_UNITS: [number, string][] = [
  [365 * DAY, 'years'],
  [30 * DAY, 'months'],
  [DAY, 'days'],
  [HOUR, 'hours'],
  [MINUTE, 'minutes'],
];

/** Formats a forecast with one rounded unit, for example `about 8 months`, to avoid implying precision. */
export function formatRoughly(duration: number): Words {
  const [unit, name] = ROUGH_UNITS.find(([length]) => duration >= 2 * length) ?? [];
  return ownWords(
    unit ? `about ${Math.round(duration / unit).toLocaleString('en-US')} ${name}` : 'moments',
  );
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?([Zz]|[+-]\d\d:?\d\d)$/;
/** The form that Kubernetes writes, with values that are valid in every month. Lists have thousands of these. */
const USUAL_TIME =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;

/** Reads an RFC 3339 time. One without a zone is ambiguous, and gives null. */
export function parseTime(text: string): number | null {
  if (USUAL_TIME.test(text)) return Date.parse(text);
  const [, date, clock, zone = ''] = RFC_3339.exec(text) ?? [];
  if (!date) return null;
  const time = Date.parse(`${date}T${clock}${zone.toUpperCase()}`);
  // Reject dates that do not exist. Date.parse would accept 30 February and return a date in March.
  const isReal = date.slice(8) <= '28' || formatTime(Date.parse(date) || 0).startsWith(date);
  return isReal && !Number.isNaN(time) ? time : null;
}

export function formatTime(time: number): Words {
  return ownWords(new Date(time).toISOString().replace('.000Z', 'Z'));
}

export function formatOptionalTime(time: number | null | undefined): string | null {
  return time == null ? null : formatTime(time);
}

type Times = Iterable<number | null | undefined>;

export function latest(times: Times): number | null {
  let result: number | null = null;
  for (const time of times) if (time != null && (result === null || time > result)) result = time;
  return result;
}

export function earliest(times: Times): number | null {
  let result: number | null = null;
  for (const time of times) if (time != null && (result === null || time < result)) result = time;
  return result;
}

/** Returns a retry delay that starts at `first`, doubles after each failure, and never exceeds `longest`. */
export function backOff(first: number, longest: number, earlierFailures: number): number {
  return Math.min(first * 2 ** earlierFailures, longest);
}
