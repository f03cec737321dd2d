// Plays a week of the simulated cluster through the real recorder and rules, then serves it live.
import { ALL_KINDS } from '@/lib/flux/kinds';
import { manifestOf, parseObject } from '@/lib/flux/parse';
import { identity } from '@/lib/flux/parse/common';
import { Recorder } from '@/lib/history/recorder';
import { ClusterState, type Change } from '@/lib/kube/cluster-state';
import { automationStalled } from '@/lib/rules/automation-stalled';
import { evaluate } from '@/lib/rules/evaluate';
import type { Connection } from '@/lib/runtime/monitor';
import type { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import { DemoApi } from './demo-api';
import { FluxInstall } from './flux-install';
import { beginStory } from './story';
import { World } from './world';

const NAME = 'demo';
const HISTORY = 7 * DAY;
const STEP = 5 * MINUTE;

function playThePast(world: World, flux: FluxInstall, store: Store, present: number): void {
  const changes: Change[] = [];
  const state = new ClusterState({ cluster: NAME, context: null }, (change) =>
    changes.push(change),
  );
  const recorder = new Recorder(store, NAME);
  const sinks = new Map(
    ALL_KINDS.map((kind) => [kind, state.sinkFor({ kind, namespace: null }, () => world.now)]),
  );
  for (const [kind, sink] of sinks) {
    sink.listed(
      'v1',
      world.all(kind).flatMap((raw) => parseObject(kind, raw) ?? []),
      world.now,
    );
  }
  const unsubscribe = world.subscribe(({ kind, type, object }) => {
    sinks
      .get(kind)
      ?.changed(
        identity(manifestOf(object)),
        type === 'DELETED' ? null : parseObject(kind, object),
        world.now,
      );
  });

  let recordedAt = 0;
  while (world.now < present) {
    world.advanceTo(Math.min(world.now + STEP, present));
    // Judging is needed only to find stalls, so quiet hours are recorded in bulk.
    const { hasHungRun } = flux.automations;
    if (!hasHungRun && world.now < present && world.now - recordedAt < 6 * HOUR) continue;
    recordedAt = world.now;
    flux.renewLeases();
    for (const sink of sinks.values()) sink.alive(world.now);
    const snapshot = state.snapshot(world.now);
    recorder.record(snapshot, changes.splice(0));
    recorder.recordStalls(
      evaluate({ snapshot, memory: recorder.memory }, [automationStalled]).findings,
    );
    recorder.flush();
  }
  unsubscribe();
  // The live watch takes over once the server is up, and the simulation misses nothing meanwhile.
  recorder.markWatched(null, present + MINUTE);
  recorder.flush();
}

/** `store` must be the demo's own: it is filled with the simulated week. */
export function startDemo(store: Store, present = Date.now()): Connection {
  const world = new World(present - HISTORY);
  const flux = new FluxInstall(world);
  beginStory(world, flux, present);
  playThePast(world, flux, store, present);
  const api = new DemoApi(world, (kind, ref) => world.after(400, () => flux.reconcile(kind, ref)));
  return {
    name: NAME,
    context: null,
    server: 'a simulated cluster',
    userName: 'demo',
    namespaces: [],
    api,
  };
}
