// The actions that on-call staff took during the demo's simulated week.
import {
  DEFAULT_FLUX_NAMESPACE,
  FIELD_MANAGER,
  REQUEST_ANNOTATION,
  SUSPEND_REASON_ANNOTATION,
  SUSPENDED_BY_ANNOTATION,
  type ControllerName,
} from '@/lib/model/kinds';
import type { Fields } from '@/lib/model/parse/fields';
import type { AuditRecord } from '@/lib/store/audit-store';
import type { Incident } from '@/lib/store/incident';
import type { Store } from '@/lib/store/store';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import { automationOf, type FluxInstall } from './flux-install';
import { simulateDump, simulateLog } from './pod-output';
import type { World } from './world';

const KIND = 'ImageUpdateAutomation';
const ACTOR = 'on-call';

export type PastAction = Omit<
  AuditRecord,
  'id' | 'cluster' | 'updatedAt' | 'following' | 'capture'
> & {
  /** The goroutine dump and log captured just before a restart. */
  evidence?: { pod: string; dump: string; log: string };
};
type PlannedAction = Pick<PastAction, 'action' | 'outcome' | 'detail'> & {
  age: number;
  team: string;
  reason?: string;
};

const SUSPENDED = { action: 'suspend', outcome: 'succeeded', detail: 'Suspended.' } as const;
const ACTIONS: PlannedAction[] = [
  {
    ...SUSPENDED,
    age: 4 * DAY,
    team: 'identity',
    reason: 'Rolling back the session store migration',
  },
  {
    action: 'resume',
    outcome: 'succeeded',
    detail: 'The automation ran and found nothing to change.',
    age: 4 * DAY - 2 * HOUR,
    team: 'identity',
  },
  {
    action: 'reconcile',
    outcome: 'no-answer',
    detail:
      'Flux reported no result within 15s. This automation is stalled. If its run is hung, restart the controller, because reconciling cannot interrupt a hung run.',
    age: 2 * DAY + 25 * MINUTE,
    team: 'payments',
  },
  { ...SUSPENDED, age: 9 * HOUR, team: 'billing', reason: 'Change freeze for the quarterly close' },
];

function patchOf({ action, reason }: PlannedAction, time: string): Fields {
  if (action === 'reconcile') return { metadata: { annotations: { [REQUEST_ANNOTATION]: time } } };
  if (action === 'resume') return { spec: { suspend: null } };
  const annotations = { [SUSPEND_REASON_ANNOTATION]: reason, [SUSPENDED_BY_ANNOTATION]: ACTOR };
  const managedFields = [
    { manager: FIELD_MANAGER, time, fieldsV1: { 'f:spec': { 'f:suspend': {} } } },
  ];
  return { metadata: { annotations, managedFields }, spec: { suspend: true } };
}

const RESTARTS: { controller: ControllerName; age: number; detail: string }[] = [
  {
    controller: 'helm-controller',
    age: 4 * DAY + 13 * HOUR,
    detail: 'The controller has restarted.',
  },
  {
    controller: 'image-automation-controller',
    age: 2 * DAY,
    detail: '12 stalled automations have run again.',
  },
];

function restart(
  world: World,
  flux: FluxInstall,
  { controller, detail }: (typeof RESTARTS)[number],
): PastAction[] {
  const instance = flux.pods.instanceOf(controller);
  if (!instance) return [];
  // The helm-controller dump simulates a process that was already shutting down when the dump was taken.
  const dump = simulateDump(flux, instance, world.now, controller === 'helm-controller');
  const evidence = {
    pod: instance.pod,
    dump,
    log: simulateLog(flux, instance, world.now, { tail: 200 }),
  };
  flux.pods.replace(controller);
  const object = { kind: 'Deployment', namespace: DEFAULT_FLUX_NAMESPACE, name: controller };
  return [
    {
      ...object,
      at: world.now,
      actor: ACTOR,
      action: 'restart',
      reason: null,
      outcome: 'succeeded',
      detail,
      evidence,
    },
  ];
}

export function planPastActions(
  world: World,
  flux: FluxInstall,
  present: number,
  record: (action: PastAction) => void,
): void {
  for (const each of RESTARTS)
    world.at(present - each.age, () => restart(world, flux, each).forEach(record));
  for (const planned of ACTIONS) {
    const { age, team, action, outcome, detail, reason = null } = planned;
    const ref = automationOf(team);
    world.at(present - age, () => {
      record({ ...ref, kind: KIND, at: world.now, actor: ACTOR, action, reason, outcome, detail });
      world.put(KIND, ref, patchOf(planned, world.stamp()));
      flux.reconcile(KIND, ref);
    });
  }
}

export const PAST_NOTES = [
  {
    age: 2 * DAY + 10 * MINUTE,
    code: 'automation-stalled',
    text: 'Flux does not respond to Reconcile, and the Git host reports no outage. Restarting the controller.',
  },
  {
    age: HOUR,
    code: 'automation-failing',
    text: 'The deploy key was replaced this morning with a read-only key. I have asked for one with write access.',
  },
];

/** Acknowledges the open incident that has a finding of this code, and leaves a note on it. */
export function addPastNote(
  store: Store,
  incidents: readonly Incident[],
  code: string,
  text: string,
  at: number,
): void {
  const incident = incidents.find(
    ({ resolvedAt, members }) => resolvedAt === null && members[0]?.finding.code === code,
  );
  if (!incident) return;
  incident.log.push(
    { at, actor: ACTOR, type: 'acknowledged', text: '' },
    { at, actor: ACTOR, type: 'note', text },
  );
  store.incidents.put(incident);
}
