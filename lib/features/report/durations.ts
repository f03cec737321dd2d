// Computes exact medians and percentiles of millions of durations, using only a few bytes for each duration.
// All durations are in tenths of a second.
import { quantileIndex } from '@/lib/analysis/series/quantile';
import { NOT_TIMED } from '@/lib/store/release-blocks';
import { MIB } from '@/lib/text/quantity';
import type { Timing } from './schema';

/** A list reserves this much address space, but uses real memory only as it grows. */
const MAX_BYTES = 1024 * MIB;
const GROWTH_BYTES = MIB / 4;

/** A list of integers outside the JavaScript heap. It grows without copying, and `free` returns its memory at once. */
class IntegerList {
  private readonly buffer = new ArrayBuffer(0, { maxByteLength: MAX_BYTES });
  readonly values = new Int32Array(this.buffer);
  length = 0;
  private capacity = 0;
  /**
   * After a `select`, every value before this index is at most as large as every value from this index on.
   * The next `select` can use that to skip part of the list.
   */
  private boundary = 0;

  /** Adds room for `count` values, and returns the index of the first new slot. */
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

  /**
   * Uses quickselect to find the value that would be at `index` if the list were sorted. This reorders the
   * list.
   */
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
/**
 * Durations from zero up to this limit (109 minutes) are counted in a histogram. Other durations are stored
 * one by one.
 */
const HISTOGRAM_SIZE = PAGE_SIZE * PAGE_SIZE;

/** Collects durations in order to find their median and p95. */
export class Distribution {
  size = 0;
  private negatives = 0;
  private readonly counts = new Int32Array(HISTOGRAM_SIZE);
  /**
   * `counts` is divided into fixed-size pages, and this holds the sum of each page. It lets searching and
   * clearing skip the empty pages.
   */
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

  /** Returns the median and p95 in seconds, and empties the distribution so that it can be reused. */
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

/**
 * A handle to one of the lists stored in a `DurationLists`. `end` is the index just after the list's newest
 * value.
 */
export type DurationList = { size: number; end: number };

export function emptyList(): DurationList {
  return { size: 0, end: 0 };
}

/**
 * The number of values in a chunk. Each chunk starts with one extra slot, which points to the end of the same
 * list's previous chunk.
 */
const CHUNK_SIZE = 31;

/** Stores thousands of growing lists in one `IntegerList`. Each list is a linked chain of fixed-size chunks. */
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
