import { z } from 'zod';
import { rejectedResult, type ActionResult } from '@/lib/auth/scope/audited';
import { ViewError } from '@/lib/auth/scope/view-error';
import type { Viewer } from '@/lib/auth/scope/viewer';

// An operation is a named function with a validated input. Pages, server actions, the HTTP API and the
// OpenAPI file all use the same declaration.

/** A URL's query parameters, in the form that Next.js provides. */
export type SearchParams = Record<string, string | string[] | undefined>;

export type Operation<
  Name extends string = string,
  Input extends z.ZodType = z.ZodType,
  Output = unknown,
> = {
  name: Name;
  /**
   * The path of the GET route, with parameters in braces. Null for a write operation, which only a server
   * action may run.
   */
  path: string | null;
  /** The description in the OpenAPI file. Operations without a summary are left out of that file. */
  summary?: string;
  input: Input;
  output: z.ZodType;
  run(viewer: Viewer, input: z.output<Input>): Output;
  /** Handles invalid input, by returning an error result or throwing a `ViewError`. */
  refuse(issue: z.core.$ZodIssue): Output;
};

type Declared<Name extends string, Input extends z.ZodType, Output> = Pick<
  Operation<Name, Input, Output>,
  'name' | 'input' | 'run'
>;

/**
 * Declares a read-only operation. Without `path`, it is served under `/api/ui/` for Tagtrail's own pages.
 * Such a response may change in any release, so it needs no output schema.
 */
export function read<const Name extends string, Input extends z.ZodType, Output>(
  declared: Declared<Name, Input, Output> & { path?: string; summary?: string; output?: z.ZodType },
): Operation<Name, Input, Output> {
  return {
    path: `/api/ui/${declared.name}`,
    output: z.custom<Output>(),
    refuse({ path, message }) {
      throw new ViewError(400, 'bad-request', `Parameter "${String(path[0])}": ${message}.`);
    },
    ...declared,
  };
}

const actionResultSchema = z.looseObject({
  ids: z.array(z.number()),
  error: z.string().nullable(),
});

/** Declares an operation that changes something. `complaints` has the error message for each invalid input field. */
export function write<
  const Name extends string,
  Input extends z.ZodType<object>,
  Result extends ActionResult,
>({
  complaints,
  ...declared
}: Declared<Name, Input, Promise<Result>> & {
  complaints: Record<keyof z.output<Input>, string>;
}): Operation<Name, Input, Promise<ActionResult & Partial<Result>>> {
  const messages: Record<PropertyKey, string> = complaints;
  const refuse = async ({
    path: [field = ''],
    message,
  }: z.core.$ZodIssue): Promise<ActionResult & Partial<Result>> =>
    rejectedResult(messages[field] ?? message) as ActionResult & Partial<Result>;
  return { ...declared, path: null, output: actionResultSchema, refuse };
}

/** Validates the input and runs the operation. An empty URL parameter is treated as if it were omitted. */
export function call<Output>(
  operation: Operation<string, z.ZodType, Output>,
  viewer: Viewer,
  given: object = {},
): Output {
  const entries = Object.entries(given).filter(
    ([, value]) => value !== '' || operation.path === null,
  );
  const parsed = operation.input.safeParse(Object.fromEntries(entries));
  if (parsed.success) return operation.run(viewer, parsed.data);
  return operation.refuse(parsed.error.issues[0] as z.core.$ZodIssue);
}

export const noInput = z.object({});
