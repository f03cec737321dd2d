// Runs each task again when something that it read has changed, a little at a time.

import { changeCount, hasChangedSince, runAs, type Signal } from '@/lib/model/tracking/reads';
import type { Dependent } from '@/lib/model/tracking/reads';
import { SECOND } from '@/lib/text/time';

/**
 * A task waits this many times as long as it took before it runs again. That is nothing for one object, and keeps
 * a task that reads the whole cluster to a hundredth of a core.
 */
const COOLDOWN_FACTOR = 100;
const MAX_COOLDOWN = 10 * SECOND;
/** `settle` gives up on tasks that keep waking each other after this many rounds. */
const MAX_ROUNDS = 20;

/** `work` only reads. `finish` gets its result, and may change what tasks read. */
export type Job<Result> = { work(): Result; finish(result: Result): void };

export class Task implements Dependent {
  inputs: readonly Signal[] = [];
  cooldownUntil = 0;
  private checkedAt = -1;

  constructor(
    private readonly tasks: Tasks,
    private readonly job: Job<unknown>,
  ) {}

  get isNew(): boolean {
    return this.checkedAt < 0;
  }

  suspect(): void {
    this.tasks.enqueue(this);
  }

  run(): void {
    const since = this.checkedAt;
    this.checkedAt = changeCount();
    if (since >= 0 && !hasChangedSince(this, since)) return;
    const result = runAs(this, true, () => this.job.work());
    // What the work itself built and then read is no change to it.
    this.checkedAt = changeCount();
    this.job.finish(result);
  }
}

export class Tasks {
  /** When there is next something to do, by `performance.now()`. Infinity if there is nothing. */
  dueAt = Infinity;
  private readonly urgent = new Set<Task>();
  private readonly due = new Set<Task>();

  /** `onDue` is called when a task falls due and none but resting ones were. */
  constructor(private readonly onDue: () => void) {}

  /** Whether some task has never run. */
  get hasNew(): boolean {
    for (const queue of [this.urgent, this.due])
      for (const { isNew } of queue) if (isNew) return true;
    return false;
  }

  add<Result>(job: Job<Result>): Task {
    const task = new Task(this, job);
    this.enqueue(task);
    return task;
  }

  remove(task: Task): void {
    for (const input of task.inputs) input.unwatch(task);
    this.urgent.delete(task);
    this.due.delete(task);
  }

  /** Lets a task that is due go before the others, even while it rests. */
  prioritize(task: Task): void {
    if (this.due.delete(task)) this.urgent.add(task);
  }

  /** Runs the tasks that are due, oldest first, until `endsAt` by `performance.now()`. */
  workUntil(endsAt: number): void {
    let firstRestEnds = Infinity;
    let now = performance.now();
    for (const queue of [this.urgent, this.due]) {
      for (const task of queue) {
        if (queue === this.due && task.cooldownUntil > now) {
          firstRestEnds = Math.min(firstRestEnds, task.cooldownUntil);
          continue;
        }
        // A first run also builds the indexes that later ones share, so it says little about the task's cost.
        const startedAt = task.isNew ? Infinity : now;
        queue.delete(task);
        task.run();
        now = performance.now();
        task.cooldownUntil = now + Math.min(COOLDOWN_FACTOR * (now - startedAt), MAX_COOLDOWN);
        if (now >= endsAt) return;
      }
    }
    if (this.urgent.size === 0) this.dueAt = firstRestEnds;
  }

  /** Runs every task that is due, without rests. */
  runUntilIdle(): void {
    for (let round = 0; round < MAX_ROUNDS && this.urgent.size + this.due.size > 0; round += 1) {
      for (const task of [...this.urgent, ...this.due])
        if (this.urgent.delete(task) || this.due.delete(task)) task.run();
    }
    if (this.due.size === 0) this.dueAt = Infinity;
  }

  enqueue(task: Task): void {
    this.due.add(task);
    if (this.dueAt === 0) return;
    this.dueAt = 0;
    this.onDue();
  }
}
