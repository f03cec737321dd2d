import { pino } from 'pino';
import type { z } from 'zod';
import { localCaller, type Caller } from '@/lib/auth/caller';
import type { Settings } from '@/lib/auth/scope/services';
import { createViewer } from '@/lib/auth/scope/viewer';
import { startDemo } from '@/lib/demo/demo';
import { call, type Operation } from '@/lib/features/operation';
import { Runtime } from '@/lib/server/runtime';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { DAY } from '@/lib/text/time';

export function settingsWith(more: Partial<Settings> = {}): Settings {
  return {
    isDemo: false,
    readOnly: false,
    autoRestart: false,
    retention: 30 * DAY,
    version: '0',
    root: '.',
    ...more,
  };
}

/** A running server, together with the user who makes requests to it. */
export type Asker = { runtime: Runtime; caller: Caller };

/** Runs an operation on the server's newest state, as a request does. */
export function ask<Output>(
  { runtime, caller }: Asker,
  operation: Operation<string, z.ZodType, Output>,
  input?: object,
) {
  return call(operation, createViewer(runtime, caller), input);
}

/** Starts the demo, and returns it with the local user as the caller. */
export async function demoViewer(): Promise<Asker> {
  const store = new Store(IN_MEMORY);
  const connection = await startDemo(store);
  const runtime = new Runtime(
    settingsWith({ isDemo: true }),
    store,
    [connection],
    pino({ enabled: false }),
  );
  runtime.start();
  const [monitor] = runtime.clusters;
  while (monitor!.collector!.isStarting || monitor!.library!.isReading)
    await new Promise((resolve) => setTimeout(resolve, 20));
  monitor!.refresh(Infinity);
  return { runtime, caller: localCaller([connection]) };
}

export function seeingOnly(viewer: Asker, admits: (namespace: string) => boolean): Asker {
  return {
    ...viewer,
    caller: {
      ...viewer.caller,
      nameOn: () => 'tenant',
      seesAllOf: () => false,
      sees: (_, namespace) => namespace === null || admits(namespace),
    },
  };
}

export function storedIncidentIds({ incidents }: Pick<Store, 'incidents'>) {
  return incidents.page({ places: incidents.places(), limit: 1000, offset: 0 }).items;
}
