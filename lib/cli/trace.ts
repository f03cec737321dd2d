import { parseImageRef } from '@/lib/model/parse/image-objects';
import { TAG_AND_COMMIT } from '@/lib/text/builds';
import { InputError } from '@/lib/text/input-error';
import { usesServer } from './ask-server';
import { printable } from './format-finding';
import { formatTrace } from './format-trace';
import type { TraceOptions } from './trace-command';
import { traceOnServer } from './trace-server';

/** Returns the exit code. */
export async function trace(options: TraceOptions): Promise<number> {
  const { app, image, commit, output } = options;
  if (!app && !image && !commit)
    throw new InputError(
      'Name a policy as NAMESPACE/POLICY, or pass --image IMAGE[:TAG] or --commit ID.',
    );
  if (commit && image && parseImageRef(image).tag) throw new InputError(TAG_AND_COMMIT);
  const { traces, errors } = usesServer(options)
    ? await traceOnServer(options)
    : await (await import('./trace-clusters')).traceClusters(options);
  const { stdout, stderr } = process;
  if (output === 'json') {
    stdout.write(
      `${JSON.stringify({ items: traces.map(({ item }) => item), total: traces.length }, null, 2)}\n`,
    );
  } else if (traces.length > 0) {
    const useColour = stdout.isTTY && stdout.hasColors();
    const sections = traces.map(({ item, now }) => formatTrace(item, now, useColour));
    if (traces.some(({ item }) => item.destinations.some(({ state }) => state === 'stuck')))
      sections.push('To see how to fix this, run tagtrail check.');
    stdout.write(`${sections.join('\n\n')}\n`);
  }
  for (const error of errors) stderr.write(`tagtrail: ${printable(error)}\n`);
  return errors.length > 0 ? 2 : 0;
}
