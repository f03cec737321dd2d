// Detects a selected tag whose timestamp will outrank every build for a long time to come.
import { compact } from 'es-toolkit';
import { DAY, SECOND } from '@/lib/text/time';
import { compareRanks, rankTag } from './order';
import type { Order } from '@/lib/model/objects';

/** A number that reads as an earlier time than this is a build number, not a timestamp. */
const EARLIEST = Date.UTC(2015, 0);
/** Allows for time zones and for wrong clocks. */
const LOOK_AHEAD = 7 * DAY;

type Format = { read(digits: string): number; write(at: number): string };

const epoch = (unit: number): Format => ({
  read: (digits) => Number(digits) * unit,
  write: (at) => String(Math.floor(at / unit)),
});

const calendar = (length: number): Format => ({
  read: (digits) =>
    digits.length === length && digits.startsWith('2')
      ? Date.parse(
          digits.padEnd(14, '0').replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z'),
        )
      : NaN,
  write: (at) => new Date(at).toISOString().replace(/\D/g, '').slice(0, length),
});

const FORMATS = [...[8, 10, 12, 14].map(calendar), ...[SECOND, 1, 1e-3, 1e-6].map(epoch)];

function readTimestamp(digits: string, now: number): { format: Format; at: number } | null {
  for (const format of FORMATS) {
    const at = format.read(digits);
    if (at > EARLIEST && at < now + LOOK_AHEAD) return { format, at };
  }
  return null;
}

/** `value` is the number in the selected tag, and `usual` is the number at the same place in a normal tag. */
export type OddTimestamp = { value: string; usual: string };

const splitAtNumbers = (value: string): string[] => value.split(/(\d+)/);

/**
 * Finds a normal tag such that a build in the same format, made days from now, would still rank below the
 * selected value. `now` is a function so that the clock is read only when a value may hold a timestamp.
 */
export function detectOddTimestamp<Candidate extends { value: string }>(
  order: Order,
  selected: string,
  others: Candidate[],
  now: () => number,
): (OddTimestamp & { series: Candidate }) | null {
  const rank = /\d{8}/.test(selected) ? rankTag(order, selected) : null;
  if (rank === null) return null;
  const ownParts = splitAtNumbers(selected);
  const compared = compact(
    others.map((series) => {
      // The two values are compared by the first part in which they differ, if that part is a number.
      const parts = splitAtNumbers(series.value);
      const index = ownParts.findIndex((part, at) => part !== parts[at]);
      const value = ownParts[index];
      const usual = parts[index];
      const time = value && usual && index % 2 === 1 && readTimestamp(usual, now());
      if (!time) return null;
      const digits = time.format.write(now() + LOOK_AHEAD);
      const future = rankTag(order, parts.with(index, digits).join(''));
      const isOutOfReach = future !== null && compareRanks(order, rank, future) > 0;
      return { value, usual, series, at: time.at, isOutOfReach };
    }),
  );
  const [newest] = compared.filter(({ isOutOfReach }) => isOutOfReach).sort((a, b) => b.at - a.at);
  // A second build in the new format means that the format was changed on purpose, unless the old one is still
  // in use.
  const isNewFormat = compared.some(
    ({ isOutOfReach, at }) => !isOutOfReach && at >= (newest?.at ?? 0),
  );
  return newest && !isNewFormat
    ? { value: newest.value, usual: newest.usual, series: newest.series }
    : null;
}
