import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { SECOND } from '@/lib/text/time';

/**
 * The connection counts as lost after this long without a message. The server sends a message at least every
 * ten seconds.
 */
const SILENCE_LIMIT = 25 * SECOND;
/**
 * The delays before each attempt to reconnect. Proxies routinely close long requests, so the first attempt is
 * almost immediate, and the user sees a warning only if that attempt fails too.
 */
const RECONNECT_DELAYS = [100, SECOND, 2 * SECOND];

/**
 * Refetches the page's data whenever the server reports a change. Returns false while the server is
 * unreachable.
 */
export function useStream(): boolean {
  const queries = useQueryClient();
  const [isConnected, setConnected] = useState(true);

  useEffect(() => {
    let source: EventSource | undefined;
    let watchdog: ReturnType<typeof setTimeout> | undefined;
    let [isFetching, needsRefetch, failures] = [false, false, 0];

    // Let a running fetch finish before starting the next. If every change restarted the fetch, the page of a
    // busy cluster would never update.
    const refetch = async (): Promise<void> => {
      needsRefetch = true;
      if (isFetching) return;
      isFetching = true;
      while (needsRefetch) {
        needsRefetch = false;
        await queries.invalidateQueries();
      }
      isFetching = false;
    };
    const close = (): void => {
      clearTimeout(watchdog);
      source?.close();
    };
    const handleDisconnect = (): void => {
      close();
      failures += 1;
      if (failures > 1) setConnected(false);
      // EventSource does not expose the HTTP status of a failure. A normal fetch does, so refetch to detect
      // errors such as an expired session (401).
      if (failures > 1) void refetch();
      watchdog = setTimeout(open, RECONNECT_DELAYS[failures - 1] ?? RECONNECT_DELAYS.at(-1));
    };
    const open = (): void => {
      close();
      // Browsers allow only six connections to an origin, so a hidden tab does not keep its stream open.
      if (document.hidden) return;
      watchdog = setTimeout(handleDisconnect, failures > 0 ? 3 * SECOND : SILENCE_LIMIT);
      source = new EventSource('/api/ui/stream');
      source.onerror = handleDisconnect;
      source.onmessage = () => {
        clearTimeout(watchdog);
        watchdog = setTimeout(handleDisconnect, SILENCE_LIMIT);
        failures = 0;
        setConnected(true);
        void refetch();
      };
    };

    open();
    document.addEventListener('visibilitychange', open);
    return () => {
      close();
      document.removeEventListener('visibilitychange', open);
    };
  }, [queries]);

  return isConnected;
}
