import { format } from 'prettier';
import { expect, it } from 'vitest';
import { OPERATIONS } from '@/lib/features/registry';
import { openApiDocument } from './openapi';

it('has a checked-in file that matches the schemas (npm test -- unit openapi -u rewrites it)', async () => {
  const text = await format(JSON.stringify(openApiDocument()), {
    parser: 'json',
    printWidth: 100,
  });
  await expect(text).toMatchFileSnapshot('../../docs/openapi.json');
});

it('has every route of /api/v1', () => {
  const served = OPERATIONS.map(({ path }) => path).filter((path) => path?.startsWith('/api/v1/'));
  expect(Object.keys((openApiDocument() as { paths: object }).paths)).toEqual(served);
});
