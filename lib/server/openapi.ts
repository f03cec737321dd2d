import { z } from 'zod';
import { PUBLIC_SCHEMAS, errorSchema, type pagedSchema } from '@/lib/features/api-schemas';
import type { Operation } from '@/lib/features/operation';
import { OPERATIONS } from '@/lib/features/registry';

const uriOf = (id: string): string => `#/components/schemas/${id}`;

/** Returns the schema of a response, which is either a named document or a page of such documents. */
function schemaOf(output: z.core.$ZodType): object {
  const id = PUBLIC_SCHEMAS.get(output)?.id;
  if (id) return { $ref: uriOf(id) };
  const { items } = (output as ReturnType<typeof pagedSchema>).shape;
  return {
    type: 'object',
    properties: {
      items: { type: 'array', items: schemaOf(items.element) },
      total: { type: 'integer' },
    },
    required: ['items', 'total'],
  };
}

function responseOf(description: string | undefined, output: z.ZodType): object {
  return { description, content: { 'application/json': { schema: schemaOf(output) } } };
}

function describeOperation({ name: id, path, summary, input, output }: Operation): object {
  const inPath = [...String(path).matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const { properties = {} } = z.toJSONSchema(input, { io: 'input' });
  return {
    operationId: id,
    summary,
    parameters: [
      ...inPath,
      ...Object.entries(properties)
        .filter(([name]) => !inPath.some((each) => each.name === name))
        .map(([name, schema]) => ({ name, in: 'query', schema })),
    ],
    responses: {
      200: responseOf(summary, output),
      default: responseOf('An error', errorSchema),
    },
  };
}

export function openApiDocument(): object {
  // `io: 'input'` makes the schemas allow unknown properties, so that later versions can add fields.
  const { schemas } = z.toJSONSchema(PUBLIC_SCHEMAS, { uri: uriOf, io: 'input' });
  const json = JSON.stringify(schemas, (key, value: unknown) =>
    ['$schema', '$id', 'pattern'].includes(key) ? undefined : value,
  );
  return {
    openapi: '3.1.0',
    info: {
      title: 'Tagtrail',
      version: 'v1',
      description:
        'Later versions may add fields and enum values, so clients should accept ones that they do not recognise.',
    },
    security: [{ kubernetesToken: [] }, {}],
    paths: Object.fromEntries(
      OPERATIONS.filter(({ summary }) => summary).map((operation) => [
        String(operation.path),
        { get: describeOperation(operation) },
      ]),
    ),
    components: {
      securitySchemes: {
        kubernetesToken: {
          type: 'http',
          scheme: 'bearer',
          description:
            'Send a Kubernetes token if the server runs with --auth token or --auth oidc, or the local token if it runs with --auth local',
        },
      },
      schemas: Object.fromEntries(
        Object.entries(JSON.parse(json) as object).sort(([a], [b]) => a.localeCompare(b)),
      ),
    },
  };
}
