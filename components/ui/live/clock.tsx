'use client';

import {
  createContext,
  useContext,
  useEffect,
  useState,
  useSyncExternalStore,
  type ReactNode,
} from 'react';
import { formatAge, SECOND } from '@/lib/text/time';

const NowContext = createContext(0);

/** Ticks on the cluster's clock, which the browser's may not agree with. */
export function ClockProvider({
  serverNow,
  children,
}: {
  serverNow: number;
  children: ReactNode;
}): ReactNode {
  const [ticked, setTicked] = useState(serverNow);
  useEffect(() => {
    const skew = serverNow - Date.now();
    const timer = setInterval(() => setTicked(Date.now() + skew), SECOND);
    return () => clearInterval(timer);
  }, [serverNow]);
  return <NowContext value={Math.max(ticked, serverNow)}>{children}</NowContext>;
}

export function useNow(): number {
  return useContext(NowContext);
}

/** The server does not know the reader's time zone, so local times wait for the browser. */
export function useIsInBrowser(): boolean {
  return useSyncExternalStore(
    () => () => undefined,
    () => true,
    () => false,
  );
}

const EXACT_TIME_FORMAT = new Intl.DateTimeFormat(undefined, {
  dateStyle: 'medium',
  timeStyle: 'long',
});

export function formatExactTime(at: number): string {
  return EXACT_TIME_FORMAT.format(at);
}

/** Gives the exact time and zone on hover. */
export function ExactTime({ at, children }: { at: string; children: ReactNode }): ReactNode {
  return (
    <time
      dateTime={at}
      title={useIsInBrowser() ? formatExactTime(Date.parse(at)) : at}
      className="whitespace-nowrap tabular-nums"
    >
      {children}
    </time>
  );
}

/** The time of day on the reader's clock, with the day if that is not today. */
export function LocalTime({ at }: { at: string }): ReactNode {
  const [date, today, isInBrowser] = [new Date(at), new Date(useNow()), useIsInBrowser()];
  const day =
    date.toDateString() === today.toDateString()
      ? {}
      : ({ month: 'short', day: 'numeric' } as const);
  return (
    <ExactTime at={at}>
      {isInBrowser
        ? date.toLocaleString(undefined, {
            ...day,
            hour: '2-digit',
            minute: '2-digit',
            hourCycle: 'h23',
          })
        : at.slice(11, 16)}
    </ExactTime>
  );
}

/** `isBare` leaves out the "ago". */
export function Age({ at, isBare = false }: { at: string; isBare?: boolean }): ReactNode {
  const age = formatAge(useNow() - Date.parse(at));
  return <ExactTime at={at}>{isBare ? age : `${age} ago`}</ExactTime>;
}

export function OptionalAge({
  at,
  otherwise,
}: {
  at: string | null;
  otherwise: string;
}): ReactNode {
  return at ? <Age at={at} /> : <span className="text-faint">{otherwise}</span>;
}

export function Remaining({ until }: { until: string }): ReactNode {
  return <ExactTime at={until}>{formatAge(Date.parse(until) - useNow())}</ExactTime>;
}

/** A sentence that says when a hold ends, or that its end has passed. */
export function EndTime({ until }: { until: string }): ReactNode {
  return Date.parse(until) > useNow() ? (
    <>
      Ends in <Remaining until={until} />.
    </>
  ) : (
    <>
      This hold was due to end <Age at={until} />.
    </>
  );
}
