/**
 * A queue in which groups take turns, however many items each one has waiting. An item's keys name
 * its group, then its subgroup within that group, and so on. Every item needs the same number of keys.
 */
export class FairQueue<Item> {
  size = 0;
  private readonly items: Item[] = [];
  /** The map's order is the order in which the groups take their turns. */
  private readonly groups = new Map<string, FairQueue<Item>>();

  add([key, ...rest]: string[], item: Item): void {
    this.size += 1;
    if (key === undefined) return void this.items.push(item);
    const group = this.groups.get(key) ?? new FairQueue<Item>();
    this.groups.set(key, group);
    group.add(rest, item);
  }

  /** Removes the oldest item of the group whose turn it is. */
  takeNext(): Item | undefined {
    if (this.size === 0) return undefined;
    this.size -= 1;
    const [first] = this.groups;
    if (!first) return this.items.shift();
    const [key, group] = first;
    const item = group.takeNext();
    this.groups.delete(key);
    if (group.size > 0) this.groups.set(key, group);
    return item;
  }

  /** Removes the oldest item of the largest group. */
  evict(): Item | undefined {
    if (this.size === 0) return undefined;
    this.size -= 1;
    const [largest] = [...this.groups].sort(([, a], [, b]) => b.size - a.size);
    if (!largest) return this.items.shift();
    const [key, group] = largest;
    const item = group.evict();
    if (group.size === 0) this.groups.delete(key);
    return item;
  }
}
