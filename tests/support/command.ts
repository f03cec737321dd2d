import { format } from 'node:util';
import { vi } from 'vitest';
import { main } from '@/lib/cli/main';

/** Runs a command in this process, which needs no build and lets a test replace a rule. */
export async function runCommand(args: string[]) {
  const output = { stdout: '', stderr: '' };
  const spies = [
    ...(['stdout', 'stderr'] as const).map((stream) =>
      vi.spyOn(process[stream], 'write').mockImplementation((text) => {
        output[stream] += String(text);
        return true;
      }),
    ),
    vi.spyOn(console, 'error').mockImplementation((...parts) => {
      output.stderr += `${format(...parts)}\n`;
    }),
  ];
  try {
    return { code: await main(args, '.'), ...output };
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
