import { z } from 'zod';
import type { Viewer } from '@/lib/auth/scope/viewer';
import { read, type Operation } from '@/lib/features/operation';

export const optionalText = (meaning: string): z.ZodOptional<z.ZodString> =>
  z.string().max(1000).optional().describe(meaning);
export const FILTER_INPUTS = {
  owner: optionalText('Limit the answer to this owner (team)'),
  environment: optionalText('Limit the answer to this environment'),
};

export function defineTool<const Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  description: string,
  shape: Shape,
  run: (viewer: Viewer, input: z.output<z.ZodObject<Shape>>) => string,
): Operation<Name, z.ZodObject<Shape>, { text: string }> & { description: string } {
  return {
    ...read({
      name,
      input: z.object(shape),
      run: (viewer, input) => ({ text: run(viewer, input) }),
    }),
    description,
  };
}
