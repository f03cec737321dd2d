// Changes in, history and findings out. It has no clock of its own, so the past can be played through it.
import type { Snapshot } from '@/lib/flux/snapshot';
import { Recorder } from '@/lib/history/recorder';
import { IncidentTracker } from '@/lib/incidents/tracker';
import { ClusterState, type Change } from '@/lib/kube/cluster-state';
import { evaluate, type Evaluation } from '@/lib/rules/evaluate';
import type { Context, Rule } from '@/lib/rules/rule';
import type { Store } from '@/lib/store/store';
import { formatTime } from '@/lib/text/time';

export type Judgement = Context & Evaluation;

type Inputs = Pick<Context, 'metrics' | 'markers' | 'peers'>;

export class Judge {
  readonly state: ClusterState;
  readonly recorder: Recorder;
  readonly incidents: IncidentTracker;
  /** Whether the last judgement changed an incident. */
  hasIncidentNews = false;
  private readonly changes: Change[] = [];

  constructor(
    identity: Pick<Snapshot, 'cluster' | 'context'>,
    private readonly store: Store,
    onChange: () => void = () => undefined,
  ) {
    this.recorder = new Recorder(store, identity.cluster);
    this.incidents = new IncidentTracker(store.incidents, identity.cluster);
    this.state = new ClusterState(identity, (change) => {
      // A Lease is renewed every few seconds, and has no history.
      if (change.type === 'changed' && change.object.kind === 'Lease') return;
      this.changes.push(change);
      onChange();
    });
  }

  get hasNews(): boolean {
    return this.changes.length > 0;
  }

  judge(now: number, inputs: Inputs = {}, rules?: readonly Rule[]): Judgement {
    const { state, recorder } = this;
    const snapshot = state.snapshot(now);
    recorder.record(snapshot, this.changes.splice(0));
    recorder.recordRestarts(snapshot);
    for (const { namespace, liveAt } of state.liveTimes('ImageUpdateAutomation'))
      recorder.markWatched(namespace, liveAt);

    // The context itself becomes the judgement, so that what the rules derived from it is reused.
    const context = { snapshot, memory: recorder.memory, ...inputs };
    const judgement = Object.assign(context, evaluate(context, rules));
    recorder.recordStalls(judgement.findings);
    recorder.recordPassages(judgement);
    recorder.flush();
    this.markMuted(judgement);
    this.hasIncidentNews = this.incidents.track(judgement);
    return judgement;
  }

  private markMuted({ snapshot, findings }: Judgement): void {
    const mutes = new Map(
      this.store.incidents
        .mutes(snapshot.cluster, snapshot.now)
        .map((mute) => [mute.finding, mute]),
    );
    for (const finding of findings) {
      const mute = mutes.get(finding.id);
      if (mute)
        finding.muted = { until: formatTime(mute.until), reason: mute.reason, by: mute.actor };
    }
  }
}
