// The user's preferences are kept in cookies, so that the server can apply them when it renders a page.
export const THEME_COOKIE = 'tagtrail-theme';
export const FILTER_COOKIE = 'tagtrail-focus';

const YEAR_IN_SECONDS = 365 * 24 * 3600;

/** Stores a preference for a year. A null value deletes the cookie. */
export function setPreferenceCookie(name: string, value: string | null): void {
  document.cookie = `${name}=${encodeURIComponent(value ?? '')}; path=/; max-age=${value === null ? 0 : YEAR_IN_SECONDS}; samesite=lax`;
}
