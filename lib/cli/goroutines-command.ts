import { z } from 'zod';
import { oneOf } from './options';

export const GOROUTINES = {
  name: 'goroutines',
  summary: 'Summarise a goroutine dump of a Flux controller, and point out known hangs and leaks.',
  argument: {
    name: 'file',
    help: 'output of pprof (debug=1 or 2) or of goleak, or - for standard input',
  },
  flags: [{ flags: '-o, --output <format>', help: 'output format: text or json (default: text)' }],
  schema: z.object({ file: z.string(), output: oneOf(['text', 'json']).default('text') }),
};

export type GoroutinesOptions = z.infer<typeof GOROUTINES.schema>;
