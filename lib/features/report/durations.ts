// Exact medians and percentiles of millions of durations, in a few bytes each. Durations are in tenths of a second.
import { quantileIndex } from '@/lib/analysis/series/quantile';
import { NOT_TIMED } from '@/lib/store/release-blocks';
import { MIB } from '@/lib/text/quantity';
import type { Timing } from './schema';

/** Address space is reserved up to this size, and memory is used only as the list grows. */
const MAX_BYTES = 1024 * MIB;
const GROWTH_BYTES = MIB / 4;

/** A list of integers outside the JavaScript heap. It grows without copying, and `free` returns its memory at once. */
class IntegerList {
  private readonly buffer = new ArrayBuffer(0, { maxByteLength: MAX_BYTES });
  readonly values = new Int32Array(this.buffer);
  length = 0;
  private capacity = 0;
  /** No value before this index is larger than one from it on, which shortens the next `select`. */
  private boundary = 0;

  /** Adds room for `count` values, and returns the index of the first. */
  extend(count: number): number {
    this.length += count;
    this.boundary = 0;
    if (this.length > this.capacity) {
      this.buffer.resize(this.buffer.byteLength + GROWTH_BYTES);
      this.capacity = this.values.length;
    }
    return this.length - count;
  }

  free(): void {
    this.buffer.resize(0);
    this.length = this.capacity = 0;
  }

  /** The value that would be at an index if the list were sorted (quickselect). It reorders the list. */
  select(index: number): number {
    const { values } = this;
    let low = index >= this.boundary ? this.boundary : 0;
    let high = this.length - 1;
    this.boundary = index;
    while (low < high) {
      const pivot = values[low + Math.floor(Math.random() * (high - low))] as number;
      let left = low;
      let right = high;
      while (left <= right) {
        while ((values[left] as number) < pivot) left += 1;
        while ((values[right] as number) > pivot) right -= 1;
        if (left > right) break;
        const swapped = values[left] as number;
        values[left++] = values[right] as number;
        values[right--] = swapped;
      }
      if (index <= right) high = right;
      else if (index >= left) low = left;
      else break;
    }
    return values[index] as number;
  }
}

const PAGE_SIZE = 256;
/** Durations below this, which is 109 minutes, are counted. The others are listed. */
const HISTOGRAM_SIZE = PAGE_SIZE * PAGE_SIZE;

/** Collects durations in order to find their median and p95. */
export class Distribution {
  size = 0;
  private negatives = 0;
  private readonly counts = new Int32Array(HISTOGRAM_SIZE);
  /** The total of each page of `counts`, so that empty pages are neither searched nor cleared. */
  private readonly pageCounts = new Int32Array(PAGE_SIZE);
  private readonly outliers = new IntegerList();

  add(duration: number): void {
    if (duration === NOT_TIMED) return;
    this.size += 1;
    if (duration >= 0 && duration < HISTOGRAM_SIZE) {
      (this.counts[duration] as number) += 1;
      (this.pageCounts[duration >> 8] as number) += 1;
    } else {
      if (duration < 0) this.negatives += 1;
      this.outliers.values[this.outliers.extend(1)] = duration;
    }
  }

  /** Returns the figures in seconds, and empties the distribution for its next use. */
  takeTiming(): Timing {
    const at = (share: number): number | null =>
      this.size > 0 ? this.valueAt(quantileIndex(this.size, share)) / 10 : null;
    const timing = { median: at(0.5), p95: at(0.95) };
    for (let page = 0; page < PAGE_SIZE; page += 1)
      if (this.pageCounts[page] !== 0)
        this.counts.fill(0, page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    this.pageCounts.fill(0);
    this.size = this.negatives = this.outliers.length = 0;
    return timing;
  }

  free(): void {
    this.outliers.free();
  }

  private valueAt(rank: number): number {
    const counted = this.size - this.outliers.length;
    let rest = rank - this.negatives;
    if (rest < 0) return this.outliers.select(rank);
    if (rest >= counted) return this.outliers.select(rank - counted);
    let page = 0;
    while (rest >= (this.pageCounts[page] as number)) rest -= this.pageCounts[page++] as number;
    let value = page * PAGE_SIZE;
    while (rest >= (this.counts[value] as number)) rest -= this.counts[value++] as number;
    return value;
  }
}

/** One list of a `DurationLists`. `end` is the index after its newest value. */
export type DurationList = { size: number; end: number };

export function emptyList(): DurationList {
  return { size: 0, end: 0 };
}

/** A chunk holds the end of the list's previous chunk, and then this many values. */
const CHUNK_SIZE = 31;

/** Thousands of lists that grow side by side, as linked chunks of one `IntegerList`. */
export class DurationLists {
  private readonly chunks = new IntegerList();

  add(list: DurationList, duration: number): void {
    if (duration === NOT_TIMED) return;
    if (list.size % CHUNK_SIZE === 0) {
      const start = this.chunks.extend(CHUNK_SIZE + 1);
      this.chunks.values[start] = list.end;
      list.end = start + 1;
    }
    this.chunks.values[list.end++] = duration;
    list.size += 1;
  }

  copyInto(distribution: Distribution, list: DurationList): void {
    const { values } = this.chunks;
    for (let { end } = list; end > 0;) {
      const start = end - 1 - ((end - 1) % (CHUNK_SIZE + 1));
      for (let index = start + 1; index < end; index += 1)
        distribution.add(values[index] as number);
      end = values[start] as number;
    }
  }

  free(): void {
    this.chunks.free();
  }
}
