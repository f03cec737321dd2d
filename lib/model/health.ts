/**
 * Health levels, from worst to best. `pending` means that work is in progress, and `unknown` means that
 * health could not be determined.
 */
export const LEVELS = [
  'critical',
  'warning',
  'unknown',
  'pending',
  'suspended',
  'healthy',
] as const;

export type Level = (typeof LEVELS)[number];

export type Health = { level: Level; label: string };
