import { setFlagsFromString } from 'node:v8';

/** By default V8 lets garbage grow to three times the live heap before it collects. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=30');
}
