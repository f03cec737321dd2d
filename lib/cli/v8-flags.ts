import { setFlagsFromString } from 'node:v8';

export function keepHeapSmall(): void {
  // By default V8 lets the heap grow to three times its live size before it collects garbage. This limits the
  // growth to 20%. A lower limit causes longer pauses.
  setFlagsFromString('--heap-growing-percent=20');
  // Stops V8's young generation from growing to 32 MB. Its size limit cannot be set after Node has started.
  setFlagsFromString('--semi-space-growth-factor=1');
}
