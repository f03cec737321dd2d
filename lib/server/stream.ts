import { clamp } from 'es-toolkit';
import type { RequestCredentials } from '@/lib/auth/access';
import { SECOND } from '@/lib/text/time';
import type { Runtime } from './runtime';

/**
 * The milliseconds that each open page adds to the pause between events. Every page refetches after an event,
 * so this limits the total load.
 */
const PAUSE_PER_VIEWER = 60;
const MAX_PAUSE = 5 * SECOND;
/**
 * An event is sent at least this often, so that a page can detect a dead connection and advance its time
 * ranges.
 */
const HEARTBEAT = 10 * SECOND;

/**
 * Streams server-sent events that carry no data. Each event prompts the page to fetch its data again, with
 * the user's own permissions.
 */
export function changeStream(
  runtime: Runtime,
  credentials: RequestCredentials,
  signal: AbortSignal,
): Response {
  const headers = {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store, no-transform',
    'x-accel-buffering': 'no',
  };
  return new Response(createEventStream(runtime, credentials, signal), { headers });
}

function createEventStream(
  runtime: Runtime,
  credentials: RequestCredentials,
  signal: AbortSignal,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let timer: NodeJS.Timeout | undefined;
  let sessionTimer: NodeJS.Timeout | undefined;
  let unsubscribe = (): void => undefined;
  const stop = (): void => {
    clearTimeout(timer);
    clearInterval(sessionTimer);
    sessionTimer = undefined;
    unsubscribe();
  };
  return new ReadableStream({
    start(controller) {
      let sentAt = 0;
      const sendIn = (delay: number): void => {
        clearTimeout(timer);
        timer = setTimeout(() => {
          // Skip the event if the client has not read the previous one yet, since one refresh is enough.
          if ((controller.desiredSize ?? 0) > 0)
            controller.enqueue(encoder.encode('retry: 1000\ndata: change\n\n'));
          sentAt = Date.now();
          sendIn(HEARTBEAT);
        }, delay);
      };
      if (signal.aborted) return controller.close();
      unsubscribe = runtime.subscribe(() => {
        const pause = Math.min(runtime.viewers * PAUSE_PER_VIEWER, MAX_PAUSE);
        sendIn(clamp(sentAt + pause - Date.now(), 0, pause));
      });
      signal.addEventListener('abort', stop);
      sendIn(0);
      const endIfSignedOut = async (): Promise<void> => {
        if ((await runtime.access.identify(credentials).catch(() => null)) || !sessionTimer) return;
        stop();
        controller.close();
      };
      if (runtime.access.hasSignIn)
        sessionTimer = setInterval(() => void endIfSignedOut(), HEARTBEAT / 2);
    },
    cancel: stop,
  });
}
