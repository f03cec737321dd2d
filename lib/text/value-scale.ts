import { formatBytes, formatNumber, formatShare } from './quantity';
import { formatDuration, SECOND } from './time';

export type Unit = 'count' | 'bytes' | 'cores' | 'share' | 'seconds';

export const FORMATS: Record<Unit, (value: number) => string> = {
  count: formatNumber,
  bytes: formatBytes,
  // Show CPU in whole cores, because a label such as `500m` could be read as minutes on a chart's axis.
  cores: formatNumber,
  share: formatShare,
  seconds: (value) => (value < 10 ? `${formatNumber(value)}s` : formatDuration(value * SECOND)),
};

const ROUND_SECONDS = [
  1, 2, 4, 6, 10, 20, 40, 60, 120, 240, 600, 1200, 2400, 3600, 7200, 14_400, 21_600, 28_800, 43_200,
  86_400,
];

/** Returns a round maximum for a chart's axis, chosen so that the midpoint is a round number too. */
export function axisTop(highest: number, unit: Unit): number {
  if (unit === 'share') return 1;
  if (unit === 'seconds')
    return ROUND_SECONDS.find((each) => each >= highest) ?? Math.ceil(highest / 172_800) * 172_800;
  if (unit === 'bytes') return 2 ** Math.ceil(Math.log2(Math.max(highest, 2)));
  const least = Math.max(highest, unit === 'count' ? 2 : 0.01);
  const power = 10 ** Math.floor(Math.log10(least));
  const multiples = unit === 'count' && power === 1 ? [2, 4, 6, 8] : [1, 1.2, 1.6, 2, 3, 4, 6, 8];
  return (multiples.find((each) => each * power >= least) ?? 10) * power;
}
