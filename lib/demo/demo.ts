// Plays a week of the simulated cluster through the real recorder and rules, then serves it live.
import { ALL_KINDS } from '@/lib/flux/kinds';
import { manifestOf, parseObject } from '@/lib/flux/parse';
import { identity } from '@/lib/flux/parse/common';
import { automationStalled } from '@/lib/rules/automation-stalled';
import { Judge } from '@/lib/runtime/judge';
import type { Connection } from '@/lib/runtime/monitor';
import type { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import { DemoApi } from './demo-api';
import { FluxInstall } from './flux-install';
import { planPastActions } from './past-actions';
import { beginStory } from './story';
import { World } from './world';

const NAME = 'demo';
const HISTORY = 7 * DAY;
const STEP = 5 * MINUTE;

function playThePast(world: World, flux: FluxInstall, store: Store, present: number): void {
  const judge = new Judge({ cluster: NAME, context: null }, store);
  const sinks = new Map(
    ALL_KINDS.map((kind) => [
      kind,
      judge.state.sinkFor({ kind, namespace: null }, () => world.now),
    ]),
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

  let judgedAt = 0;
  const catchUp = (): void => {
    judgedAt = world.now;
    flux.renewLeases();
    for (const sink of sinks.values()) sink.alive(world.now);
    judge.judge(world.now, [automationStalled]);
  };
  planPastActions(world, flux, present, ({ outcome, detail, ...action }) => {
    catchUp();
    const id = store.audit.begin({ ...action, cluster: NAME });
    store.audit.update(id, { outcome, detail, following: null }, world.now);
    judge.recorder.noteAction([action], { ...action, id });
  });
  while (world.now < present) {
    world.advanceTo(Math.min(world.now + STEP, present));
    // Judging is needed only to find stalls, so quiet hours are recorded in bulk.
    if (flux.automations.hasHungRun || world.now - judgedAt >= 6 * HOUR) catchUp();
  }
  // The live watch takes over once the server is up, and the simulation misses nothing meanwhile.
  judge.recorder.markWatched(null, present + MINUTE);
  catchUp();
  unsubscribe();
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
