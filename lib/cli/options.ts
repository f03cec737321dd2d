// Defines commands and their flags. Each flag can also be set with a TAGTRAIL_ environment variable.
import { Command, Option } from 'commander';
import { z } from 'zod';
import { InputError } from '@/lib/text/input-error';

export type Flag = {
  flags: string;
  help: string;
  repeatable?: boolean;
  /** If true, a second value is an error. Otherwise the last value wins, which suits a setting but would drop a question. */
  isSingle?: boolean;
  /** If true, the flag's value is left out of error messages. */
  isSecret?: boolean;
};

export const booleanFlag = z
  .union([z.boolean(), z.stringbool()], 'expected true or false')
  .default(false);

export function oneOf<const Values extends readonly string[]>(
  values: Values,
): z.ZodEnum<z.core.util.ToEnum<Values[number]>> {
  return z.enum(values, `expected one of: ${values.join(', ')}`);
}

/** Builds a schema from a parser that returns null for invalid text. `expected` describes a valid value. */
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

function environmentVariableOf(option: Option): string {
  return `TAGTRAIL_${option.name().replaceAll('-', '_').toUpperCase()}`;
}

function fromEnvironment(
  option: Option,
  repeatable: boolean,
  env: NodeJS.ProcessEnv,
): string | string[] | undefined {
  const value = env[environmentVariableOf(option)]?.trim();
  // Kubernetes sets TAGTRAIL_PORT=tcp://… in pods when a Service is named tagtrail. That is not a setting.
  if (!value || /^(tcp|udp|sctp):\/\//.test(value)) return undefined;
  return repeatable
    ? value
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean)
    : value;
}

type Argument = { name: string; help: string; isOptional?: boolean; label?: string };

type Definition<Options> = {
  name: string;
  summary: string;
  argument?: Argument | Argument[];
  flags: Flag[];
  schema: z.ZodType<Options>;
};

export function defineCommand<Options>(
  { name, summary, argument, flags, schema }: Definition<Options>,
  env: NodeJS.ProcessEnv,
  run: (options: Options) => Promise<void>,
): Command {
  const command = new Command(name).description(summary);
  const positionals = [argument ?? []].flat();
  for (const { name: key, label = key, help, isOptional } of positionals)
    command.argument(isOptional ? `[${label}]` : `<${label}>`, help);
  const options = flags.map((flag) => {
    const { flags: names, help, repeatable = false, isSingle = false, isSecret = false } = flag;
    const option = new Option(names, repeatable ? `${help}; repeatable` : help);
    // Commander would treat `--no-metrics` as the negation of a `--metrics` flag, which does not exist.
    option.negate = false;
    if (repeatable) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    if (isSingle)
      option.argParser((value, earlier?: string) => {
        if (earlier === undefined || earlier === value) return value;
        throw new InputError(
          `${option.long} takes only one value, but was given ${JSON.stringify(earlier)} and ${JSON.stringify(value)}. Run tagtrail ${name} once for each.`,
        );
      });
    command.addOption(option);
    return { option, repeatable, isSecret, key: option.attributeName() };
  });
  command.addHelpText(
    'after',
    '\nEach flag can also be set with an environment variable, such as TAGTRAIL_NAMESPACE for --namespace. Separate several values with commas.',
  );
  return command.action(() => {
    const given: Record<string, unknown> = command.opts();
    const values = Object.fromEntries(
      options.map(({ option, repeatable, key }) => [
        key,
        given[key] ?? fromEnvironment(option, repeatable, env),
      ]),
    );
    const parsed = schema.safeParse({
      ...values,
      ...Object.fromEntries(positionals.map((each, index) => [each.name, command.args[index]])),
    });
    if (parsed.success) return run(parsed.data);
    const [issue] = parsed.error.issues;
    const position = positionals.findIndex((each) => each.name === issue?.path[0]);
    if (position >= 0)
      throw new InputError(
        `The ${positionals[position]?.name} cannot be ${JSON.stringify(command.args[position])}: ${issue?.message}.`,
      );
    const invalidFlag = options.find(({ key }) => key === issue?.path[0]);
    if (invalidFlag && values[invalidFlag.key] === undefined)
      throw new InputError(`${invalidFlag.option.long} is required: ${issue?.message}.`);
    const source =
      invalidFlag &&
      (invalidFlag.key in given
        ? invalidFlag.option.long
        : environmentVariableOf(invalidFlag.option));
    // For a repeated flag, the error quotes only the invalid value.
    const value: unknown = [values[invalidFlag?.key ?? '']].flat()[Number(issue?.path[1] ?? 0)];
    const complaint = invalidFlag?.isSecret ? 'is not valid' : `cannot be ${JSON.stringify(value)}`;
    throw new InputError(`${source} ${complaint}: ${issue?.message}.`);
  });
}
