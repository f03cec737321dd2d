import { pino } from 'pino';
import { expect, it, onTestFinished, vi } from 'vitest';
import { IN_MEMORY } from '@/lib/store/database';
import { Store } from '@/lib/store/store';
import { SECOND } from '@/lib/text/time';
import { settingsWith } from '@/tests/support/demo';
import { Runtime } from './runtime';
import { changeStream } from './stream';

it('buffers one event for a browser that has stopped reading, and releases everything when it disconnects', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const runtime = new Runtime(settingsWith(), new Store(IN_MEMORY), [], pino({ enabled: false }));
  const leaving = new AbortController();
  const reader = changeStream(runtime, {} as never, leaving.signal).body!.getReader();
  for (let change = 0; change < 1000; change += 1) {
    runtime.announce();
    vi.advanceTimersByTime(SECOND);
  }
  const taken = vi.fn();
  void reader.read().then(taken);
  void reader.read().then(taken);
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(taken).toHaveBeenCalledTimes(1);
  runtime.announce();
  await vi.advanceTimersByTimeAsync(SECOND);
  expect(taken).toHaveBeenCalledTimes(2);

  leaving.abort();
  runtime.announce();
  expect(vi.getTimerCount()).toBe(0);
});
