// The one way that pages read from the server.
import {
  keepPreviousData,
  notifyManager,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useSearchParams } from 'next/navigation';
import { useCallback, useState, useSyncExternalStore } from 'react';
import type { Outputs } from '@/lib/features/registry';
import { fields, text } from '@/lib/model/parse/fields';
import { SECOND } from '@/lib/text/time';
import { useFleetFilter } from './fleet-filter';

type Name = keyof Outputs;

function pathOf(name: Name, query: Record<string, string>): string {
  return `/api/ui/${name}?${new URLSearchParams(query).toString()}`;
}

async function fetchView<View>(path: string, signal: AbortSignal): Promise<View> {
  const response = await fetch(path, { signal }).catch(() => {
    throw new Error('Tagtrail cannot be reached.');
  });

  // Signing in is not a page of this app, so it takes a full navigation.
  const query = new URLSearchParams({ next: location.pathname + location.search, ended: '1' });
  if (response.status === 401)
    location.assign(new URL(`/auth/sign-in?${query.toString()}`, location.href));
  const body: unknown = await response.json().catch(() => null);
  if (response.ok && body !== null) return body as View;
  throw new Error(
    text(fields(fields(body).error).message) ||
      `The server responded with HTTP status ${response.status}.`,
  );
}

/** Until the answer to a new `query` has come, `data` is that to the one before, and not `isCurrent`. */
export function useLatestView<N extends Name>(
  name: N,
  query: Record<string, string>,
  initial?: Outputs[N],
): { data?: Outputs[N]; isCurrent: boolean; failure?: string } {
  const path = pathOf(name, query);
  const [firstPath] = useState(path);
  const { data, isPlaceholderData, error } = useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => fetchView<Outputs[N]>(path, signal),
    initialData: path === firstPath ? initial : undefined,
    placeholderData: keepPreviousData,
    // A report is costly, and changes slowly, so it is not fetched at every change in the cluster.
    ...(name === 'report' && { staleTime: 'static', refetchInterval: 15 * SECOND }),
  });
  return { data, isCurrent: data !== undefined && !isPlaceholderData, failure: error?.message };
}

/** `initial` is what the server rendered for the first `query`. */
export function useView<N extends Name>(
  name: N,
  query: Record<string, string>,
  initial?: Outputs[N],
): Outputs[N] | undefined {
  return useLatestView(name, query, initial).data;
}

/** For a view that costs the cluster something: fetched once, and again only when asked. */
export function useViewOnDemand<N extends Name>(
  name: N,
  query: Record<string, string>,
): UseQueryResult<Outputs[N]> {
  const path = pathOf(name, query);
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => fetchView<Outputs[N]>(path, signal),
    staleTime: 'static',
  });
}

/** A page's view, for the filters in its URL. */
export function usePageView<N extends Name>(
  name: N,
  initial: Outputs[N],
  address: Record<string, string> = {},
): Outputs[N] {
  const searchParams = useSearchParams();
  const [fleetFilter] = useFleetFilter();
  const view = useView(
    name,
    { ...Object.fromEntries(searchParams), ...fleetFilter, ...address },
    initial,
  );
  // If a fetch fails, the page stays as it last was.
  const [last, setLast] = useState(initial);
  if (view !== undefined && view !== last) setLast(view);
  return view ?? last;
}

/** For a view that seldom changes, and so is not fetched at every change in the cluster. */
export function useSlowView<N extends Name>(name: N, initial: Outputs[N]): Outputs[N] {
  const path = pathOf(name, {});
  return (
    useQuery({
      queryKey: [path],
      queryFn: ({ signal }) => fetchView<Outputs[N]>(path, signal),
      initialData: initial,
      staleTime: 'static',
      refetchInterval: 15 * SECOND,
    }).data ?? initial
  );
}

/** Why a view on this page could not be refreshed, if one could not. */
export function useRefreshError(): string | null {
  const cache = useQueryClient().getQueryCache();
  return useSyncExternalStore(
    useCallback((onChange) => cache.subscribe(notifyManager.batchCalls(onChange)), [cache]),
    () =>
      cache.findAll({ type: 'active' }).find(({ state }) => state.error)?.state.error?.message ??
      null,
    () => null,
  );
}
