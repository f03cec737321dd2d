import { DAY } from '@/lib/text/time';

// The options in the pages' menus. The server validates requests against the same lists.

export const SORTS = ['health', 'name', 'run', 'push'] as const;

export const RANGES = ['1h', '6h', '24h', '7d', '30d'] as const;

export const LONGEST_TIME_RANGE = 90 * DAY;
export const INTERVALS = ['30s', '1m', '2m', '5m', '10m', '15m', '30m', '1h', '6h', '24h'] as const;

export const PERIODS = ['24h', '7d', '30d', '90d'] as const;
