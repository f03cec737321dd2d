// Next bundles its routes apart from the command that starts them, so they meet on `globalThis`.
import type { Runtime } from './runtime';

const holder = globalThis as { tagtrailRuntime?: Runtime };

export function setRuntime(runtime: Runtime): void {
  holder.tagtrailRuntime = runtime;
}

export function getRuntime(): Runtime {
  if (!holder.tagtrailRuntime)
    throw new Error('Start Tagtrail with `tagtrail serve`, not with Next alone.');
  return holder.tagtrailRuntime;
}
