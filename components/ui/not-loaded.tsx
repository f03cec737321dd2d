// Fallbacks for lazily loaded code, which fails to load while the server is unreachable.
import type { ReactNode } from 'react';

export function NotLoaded(): ReactNode {
  return (
    <p role="alert" className="p-4 text-center text-sm text-faint">
      This part of the page could not be loaded.{' '}
      <button type="button" className="font-medium link" onClick={() => location.reload()}>
        Reload the page
      </button>
    </p>
  );
}

export function ChartLoading(): ReactNode {
  return <div className="mx-4 h-full rounded-lg bg-sunken motion-safe:animate-pulse" />;
}
