import { changeCount, hasChangedSince, runAs, Signal, type Dependent } from './reads';

export type IsSame = (a: unknown, b: unknown) => boolean;

/** Kept as the result, so that every reader gets the error and none a stale value. */
export class CachedError {
  constructor(readonly error: unknown) {}
}

/** A value that is worked out from others. Its inputs refer to it only while it has readers, so that it can be collected. */
export class Computed<Key, Value>
  extends Signal<Value | CachedError | undefined>
  implements Dependent
{
  inputs: readonly Signal[] = [];
  private checkedAt = -1;
  private mayBeStale = true;

  constructor(
    private readonly key: Key,
    private readonly compute: (key: Key) => Value,
    private readonly isSame: IsSame,
  ) {
    super(undefined);
  }

  override get(): Value | CachedError {
    this.refresh();
    // A value that read nothing cannot change, so nobody need depend on it.
    return (this.inputs.length > 0 ? super.get() : this.value) as Value | CachedError;
  }

  suspect(): void {
    if (this.mayBeStale) return;
    this.mayBeStale = true;
    this.notifyReaders();
  }

  override refresh(): void {
    const [since, now] = [this.checkedAt, changeCount()];
    if (since === now || (!this.mayBeStale && this.isWatched)) return;
    this.checkedAt = now;
    this.mayBeStale = false;
    if (since >= 0 && !hasChangedSince(this, since)) return;
    const value = runAs(this, this.isWatched, () => this.attempt());
    if (since >= 0 && this.isSame(this.value, value)) return;
    this.value = value;
    this.changedAt = now;
  }

  override watch(reader: Dependent): void {
    if (!this.isWatched) for (const input of this.inputs) input.watch(this);
    super.watch(reader);
  }

  override unwatch(reader: Dependent): void {
    super.unwatch(reader);
    if (!this.isWatched) for (const input of this.inputs) input.unwatch(this);
  }

  private attempt(): Value | CachedError {
    try {
      return this.compute(this.key);
    } catch (error) {
      return new CachedError(error);
    }
  }
}
