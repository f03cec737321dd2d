// Records the simulated automation controller's runs, for its metrics, log and goroutine dumps.
import type { Ref } from '@/lib/model/identity';
import { formatTime } from '@/lib/text/time';

type Run = {
  ref: Ref;
  from: number;
  to: number;
  message: string;
  isError: boolean;
  /** The total duration of this run and all earlier runs of the same automation. */
  duration: number;
};
type Hang = { ref: Ref; from: number; to: number };

export const WORKERS = 4;

export class RunHistory {
  private readonly runs = new Map<string, Run[]>();
  private readonly hangs: Hang[] = [];

  get automations(): Ref[] {
    return [...this.runs.values()].flatMap(([first]) => first?.ref ?? []);
  }

  hang(ref: Ref, from: number): void {
    this.hangs.push({ ref, from, to: Infinity });
  }

  /** Ends the hang of the given automation, or every hang if `ref` is omitted. */
  endHangs(at: number, ref?: Ref): void {
    for (const hang of this.hangs) if (hang.to > at && (ref ?? hang.ref) === hang.ref) hang.to = at;
  }

  finish(run: Omit<Run, 'duration'>): void {
    const earlier = this.runs.get(run.ref.namespace) ?? [];
    earlier.push({ ...run, duration: (earlier.at(-1)?.duration ?? 0) + run.to - run.from });
    this.runs.set(run.ref.namespace, earlier);
    this.endHangs(run.to, run.ref);
  }

  hangsAt(at: number): Hang[] {
    return this.hangs.filter(({ from, to }) => from <= at && at < to);
  }

  loadAt(at: number): { hung: number; queued: number; longest: number } {
    const hangs = this.hangsAt(at);
    const queued = hangs.length >= WORKERS ? this.runs.size - WORKERS : 0;
    return { hung: hangs.length, queued, longest: at - (hangs[0]?.from ?? at) };
  }

  totalOf(namespace: string, at: number): { count: number; duration: number } {
    const runs = this.runs.get(namespace) ?? [];
    const count = runs.findLastIndex(({ to }) => to <= at) + 1;
    return { count, duration: runs[count - 1]?.duration ?? 0 };
  }

  logBetween(since: number, until: number): string[] {
    return [...this.runs.values()]
      .flatMap((runs) => runs.filter(({ to }) => to >= since && to <= until))
      .sort((a, b) => a.to - b.to)
      .map(({ ref, from, to, message, isError }) => {
        const outcome = isError
          ? { level: 'error', msg: 'Reconciler error', error: message }
          : { level: 'info', msg: message };
        return JSON.stringify({
          ...outcome,
          ts: formatTime(to),
          controllerKind: 'ImageUpdateAutomation',
          ...ref,
          reconcileID: String(from),
        });
      });
  }
}
