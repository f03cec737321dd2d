import { accessSync, constants } from 'node:fs';
import type { PrometheusSettings } from '@/lib/sources/metrics/prometheus-client';
import { InputError } from '@/lib/text/input-error';
import { listOf } from '@/lib/text/words';
import type { PrometheusOptions } from './config-file';

const CREDENTIALS = ['token', 'tokenFile', 'username', 'password', 'passwordFile'] as const;

function overlay(base: PrometheusOptions, override: PrometheusOptions): PrometheusOptions {
  const given = Object.fromEntries(
    Object.entries(override).filter(([, value]) => value !== undefined),
  );
  // All credentials must come from the same layer. Otherwise an inherited token would override a password
  // that a later layer sets.
  const hasCredentials =
    CREDENTIALS.some((key) => key in given) ||
    Boolean(override.url && new URL(override.url).username);
  const isOtherServer =
    base.url && override.url && new URL(base.url).origin !== new URL(override.url).origin;
  const dropped: readonly string[] = isOtherServer
    ? [...CREDENTIALS, 'headers']
    : hasCredentials
      ? CREDENTIALS
      : [];
  const kept = Object.entries(base).filter(([key]) => !dropped.includes(key));
  return { ...Object.fromEntries(kept), ...given };
}

/** Merges layers of settings, with later layers taking precedence. Returns null if no layer sets a URL. */
export function mergePrometheusSettings(
  ...layers: (PrometheusOptions | null | undefined)[]
): PrometheusSettings | null {
  const { url, ...rest } = layers.reduce<PrometheusOptions>(
    (base, override) => overlay(base, override ?? {}),
    {},
  );
  if (!url) return null;
  for (const file of [rest.tokenFile, rest.passwordFile, rest.caFile]) {
    try {
      if (file) accessSync(file, constants.R_OK);
    } catch {
      throw new InputError(`The Prometheus settings refer to ${file}, which cannot be read.`);
    }
  }
  return { url, ...rest };
}

/** Prometheus settings without a URL are a mistake, and would otherwise be silently ignored. */
export function rejectSettingsWithoutUrl(options: PrometheusOptions | null | undefined): void {
  const given = Object.entries(options ?? {}).flatMap(([key, value]) =>
    value === undefined ? [] : [key],
  );
  if (given.length > 0)
    throw new InputError(
      `The Prometheus settings include ${listOf(given)}, but no URL. Pass --prometheus-url.`,
    );
}
