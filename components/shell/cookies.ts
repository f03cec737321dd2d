// What the browser remembers for a person, so that the server renders their first page right.
export const THEME_COOKIE = 'tagtrail-theme';
export const FILTER_COOKIE = 'tagtrail-focus';

const YEAR_IN_SECONDS = 365 * 24 * 3600;

/** Null forgets it. */
export function setPreferenceCookie(name: string, value: string | null): void {
  document.cookie = `${name}=${encodeURIComponent(value ?? '')}; path=/; max-age=${value === null ? 0 : YEAR_IN_SECONDS}; samesite=lax`;
}
