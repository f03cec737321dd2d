export const THEME_COOKIE = 'tagtrail-theme';
