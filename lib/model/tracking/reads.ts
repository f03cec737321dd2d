// Tracks which values a computation reads, so that it is rerun only when one of them changes. A change marks
// the value's readers as possibly stale. Each such reader then checks its inputs, and reruns only if one
// really differs. @vue/reactivity works the same way but uses too much memory (see docs/performance.md).

/**
 * One run of a computation. `inputs` collects the signals that it reads, and is null if reads are not
 * tracked. `results` is the cache used by `perRun`.
 */
type Run = { inputs: Signal[] | null; id: number; results?: Map<object, Map<object, unknown>> };

export type Dependent = { inputs: readonly Signal[]; suspect(): void };

/**
 * A signal keeps up to this many readers in an array before it switches to a Set. Most signals have few
 * readers, and an array uses much less memory.
 */
const MAX_READERS_IN_ARRAY = 8;
const NO_READERS: readonly Dependent[] = [];

let current: Run | null = null;
let lastRunId = 0;
let changes = 0;

/** Returns the number of changes so far. This counter is used as a logical clock to order changes. */
export function changeCount(): number {
  return changes;
}

export function currentRun(): Run | null {
  return current;
}

export function isTracking(): boolean {
  return current?.inputs != null;
}

function within<Result>(run: Run | null, work: () => Result): Result {
  const outer = current;
  current = run;
  try {
    return work();
  } finally {
    current = outer;
  }
}

/** Runs `work` with its own `perRun` cache, without tracking what it reads. */
export function inRun<Result>(work: () => Result): Result {
  return within({ inputs: null, id: 0 }, work);
}

/** Runs `work` without making the calling computation depend on what `work` reads. */
export function untracked<Result>(work: () => Result): Result {
  return within(null, work);
}

/**
 * Runs `work`, and records the signals that it reads as the reader's inputs. `work` must not change a signal
 * that has already been read.
 */
export function runAs<Result>(reader: Dependent, isWatching: boolean, work: () => Result): Result {
  const [earlier, inputs] = [reader.inputs, [] as Signal[]];
  try {
    return within({ inputs, id: ++lastRunId }, work);
  } finally {
    if (
      inputs.length !== earlier.length ||
      inputs.some((input, index) => input !== earlier[index])
    ) {
      // Copy the array to save memory, because an array that grew through `push` keeps unused capacity.
      reader.inputs = inputs.slice();
      if (isWatching) {
        const kept = new Set(inputs);
        for (const input of kept) input.watch(reader);
        for (const input of earlier) if (!kept.has(input)) input.unwatch(reader);
      }
    }
  }
}

export function hasChangedSince({ inputs }: Dependent, since: number): boolean {
  return inputs.some((input) => {
    input.refresh();
    return input.changedAt > since;
  });
}

/** A value whose readers run again when it is replaced, or when `touch` says that it has changed. */
export class Signal<Value = unknown> {
  changedAt = 0;
  private readers: readonly Dependent[] | Set<Dependent> = NO_READERS;
  private lastRunId = 0;

  constructor(protected value: Value) {}

  get(): Value {
    if (current?.inputs && this.lastRunId !== current.id) {
      this.lastRunId = current.id;
      current.inputs.push(this);
    }
    return this.value;
  }

  set(value: Value): void {
    if (value === this.value) return;
    this.value = value;
    this.touch();
  }

  touch(): void {
    this.changedAt = ++changes;
    this.notifyReaders();
  }

  /** Does nothing for a plain signal. `Computed` overrides it to recompute a stale value. */
  refresh(): void {}

  watch(reader: Dependent): void {
    const { readers } = this;
    if (readers instanceof Set) readers.add(reader);
    else if (readers.length >= MAX_READERS_IN_ARRAY) this.readers = new Set([...readers, reader]);
    else if (!readers.includes(reader)) this.readers = readers.concat(reader);
  }

  unwatch(reader: Dependent): void {
    const { readers } = this;
    if (readers instanceof Set) readers.delete(reader);
    else if (readers.includes(reader)) this.readers = readers.toSpliced(readers.indexOf(reader), 1);
  }

  protected get isWatched(): boolean {
    return (this.readers instanceof Set ? this.readers.size : this.readers.length) > 0;
  }

  protected notifyReaders(): void {
    for (const reader of this.readers) reader.suspect();
  }
}
