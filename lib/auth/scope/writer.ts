import { queuesOf } from '@/lib/analysis/stalls/queues';
import { gatherEvidence, saveEvidence, type Evidence } from '@/lib/engine/evidence/evidence';
import type { Monitor } from '@/lib/engine/monitor';
import { automationsNear } from '@/lib/model/chain';
import type { Controller, Pod } from '@/lib/model/controller-objects';
import type { ObjectKey } from '@/lib/model/finding';
import type { FreezeRecord } from '@/lib/model/holds';
import { FLUX_KINDS } from '@/lib/model/kinds';
import { idOf, keyOf, type FluxObject } from '@/lib/model/objects';
import { fields, integer } from '@/lib/model/parse/fields';
import { statusOf } from '@/lib/sources/kube/api';
import { readObject } from '@/lib/sources/kube/read-object';
import type { Action } from '@/lib/store/entry';
import type { Incident, LogEntry } from '@/lib/store/incident';
import type { StoredReport } from '@/lib/store/shared-report';
import { MINUTE } from '@/lib/text/time';
import { announceInCluster } from './cluster-event';
import { incidentById } from './incident-view';
import type { Services } from './services';

const MOST_ATTEMPTS = 5;

/** What one audited and authorised action can change. */
export class Writer {
  readonly #services: Services;
  readonly #action: Action & ObjectKey;

  constructor(services: Services, action: Action & ObjectKey) {
    this.#services = services;
    this.#action = action;
  }

  get #monitor(): Monitor {
    const monitor = this.#services.clusters.find(({ name }) => name === this.#action.cluster);
    if (!monitor) throw new Error(`Cluster ${this.#action.cluster} is not watched.`);
    return monitor;
  }

  /** Returns the object's new generation. */
  async patch(object: FluxObject, patch: object): Promise<number> {
    const monitor = this.#monitor;
    const resource = { apiVersion: object.apiVersion, plural: FLUX_KINDS[object.kind].plural };
    const patched = await monitor.connection.api.patch(resource, object, patch);
    await announceInCluster(this.#services.log, monitor, object, this.#action);
    const timelines = new Set([object, ...automationsNear(monitor.current.snapshot, object)]);
    monitor.recorder.noteAction([...timelines], this.#action);
    return integer(fields(fields(patched).metadata).generation) ?? object.generation;
  }

  /**
   * Reads the object from the API server and sends the patch that `buildPatch` makes from it, unless that is null.
   * Starts again if the object has changed in between.
   */
  async update(
    object: FluxObject,
    buildPatch: (current: FluxObject) => { metadata: object } | null,
  ): Promise<{ before: FluxObject; generation: number }> {
    for (let attempt = 1; ; attempt += 1) {
      const { current, resourceVersion } = await readObject(this.#monitor.connection.api, object);
      const patch = buildPatch(current);
      if (!patch) return { before: current, generation: current.generation };
      try {
        const guarded = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
        return { before: current, generation: await this.patch(object, guarded) };
      } catch (error) {
        if (statusOf(error) !== 409 || attempt === MOST_ATTEMPTS) throw error;
      }
    }
  }

  saveFreezes(records: readonly FreezeRecord[]): void {
    for (const record of records) this.#services.store.freezes.put(this.#action.cluster, record);
  }

  gatherEvidence(pod: Pod): Promise<Evidence> {
    return gatherEvidence(this.#monitor.connection.api, pod);
  }

  saveEvidence(pod: Pod, evidence: Evidence): void {
    saveEvidence(this.#services.store, this.#action.cluster, this.#action, pod.name, evidence);
  }

  isAnotherRestartUnderWay(): boolean {
    const action = this.#action;
    const recent = this.#services.store.audit.since(action, 'restart', action.at - MINUTE);
    return recent.some(({ id, outcome }) => id < action.id && outcome === 'pending');
  }

  /** The ids of the objects that have to run again after a restart. They are stored with the action, and never shown. */
  stalledBehind(controller: Controller): string[] {
    return queuesOf(this.#monitor.current)
      .filter((queue) => queue.controller && keyOf(queue.controller) === keyOf(controller))
      .flatMap(({ stalled }) => stalled.map(({ object }) => idOf(object)));
  }

  async deleteLeader(controller: Controller, pod: Pod): Promise<void> {
    const monitor = this.#monitor;
    await monitor.connection.api.deletePod(pod);
    await announceInCluster(this.#services.log, monitor, controller, this.#action);
    monitor.recorder.noteControllerAction(this.#action);
  }

  mute(finding: string, until: number, reason: string): void {
    const { store } = this.#services;
    const { cluster, actor } = this.#action;
    store.durably(() => store.incidents.mute({ cluster, finding, until, reason, actor }));
  }

  unmute(finding: string): void {
    const { store } = this.#services;
    store.durably(() => store.incidents.unmute(this.#action.cluster, finding));
  }

  /** `change` gets the current incident, and returns the fields to set or a refusal. Returns the refusal, if any. */
  amendIncident(
    id: string,
    entry: Omit<LogEntry, 'at' | 'actor'>,
    change: Amendment,
  ): string | null {
    const { store } = this.#services;
    const { actor, at } = this.#action;
    const incident = incidentById(this.#services, id);
    if (!incident) return 'There is no such incident.';
    const { acknowledged, resolvedAt, log } = incident;
    const changed = change({ acknowledged, resolvedAt, logLength: log.length }, actor, at);
    if (typeof changed === 'string') return changed;

    const amended = { ...changed, log: [...log, { ...entry, at, actor }] };
    store.durably(() => store.incidents.put({ ...incident, ...amended }));
    Object.assign(incident, amended);
    return null;
  }

  /** Returns the link's token. */
  addShare(report: StoredReport, expiresAt: number, isPublic: boolean): string {
    const { kind, namespace, name } = this.#action;
    return this.#services.store.shares.add(report, { kind, namespace, name }, expiresAt, isPublic);
  }

  revokeShare(id: number): void {
    this.#services.store.shares.revoke(id);
  }
}

type Amendable = Pick<Incident, 'acknowledged' | 'resolvedAt'>;

export type Amendment = (
  latest: Amendable & { logLength: number },
  actor: string,
  at: number,
) => Partial<Amendable> | string;
