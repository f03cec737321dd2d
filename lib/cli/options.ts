// Flags, and the TAGTRAIL_ variable that stands in for each.
import { Command, Option } from 'commander';
import { z } from 'zod';
import { InputError } from '@/lib/text/input-error';

export type Flag = { flags: string; help: string; repeatable?: boolean };

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

export const CLUSTER_FLAGS: Flag[] = [
  {
    flags: '--kubeconfig <file>',
    help: 'kubeconfig to use (default: KUBECONFIG, then ~/.kube/config)',
  },
  {
    flags: '--context <name>',
    help: 'context to read (default: the current one)',
    repeatable: true,
  },
  {
    flags: '-n, --namespace <name>',
    help: 'read only this namespace (default: all)',
    repeatable: true,
  },
];

export const clusterOptions = z.object({
  kubeconfig: z.string().min(1, 'expected a file').optional(),
  context: z.array(z.string().min(1, 'expected a name')).default([]),
  namespace: z
    .array(z.string())
    .default([])
    .transform((names) => [...new Set(names.flatMap((name) => name.split(',')))])
    .pipe(z.array(z.string().regex(NAMESPACE, 'expected a namespace name'))),
});

export const toggle = z
  .union([z.boolean(), z.stringbool()], 'expected true or false')
  .default(false);

export function oneOf<const Values extends readonly string[]>(
  values: Values,
): z.ZodEnum<z.core.util.ToEnum<Values[number]>> {
  return z.enum(values, `expected one of: ${values.join(', ')}`);
}

/** A value read by one of the project's own parsers. */
export function parsedBy<Value>(
  parse: (text: string) => Value | null,
  expected: string,
): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value !== null) return value;
    context.addIssue(`expected ${expected}`);
    return z.NEVER;
  });
}

function variableOf(option: Option): string {
  return `TAGTRAIL_${option.name().replaceAll('-', '_').toUpperCase()}`;
}

function fromEnvironment(
  option: Option,
  repeatable: boolean,
  env: NodeJS.ProcessEnv,
): string | string[] | undefined {
  const value = env[variableOf(option)]?.trim();
  // A Kubernetes Service named tagtrail injects TAGTRAIL_PORT=tcp://…
  if (!value || /^(tcp|udp|sctp):\/\//.test(value)) return undefined;
  return repeatable
    ? value
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean)
    : value;
}

type Definition<Options> = {
  name: string;
  summary: string;
  flags: Flag[];
  schema: z.ZodType<Options>;
};

export function defineCommand<Options>(
  { name, summary, flags, schema }: Definition<Options>,
  env: NodeJS.ProcessEnv,
  run: (options: Options) => Promise<void>,
): Command {
  const command = new Command(name).description(summary);
  const options = flags.map(({ flags: names, help, repeatable = false }) => {
    const option = new Option(names, repeatable ? `${help}; repeatable` : help);
    if (repeatable) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    command.addOption(option);
    return { option, repeatable, key: option.attributeName() };
  });
  command.addHelpText(
    'after',
    '\nEach flag has a variable, such as TAGTRAIL_NAMESPACE; lists are comma-separated.',
  );
  return command.action((given: Record<string, unknown>) => {
    const values = Object.fromEntries(
      options.map(({ option, repeatable, key }) => [
        key,
        given[key] ?? fromEnvironment(option, repeatable, env),
      ]),
    );
    const parsed = schema.safeParse(values);
    if (parsed.success) return run(parsed.data);
    const [issue] = parsed.error.issues;
    const bad = options.find(({ key }) => key === issue?.path[0]);
    const source = bad && (bad.key in given ? bad.option.long : variableOf(bad.option));
    throw new InputError(
      `${source} cannot be "${String(bad && values[bad.key])}": ${issue?.message}.`,
    );
  });
}
