import { z } from 'zod';
import { SEVERITIES } from '@/lib/model/finding';
import { parseTime } from '@/lib/text/time';
import { CLUSTER_FLAGS, clusterOptions } from './cluster-options';
import { oneOf, parsedBy, booleanFlag, type Flag } from './options';

/** A repeatable flag whose values may also be separated by commas. */
export const commaSeparatedNames = z
  .array(z.string())
  .default([])
  .transform((given) => given.flatMap((each) => each.split(',')))
  .pipe(z.array(z.string().trim().min(1, 'expected a name')));

/** The flags that choose the input of `check` and `trace`, which read a cluster or a dump once. */
export const SOURCE_FLAGS: Flag[] = [
  ...CLUSTER_FLAGS,
  {
    flags: '-f, --filename <path>',
    help: 'a dump in place of a cluster: a file, a folder, or - for standard input',
    repeatable: true,
  },
  {
    flags: '--at <time>',
    help: "RFC 3339 time to judge at, or now (default: a dump's newest observation)",
  },
  { flags: '-o, --output <format>', help: 'text or json (default: text)' },
];

export const sourceOptions = clusterOptions.extend({
  filename: z.array(z.string().min(1, 'expected a path')).default([]),
  at: parsedBy(
    (text) => (text === 'now' ? Date.now() : parseTime(text)),
    'a time with a zone, such as 2026-01-02T03:04:05Z',
  ).optional(),
  output: oneOf(['text', 'json']).default('text'),
});

export const FAIL_FLAGS: Flag[] = [
  { flags: '--fail-on <severity>', help: 'critical, warning or info (default: warning)' },
  { flags: '--fail-on-blind-spot', help: 'exit 2 if anything could not be seen' },
];

export const failOptions = z.object({
  failOn: oneOf(SEVERITIES).default('warning'),
  failOnBlindSpot: booleanFlag,
});

export const CHECK = {
  name: 'check',
  summary:
    'Judge a cluster or a dump once. Exits 0 if clean, 1 on a finding, 2 if it could not check.',
  flags: [
    ...SOURCE_FLAGS,
    ...FAIL_FLAGS,
    {
      flags: '--owner <name>',
      help: "only this owner's findings, and those that hold up their apps",
      repeatable: true,
    },
    {
      flags: '--environment <name>',
      help: 'only the findings that concern this environment',
      repeatable: true,
    },
  ],
  schema: sourceOptions.extend({
    ...failOptions.shape,
    owner: commaSeparatedNames,
    environment: commaSeparatedNames,
  }),
};

export type SourceOptions = z.infer<typeof sourceOptions>;
export type CheckOptions = z.infer<typeof CHECK.schema>;
