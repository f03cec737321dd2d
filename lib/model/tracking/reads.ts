// Notes what a computation reads, so that it runs again only when that changes.
// A change marks its readers as suspect, and a suspect reruns only if one of its inputs turns out to differ.
// @vue/reactivity works the same way, but takes too much memory: docs/performance.md has the figures.

/** One run of a computation. `inputs` is null when its reads are not noted. `results` is for `perRun`. */
type Run = { inputs: Signal[] | null; id: number; results?: Map<object, Map<object, unknown>> };

export type Dependent = { inputs: readonly Signal[]; suspect(): void };

/** Most signals have few readers, and an array of them is a fraction of a Set's size. */
const MAX_READERS_IN_ARRAY = 8;
const NO_READERS: readonly Dependent[] = [];

let current: Run | null = null;
let lastRunId = 0;
let changes = 0;

/** How many changes there have been, which serves as the time. */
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

/** Lets `work` share the results of `perRun`. Its reads are not noted. */
export function inRun<Result>(work: () => Result): Result {
  return within({ inputs: null, id: 0 }, work);
}

/** What `work` reads does not count for the computation that calls it. */
export function untracked<Result>(work: () => Result): Result {
  return within(null, work);
}

/** Runs `work`, and makes what it read the reader's inputs. It must not change any signal that has been read. */
export function runAs<Result>(reader: Dependent, isWatching: boolean, work: () => Result): Result {
  const [earlier, inputs] = [reader.inputs, [] as Signal[]];
  try {
    return within({ inputs, id: ++lastRunId }, work);
  } finally {
    if (
      inputs.length !== earlier.length ||
      inputs.some((input, index) => input !== earlier[index])
    ) {
      // Copied, because an array that has grown keeps spare room.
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

  /** Brings a computed value up to date. */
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
