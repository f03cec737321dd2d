import type { Backend } from './backend';

// Next bundles its routes separately from the CLI that starts them, so the two share the backend on `globalThis`.

const holder = globalThis as { tagtrailBackend?: Backend };

/** The header that passes a page's query string to its layout, because Next does not give layouts the query. */
export const QUERY_HEADER = 'x-tagtrail-query';

export function setBackend(backend: Backend): void {
  holder.tagtrailBackend = backend;
}

export function getBackend(): Backend {
  if (!holder.tagtrailBackend)
    throw new Error('Start Tagtrail with `tagtrail serve`, not with Next alone.');
  return holder.tagtrailBackend;
}
