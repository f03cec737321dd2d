/** A map whose entries expire, and of which only the newest so many are kept. */
export class ExpiringMap<Value> {
  private readonly entries = new Map<string, { value: Value; until: number }>();

  constructor(private readonly capacity: number) {}

  get(key: string): Value | undefined {
    const entry = this.entries.get(key);
    if (entry && Date.now() < entry.until) return entry.value;
    this.entries.delete(key);
    return undefined;
  }

  set(key: string, value: Value, lifetime: number): void {
    this.entries.delete(key);
    this.entries.set(key, { value, until: Date.now() + lifetime });
    for (const [oldest, { until }] of this.entries) {
      if (this.entries.size <= this.capacity && Date.now() < until) return;
      this.entries.delete(oldest);
    }
  }

  delete(key: string): void {
    this.entries.delete(key);
  }
}
