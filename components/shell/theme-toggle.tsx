import { SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonStyle } from '@/components/ui/button-style';
import { setPreferenceCookie, THEME_COOKIE } from './cookies';

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  dataset.theme = (dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
  // Choosing the system's own theme clears the cookie, so the page follows the system again.
  setPreferenceCookie(THEME_COOKIE, dataset.theme === system ? null : dataset.theme);
}

export function ThemeToggle(): ReactNode {
  const label = 'Switch between light and dark';
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={buttonStyle('quiet', '[&_svg]:size-4')}
      onClick={toggleTheme}
    >
      <SunMoon aria-hidden />
    </button>
  );
}
